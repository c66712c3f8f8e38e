// ORC: stripes of rows, in which each column is a few run-length encoded streams. The footers are
// Protocol Buffers, whose field numbers are named here.
#pragma once

#include "base/wire.h"
#include "codec/block.h"
#include "formats/format.h"

#define ORC_SIGNATURE "ORC"
// 2015-01-01, from which timestamps count.
#define ORC_EPOCH_SECONDS INT64_C(1420070400)
// ORC cannot tell the last second of 1969 from the next. This bit of a fraction, which Java's
// reader drops, says that it is the earlier one.
#define ORC_EARLIER_SECOND (INT64_C(1) << 32)

typedef enum OrcKind {
    ORC_BOOLEAN,
    ORC_BYTE,
    ORC_SHORT,
    ORC_INT,
    ORC_LONG,
    ORC_FLOAT,
    ORC_DOUBLE,
    ORC_STRING,
    ORC_BINARY,
    ORC_TIMESTAMP,
    ORC_LIST,
    ORC_MAP,
    ORC_STRUCT,
    ORC_UNION,
    ORC_DECIMAL,
    ORC_DATE,
    ORC_VARCHAR,
    ORC_CHAR,
    ORC_INSTANT,
    ORC_KIND_COUNT,
} OrcKind;

typedef enum OrcStreamKind {
    STREAM_PRESENT,
    STREAM_DATA,
    STREAM_LENGTH,
    STREAM_DICTIONARY_DATA,
    STREAM_DICTIONARY_COUNT,
    STREAM_SECONDARY,
    STREAM_ROW_INDEX,
    STREAM_KIND_COUNT,
} OrcStreamKind;

typedef enum OrcEncoding {
    ORC_DIRECT,
    ORC_DICTIONARY,
    ORC_DIRECT_V2,
    ORC_DICTIONARY_V2,
} OrcEncoding;

enum {
    POSTSCRIPT_FOOTER_LENGTH = 1,
    POSTSCRIPT_COMPRESSION = 2,
    POSTSCRIPT_BLOCK_SIZE = 3,
    POSTSCRIPT_VERSION = 4,
    POSTSCRIPT_METADATA_LENGTH = 5,
    POSTSCRIPT_WRITER_VERSION = 6,
    POSTSCRIPT_MAGIC = 8000,

    FOOTER_HEADER_LENGTH = 1,
    FOOTER_CONTENT_LENGTH = 2,
    FOOTER_STRIPES = 3,
    FOOTER_TYPES = 4,
    FOOTER_ROW_COUNT = 6,
    FOOTER_STATISTICS = 7,
    FOOTER_INDEX_STRIDE = 8,
    FOOTER_WRITER = 9,
    FOOTER_ENCRYPTION = 10,
    FOOTER_CALENDAR = 11,

    STRIPE_OFFSET = 1,
    STRIPE_INDEX_LENGTH = 2,
    STRIPE_DATA_LENGTH = 3,
    STRIPE_FOOTER_LENGTH = 4,
    STRIPE_ROW_COUNT = 5,

    STRIPE_FOOTER_STREAMS = 1,
    STRIPE_FOOTER_ENCODINGS = 2,
    STRIPE_FOOTER_ZONE = 3,

    STREAM_KIND = 1,
    STREAM_COLUMN = 2,
    STREAM_SIZE = 3,

    ENCODING_KIND = 1,
    ENCODING_DICTIONARY_SIZE = 2,

    ORC_TYPE_KIND = 1,
    ORC_TYPE_CHILDREN = 2,
    ORC_TYPE_NAMES = 3,
    ORC_TYPE_LENGTH = 4,
    ORC_TYPE_PRECISION = 5,
    ORC_TYPE_SCALE = 6,

    // The stripes of the metadata, the columns of one of those, and the entries of a row index.
    LIST_ITEMS = 1,
    INDEX_POSITIONS = 1,
    INDEX_STATISTICS = 2,

    STATISTICS_COUNT = 1,
    STATISTICS_INTEGER = 2,
    STATISTICS_DOUBLE = 3,
    STATISTICS_STRING = 4,
    STATISTICS_BOOLEAN = 5,
    STATISTICS_DECIMAL = 6,
    STATISTICS_DATE = 7,
    STATISTICS_BINARY = 8,
    STATISTICS_TIMESTAMP = 9,
    STATISTICS_HAS_NULL = 10,

    RANGE_LEAST = 1,
    RANGE_GREATEST = 2,
    RANGE_SUM = 3,
    RANGE_LEAST_UTC = 3,
    RANGE_GREATEST_UTC = 4,

    CALENDAR_HYBRID = 1,
    CALENDAR_PROLEPTIC = 2,
    CHUNK_HEAD_BYTES = 3,
    LONGEST_RUN = 512,
};

typedef struct OrcCompression {
    const char *name; // in orc.compress
    Compression compression;
} OrcCompression;

// Both are indexed by ORC's numbers.
extern const OrcCompression orc_compressions[6];
extern const TypeKind orc_type_kinds[ORC_KIND_COUNT];
// The bit widths of the second run-length encoding, by their codes.
extern const uint8_t orc_bit_widths[32];

// The code of the narrowest of those that holds `bits`.
size_t orc_width_code(size_t bits);

void *orc_open_reader(const RowSchema *schema, const ReadRequest *request, Arena *arena,
                      Error *error);
void *orc_open_writer(const RowSchema *schema, Arena *arena, Error *error);
bool orc_start_file(void *writer, FormatFile *file, Error *error);
bool orc_finish_file(void *writer, FormatFile *file, Error *error);
