// A libFuzzer target for each of our readers of files. OSMIA_FUZZ_TARGET names the one to run.
#include "formats/format.h"
#include "serde/avro/schema.h"
#include "serde/thrift/idl.h"
#include "support.h"
#include "types/text_format.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_BATCHES = 20
};

// Reads the input as a file of the table that file_layouts.py has under the same name.
typedef struct Table {
    const char *name;
    const char *format;
    const char *serde; // after "org.apache.hadoop.hive."
    const char *suffix;
    const char *options[2];
    bool is_flat;
} Table;

#define LAZY "serde2.lazy.LazySimpleSerDe"

static const Table tables[] = {
    {"text", "textfile", LAZY, "", {0}, false},
    {"text_escaped", "textfile", LAZY, "", {"escape.delim", "\\"}, false},
    {"text_utf16", "textfile", LAZY, "", {"serialization.encoding", "UTF-16"}, false},
    {"text_gzip", "textfile", LAZY, ".gz", {0}, false},
    {"text_bzip2", "textfile", LAZY, ".bz2", {0}, false},
    {"text_lz4", "textfile", LAZY, ".lz4", {0}, false},
    {"text_lzop", "textfile", LAZY, ".lzo", {0}, false},
    {"base64",
     "org.apache.hadoop.hive.contrib.fileformat.base64.Base64TextInputFormat",
     LAZY,
     "",
     {0},
     false},
    {"sequence_snappy", "sequencefile", LAZY, "", {0}, false},
    {"lazy_binary", "sequencefile", "serde2.lazybinary.LazyBinarySerDe", "", {0}, false},
    {"sortable", "sequencefile", "serde2.binarysortable.BinarySortableSerDe", "", {0}, false},
    {"thrift", "sequencefile", "serde2.thrift.ThriftDeserializer", "", {0}, false},
    {"thrift_compact",
     "sequencefile",
     "serde2.thrift.ThriftDeserializer",
     "",
     {"serialization.format", "TCompactProtocol"},
     false},
    {"rc", "rcfile", "serde2.columnar.LazyBinaryColumnarSerDe", "", {0}, false},
    {"orc_none", "orc", "ql.io.orc.OrcSerde", "", {0}, false},
    {"orc_snappy", "orc", "ql.io.orc.OrcSerde", "", {0}, false},
    {"parquet_uncompressed", "parquet", "ql.io.parquet.serde.ParquetHiveSerDe", "", {0}, false},
    {"avro_null", "avro", "serde2.avro.AvroSerDe", "", {0}, false},
    {"json", "textfile", "serde2.JsonSerDe", "", {"ignore.malformed.json", "true"}, false},
    {"csv", "textfile", "serde2.OpenCSVSerde", "", {0}, true},
    {"multi", "textfile", "serde2.MultiDelimitSerDe", "", {"field.delim", "<|>"}, false},
};

static const Type *pair(Arena *arena, const char *one, const Type *one_type, const char *other,
                        const Type *other_type) {
    FieldList fields = {0};
    LIST_PUSH(arena, fields, {one, one_type, NULL});
    LIST_PUSH(arena, fields, {other, other_type, NULL});
    return type_struct(arena, fields);
}

static FieldList make_columns(const Table *table, Arena *arena) {
    const Type *text = type_of(TYPE_STRING);
    const Type *number = type_of(TYPE_INT);
    const Type *both = pair(arena, "a", number, "b", text);
    const Field all[] = {
        {"id", number, NULL},
        {"bo", type_of(TYPE_BOOLEAN), NULL},
        {"ti", type_of(TYPE_TINYINT), NULL},
        {"sm", type_of(TYPE_SMALLINT), NULL},
        {"it", number, NULL},
        {"bi", type_of(TYPE_BIGINT), NULL},
        {"fl", type_of(TYPE_FLOAT), NULL},
        {"db", type_of(TYPE_DOUBLE), NULL},
        {"d1", type_decimal(arena, 9, 2), NULL},
        {"d2", type_decimal(arena, 38, 10), NULL},
        {"st", text, NULL},
        {"few", text, NULL},
        {"vc", type_with_length(arena, TYPE_VARCHAR, 8), NULL},
        {"ch", type_with_length(arena, TYPE_CHAR, 5), NULL},
        {"bn", type_of(TYPE_BINARY), NULL},
        {"dt", type_of(TYPE_DATE), NULL},
        {"ts", type_of(TYPE_TIMESTAMP), NULL},
        {"ms", type_of(TYPE_TIMESTAMP), NULL},
        {"ar", type_array(arena, number), NULL},
        {"mp", type_map(arena, text, type_of(TYPE_DOUBLE)), NULL},
        {"sr", both, NULL},
        {"deep",
         type_array(arena,
                    pair(arena, "k", text, "v", type_array(arena, type_decimal(arena, 5, 1)))),
         NULL},
        {"un", type_union(arena, both->children), NULL},
    };
    size_t count = table->is_flat ? 2 : COUNT_OF(all) - (strstr(table->serde, "thrift") != NULL);
    return (FieldList){arena_copy(arena, all + (table->is_flat ? 10 : 0), count * sizeof *all),
                       count, count};
}

