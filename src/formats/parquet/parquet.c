#include "formats/parquet/parquet.h"

#include "formats/builtins.h"
#include "formats/columnar/group_reader.h"
#include "formats/columnar/group_writer.h"

const ParquetCodec parquet_codecs[] = {
    {"UNCOMPRESSED", COMPRESSION_NONE, NULL}, {"SNAPPY", COMPRESSION_SNAPPY, NULL},
    {"GZIP", COMPRESSION_GZIP, NULL},         {"LZO", COMPRESSION_LZO, &lzo_codec},
    {NULL, COMPRESSION_NONE, NULL},           {"LZ4", COMPRESSION_LZ4, &lz4_codec},
    {"ZSTD", COMPRESSION_ZSTD, NULL},         {"LZ4_RAW", COMPRESSION_LZ4, NULL},
};

static uint64_t estimate_rows(const RowSchema *schema, const FileEntry *file, Arena *arena) {
    return group_reader_count_rows(
        parquet_open_reader(schema, &(ReadRequest){0}, arena, &(Error){0}), file, arena);
}

const Format parquet_format = {
    .name = "parquet",
    .input_class = "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat",
    .output_class = "org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat",
    .default_serde = "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe",
    .estimate_rows = estimate_rows,
    .reader = {parquet_open_reader, group_reader_start_split, group_reader_next_batch,
               group_reader_read_column, group_reader_row_offset},
    .writer = {.open = parquet_open_writer,
               .start_file = parquet_start_file,
               .write = group_writer_write,
               .flush = group_writer_flush,
               .finish_file = parquet_finish_file},
};
