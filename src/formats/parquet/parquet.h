// Parquet: groups of rows, in which each flat part of a column is a chunk of pages. The footer and
// the pages' headers are Thrift structs, whose field numbers are named here.
#pragma once

#include "codec/codec.h"
#include "codec/thrift.h"
#include "formats/format.h"

#define PARQUET_SIGNATURE "PAR1"
#define PARQUET_PROLEPTIC_KEY "writer.date.proleptic"

typedef enum ParquetPhysical {
    PARQUET_BOOLEAN,
    PARQUET_INT32,
    PARQUET_INT64,
    PARQUET_INT96,
    PARQUET_FLOAT,
    PARQUET_DOUBLE,
    PARQUET_BYTES,
    PARQUET_FIXED_BYTES,
} ParquetPhysical;

typedef enum ParquetRepetition {
    PARQUET_REQUIRED,
    PARQUET_OPTIONAL,
    PARQUET_REPEATED,
} ParquetRepetition;

typedef enum ParquetConverted {
    CONVERTED_NONE = -1,
    CONVERTED_UTF8,
    CONVERTED_MAP,
    CONVERTED_MAP_KEY_VALUE,
    CONVERTED_LIST,
    CONVERTED_DECIMAL = 5,
    CONVERTED_DATE,
    CONVERTED_TIMESTAMP_MILLIS = 9,
    CONVERTED_TIMESTAMP_MICROS,
    CONVERTED_UINT_8,
    CONVERTED_UINT_16,
    CONVERTED_UINT_32,
    CONVERTED_UINT_64,
    CONVERTED_INT_8,
    CONVERTED_INT_16,
} ParquetConverted;

typedef enum ParquetEncoding {
    PARQUET_PLAIN = 0,
    PARQUET_PLAIN_DICTIONARY = 2,
    PARQUET_RUNS,
    PARQUET_BIT_PACKED,
    PARQUET_DELTAS,
    PARQUET_DELTA_LENGTHS,
    PARQUET_DELTA_PREFIXES,
    PARQUET_RUN_DICTIONARY,
    PARQUET_SPLIT_BYTES,
} ParquetEncoding;

typedef enum ParquetPageKind {
    PAGE_OF_DATA,
    PAGE_OF_INDEX,
    PAGE_OF_DICTIONARY,
    PAGE_OF_DATA_V2,
} ParquetPageKind;

enum {
    FILE_VERSION = 1,
    FILE_SCHEMA = 2,
    FILE_ROW_COUNT = 3,
    FILE_GROUPS = 4,
    FILE_PROPERTIES = 5,
    FILE_CREATOR = 6,
    FILE_ORDERS = 7,
    FILE_ENCRYPTION = 8,

    PROPERTY_KEY = 1,
    PROPERTY_VALUE = 2,

    ELEMENT_PHYSICAL = 1,
    ELEMENT_LENGTH = 2,
    ELEMENT_REPETITION = 3,
    ELEMENT_NAME = 4,
    ELEMENT_CHILD_COUNT = 5,
    ELEMENT_CONVERTED = 6,
    ELEMENT_SCALE = 7,
    ELEMENT_PRECISION = 8,
    ELEMENT_LOGICAL = 10,

    LOGICAL_DECIMAL = 5,
    LOGICAL_DATE = 6,
    LOGICAL_TIMESTAMP = 8,
    LOGICAL_INTEGER = 10,
    LOGICAL_HALF_FLOAT = 15,
    LOGICAL_SCALE = 1,
    LOGICAL_PRECISION = 2,
    LOGICAL_IS_INSTANT = 1,
    LOGICAL_UNIT = 2,
    LOGICAL_IS_SIGNED = 2,

    GROUP_CHUNKS = 1,
    GROUP_SIZE = 2,
    GROUP_ROW_COUNT = 3,

    CHUNK_PATH = 1,
    CHUNK_OFFSET = 2,
    CHUNK_DETAILS = 3,

    DETAILS_PHYSICAL = 1,
    DETAILS_ENCODINGS = 2,
    DETAILS_PATH = 3,
    DETAILS_CODEC = 4,
    DETAILS_VALUE_COUNT = 5,
    DETAILS_SIZE = 6,
    DETAILS_STORED_SIZE = 7,
    DETAILS_DATA_OFFSET = 9,
    DETAILS_DICTIONARY_OFFSET = 11,
    DETAILS_STATISTICS = 12,

    BOUNDS_OLD_GREATEST = 1,
    BOUNDS_OLD_LEAST = 2,
    BOUNDS_NULL_COUNT = 3,
    BOUNDS_GREATEST = 5,
    BOUNDS_LEAST = 6,

    PAGE_KIND = 1,
    PAGE_SIZE = 2,
    PAGE_STORED_SIZE = 3,
    PAGE_CHECKSUM = 4,
    PAGE_DATA = 5,
    PAGE_DICTIONARY = 7,
    PAGE_DATA_V2 = 8,

    HEAD_VALUE_COUNT = 1,
    HEAD_ENCODING = 2,
    HEAD_DEFINITION_ENCODING = 3,
    HEAD_REPETITION_ENCODING = 4,
    HEAD_V2_ENCODING = 4,
    HEAD_V2_DEFINITION_SIZE = 5,
    HEAD_V2_REPETITION_SIZE = 6,
    HEAD_V2_IS_COMPRESSED = 7,

    // INT96 counts days as astronomers do.
    JULIAN_DAY_OF_1970 = 2440588,
    INT96_BYTES = 12,
};

typedef struct ParquetCodec {
    const char *name; // in parquet.compression; NULL if it is not supported
    Compression compression;
    const Codec *framing; // if pages are in Hadoop's
} ParquetCodec;

// By Parquet's numbers.
extern const ParquetCodec parquet_codecs[8];

void *parquet_open_reader(const RowSchema *schema, const ReadRequest *request, Arena *arena,
                          Error *error);
void *parquet_open_writer(const RowSchema *schema, Arena *arena, Error *error);
bool parquet_start_file(void *writer, FormatFile *file, Error *error);
bool parquet_finish_file(void *writer, FormatFile *file, Error *error);