// Prints every value, so that the sanitizers see each string and list. Every other batch is
// passed over, as a filter would.
static void read_split(const Format *format, void *reader, const RowSchema *schema, FileSplit split,
                       Arena *arena) {
    Error error;
    Buffer *text = buffer_create(arena);
    const Zone *zone = zone_find(arena, bytes_of("UTC"));
    size_t count;
    if (!format->reader.start_split(reader, &split, arena, &error))
        return;
    for (size_t batch = 0;
         batch < MOST_BATCHES && format->reader.next_batch(reader, &count, &error) && count;
         batch++) {
        for (size_t i = 0; batch % 2 == 0 && i < schema->columns.count; i++) {
            const Column *column =
                format->reader.read_column(reader, i, (Selection){.count = count}, arena, &error);
            if (!column)
                return;
            column = column_flatten(arena, column);
            text->length = 0;
            text_append_rows(text, &(Batch){count, 1, &column}, zone);
        }
    }
}

// Allows any row whose column is not NULL, so that statistics are read.
static const Predicate *make_predicate(const RowSchema *schema, Arena *arena) {
    Predicate *any = ARENA_MAKE(arena, Predicate, .kind = PREDICATE_OR);
    Predicate *all = ARENA_MAKE(arena, Predicate, .kind = PREDICATE_AND);
    for (size_t i = 0; i < schema->columns.count && !type_is_nested(schema->columns.items[i].type);
         i++) {
        Domain domain = domain_all(arena, schema->columns.items[i].type);
        domain.has_null = false;
        LIST_PUSH(
            arena, all->parts,
            ARENA_MAKE(arena, Predicate, .kind = PREDICATE_DOMAIN, .column = i, .domain = domain));
    }
    LIST_PUSH(arena, any->parts, all);
    LIST_PUSH(arena, any->parts, ARENA_MAKE(arena, Predicate, .kind = PREDICATE_AND));
    return any;
}

static void read_table(const Table *table, Bytes input, Arena *arena) {
    Error error;
    Registry *registry = ARENA_NEW(arena, Registry);
    formats_register(arena, registry);
    serdes_register(arena, registry);
    RowSchema schema = {.context = test_context(arena, registry),
                        .table_name = "t",
                        .columns = make_columns(table, arena),
                        .serde = arena_format(arena, "org.apache.hadoop.hive.%s", table->serde)};
    if (table->options[0])
        properties_set(arena, &schema.options, table->options[0], bytes_of(table->options[1]));
    const char *path =
        arena_format(arena, "%s/input%s", getenv("OSMIA_FUZZ_FOLDER"), table->suffix);
    FILE *stream = fopen(path, "w");
    FileEntry file;
    if (!stream || fwrite(input.data, 1, input.length, stream) != input.length || fclose(stream) ||
        !fs_status(schema.context, path, &file, &error))
        abort();
    ReadRequest request = {.predicate = make_predicate(&schema, arena)};
    for (size_t i = 0; i < schema.columns.count; i++)
        LIST_PUSH(arena, request.columns, i);
    const Format *format = format_find(schema.context, table->format, &error);
    void *reader = format->reader.open(&schema, &request, arena, &error);
    if (!reader)
        abort();
    bool splits = !format->split_scale || format->split_scale(&schema, &file);
    uint64_t middle = splits ? (file.size + 1) / 2 : file.size;
    read_split(format, reader, &schema, (FileSplit){file, 0, middle}, arena);
    if (middle < file.size)
        read_split(format, reader, &schema, (FileSplit){file, middle, file.size}, arena);
}

static void run_target(const char *name, Bytes input, Arena *arena) {
    Error error;
    ThriftShape shape;
    if (text_equal(name, "avro_schema")) {
        avro_schema_parse(input, arena, &error);
        return;
    }
    if (text_equal(name, "thrift_idl") && thrift_shape_of_idl(input, "Row", &shape, arena, &error))
        type_name(arena, shape.type);
    for (size_t i = 0; input.length && i < COUNT_OF(tables); i++) {
        if (text_equal(name, tables[i].name))
            read_table(&tables[i], input, arena);
    }
}

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chose the name.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *name = getenv("OSMIA_FUZZ_TARGET");
    Arena *arena = arena_create();
    run_target(name ? name : "", (Bytes){(const char *)data, size}, arena);
    arena_destroy(arena);
    return 0;
}
