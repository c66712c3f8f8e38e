#include "formats/format.h"

#include "codec/block.h"
#include "formats/builtins.h"

#include <inttypes.h>

// JSONFILE has the classes of TEXTFILE, which must come after it to keep them.
static const Format *const formats[] = {
    &json_file_format, &text_file_format, &base64_text_format, &sequence_file_format,
    &rc_file_format,   &orc_format,       &parquet_format,     &avro_format,
};

// Other names that mean the same.
static const struct {
    const char *name;
    const Format *format;
} aliases[] = {
    {"org.apache.hadoop.hive.ql.io.IgnoreKeyTextOutputFormat", &text_file_format},
    {"org.apache.hadoop.hive.llap.io.decode.LlapTextInputFormat", &text_file_format},
    {"org.apache.hadoop.mapred.TextOutputFormat", &text_file_format},
    {"com.hadoop.mapred.DeprecatedLzoTextInputFormat", &text_file_format},
    {"avrofile", &avro_format},
    {"orcfile", &orc_format},
    {"parquetfile", &parquet_format},
    {"parquet.hive.DeprecatedParquetInputFormat", &parquet_format},
    {"parquet.hive.DeprecatedParquetOutputFormat", &parquet_format},
    {"org.apache.hadoop.mapred.SequenceFileOutputFormat", &sequence_file_format},
};

void formats_register(Arena *arena, Registry *registry) {
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (formats[i]->name)
            registry_add(arena, registry, REGISTRY_FORMAT, formats[i]->name, formats[i]);
        registry_add(arena, registry, REGISTRY_FORMAT, formats[i]->input_class, formats[i]);
        registry_add(arena, registry, REGISTRY_FORMAT, formats[i]->output_class, formats[i]);
    }
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        registry_add(arena, registry, REGISTRY_FORMAT, aliases[i].name, aliases[i].format);
}

const Format *format_find(const Context *context, const char *name, Error *error) {
    const void *format;
    if (!context_find(context, REGISTRY_FORMAT, name, &format, error) || format)
        return format;
    error_set(error, "the file format \"%s\" is not supported", name);
    const char *nearest = registry_suggest(context->registry, REGISTRY_FORMAT, name);
    if (nearest)
        error_hint(error, "did you mean %s?", nearest);
    else
        error_hint(
            error,
            strchr(name, '.')
                ? "ADD JAR first, if it is a class of your own."
                : "use STORED AS TEXTFILE, JSONFILE, SEQUENCEFILE, RCFILE, ORC, PARQUET or AVRO.");
    return NULL;
}

bool format_check_block(size_t size, Error *error) {
    // Room is left for what compression and headers may add.
    return size <= (size_t)BLOCK_MAX_BYTES / 4 * 3 ||
           error_set(error, "a batch of rows is larger than the limit of %d MiB",
                     (BLOCK_MAX_BYTES / 4 * 3) >> 20);
}

bool refuse_other_format(const char *expected, uint64_t offset, Error *error) {
    error_set(error, "it is truncated, or is not %s: the mark of one is missing at byte %" PRIu64,
              expected, offset);
    return error_hint(error, "check the table's STORED AS. LOAD DATA only moves files; to convert "
                             "them, INSERT from a table in their own format.");
}
