#include "formats/orc/orc.h"

#include "formats/builtins.h"
#include "formats/columnar/group_reader.h"
#include "formats/columnar/group_writer.h"

const OrcCompression orc_compressions[] = {
    {"NONE", COMPRESSION_NONE}, {"ZLIB", COMPRESSION_DEFLATE}, {"SNAPPY", COMPRESSION_SNAPPY},
    {"LZO", COMPRESSION_LZO},   {"LZ4", COMPRESSION_LZ4},      {"ZSTD", COMPRESSION_ZSTD},
};

const TypeKind orc_type_kinds[] = {
    TYPE_BOOLEAN,         TYPE_TINYINT, TYPE_SMALLINT, TYPE_INT,       TYPE_BIGINT,  TYPE_FLOAT,
    TYPE_DOUBLE,          TYPE_STRING,  TYPE_BINARY,   TYPE_TIMESTAMP, TYPE_ARRAY,   TYPE_MAP,
    TYPE_STRUCT,          TYPE_UNION,   TYPE_DECIMAL,  TYPE_DATE,      TYPE_VARCHAR, TYPE_CHAR,
    TYPE_TIMESTAMP_LOCAL,
};

const uint8_t orc_bit_widths[] = {1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
                                  17, 18, 19, 20, 21, 22, 23, 24, 26, 28, 30, 32, 40, 48, 56, 64};

size_t orc_width_code(size_t bits) {
    size_t code = 0;
    while (code + 1 < COUNT_OF(orc_bit_widths) && orc_bit_widths[code] < bits)
        code++;
    return code;
}

static uint64_t estimate_rows(const RowSchema *schema, const FileEntry *file, Arena *arena) {
    return group_reader_count_rows(orc_open_reader(schema, &(ReadRequest){0}, arena, &(Error){0}),
                                   file, arena);
}

const Format orc_format = {
    .name = "orc",
    .input_class = "org.apache.hadoop.hive.ql.io.orc.OrcInputFormat",
    .output_class = "org.apache.hadoop.hive.ql.io.orc.OrcOutputFormat",
    .default_serde = "org.apache.hadoop.hive.ql.io.orc.OrcSerde",
    .estimate_rows = estimate_rows,
    .reader = {orc_open_reader, group_reader_start_split, group_reader_next_batch,
               group_reader_read_column, group_reader_row_offset},
    .writer = {.open = orc_open_writer,
               .start_file = orc_start_file,
               .write = group_writer_write,
               .flush = group_writer_flush,
               .finish_file = orc_finish_file},
};
