#include "serde/serde.h"

#include "serde/builtins.h"

#define HIVE "org.apache.hadoop.hive."

// These only name their formats, which have columns of their own.
static const Serde orc_serde = {.name = "OrcSerde", .only_format = "ORC"};
static const Serde parquet_serde = {.name = "ParquetHiveSerDe", .only_format = "PARQUET"};

static const struct {
    const char *class_name;
    const Serde *serde;
} serdes[] = {
    {LAZY_SIMPLE_SERDE_CLASS, &lazy_simple_serde},
    {HIVE "serde2.columnar.ColumnarSerDe", &columnar_serde},
    {HIVE "serde2.columnar.LazyBinaryColumnarSerDe", &lazy_binary_columnar_serde},
    {HIVE "serde2.lazybinary.LazyBinarySerDe", &lazy_binary_serde},
    {HIVE "serde2.MetadataTypedColumnsetSerDe", &lazy_simple_serde},
    {HIVE "serde2.binarysortable.BinarySortableSerDe", &binary_sortable_serde},
    {HIVE "serde2.RegexSerDe", &regex_serde},
    {HIVE "contrib.serde2.RegexSerDe", &contrib_regex_serde},
    {HIVE "serde2.OpenCSVSerde", &csv_serde},
    {"com.bizo.hive.serde.csv.CSVSerde", &csv_serde},
    {HIVE "serde2.JsonSerDe", &json_serde},
    {"org.apache.hive.hcatalog.data.JsonSerDe", &hcatalog_json_serde},
    {"org.apache.hcatalog.data.JsonSerDe", &hcatalog_json_serde},
    {"org.openx.data.jsonserde.JsonSerDe", &openx_json_serde},
    {HIVE "serde2.MultiDelimitSerDe", &multi_delimit_serde},
    {HIVE "contrib.serde2.MultiDelimitSerDe", &multi_delimit_serde},
    {HIVE "serde2.thrift.ThriftDeserializer", &thrift_serde},
    {HIVE "serde2.ThriftDeserializer", &thrift_serde},
    {HIVE "contrib.serde2.thrift.ThriftSerDe", &thrift_serde},
    {HIVE "contrib.serde2.TypedBytesSerDe", &typed_bytes_serde},
    {HIVE "serde2.avro.AvroSerDe", &avro_serde},
    {HIVE "ql.io.orc.OrcSerde", &orc_serde},
    {HIVE "ql.io.parquet.serde.ParquetHiveSerDe", &parquet_serde},
    {"parquet.hive.serde.ParquetHiveSerDe", &parquet_serde},
};

void serdes_register(Arena *arena, Registry *registry) {
    for (size_t i = 0; i < COUNT_OF(serdes); i++)
        registry_add(arena, registry, REGISTRY_SERDE, serdes[i].class_name, serdes[i].serde);
}

const Serde *serde_find(const RowSchema *schema, Error *error) {
    const Registry *registry = schema->context->registry;
    const void *serde;
    if (!context_find(schema->context, REGISTRY_SERDE, schema->serde, &serde, error) || serde)
        return serde;
    error_set(error, "the SerDe %s is not supported", schema->serde);
    const char *nearest = registry_suggest(registry, REGISTRY_SERDE, schema->serde);
    if (nearest)
        error_hint(error, "did you mean %s?", nearest);
    else
        error_hint(error, "ADD JAR first, if it is a class of your own.");
    return NULL;
}

const Property *schema_option(const RowSchema *schema, const char *key) {
    const Property *property = properties_find(&schema->options, key);
    return property ? property : properties_find(schema->context->settings, key);
}

bool schema_flag(const RowSchema *schema, const char *key, bool fallback) {
    const Property *property = schema_option(schema, key);
    return property ? bytes_equal_ignoring_case(bytes_trim(property->value), "true") : fallback;
}
