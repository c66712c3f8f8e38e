// ColumnarSerDe: each cell is a value as LazySimpleSerDe writes it.
#include "serde/builtins.h"
#include "serde/lazy.h"

typedef struct Columnar {
    const RowSchema *schema;
    LazyEncoder encoder;
} Columnar;

static void *open_serde(const RowSchema *schema, Arena *arena, Error *error) {
    const LazyCodec *codec = lazy_codec_create(schema->context, &schema->options, arena, error);
    if (!codec)
        return NULL;
    FOR_EACH (field, schema->columns) {
        if (!lazy_check_depth(codec, field, LAZY_COLUMN_LEVEL, error))
            return NULL;
    }
    return ARENA_MAKE(arena, Columnar, schema, {.codec = codec});
}

static const Column *read_cells(void *opaque, const char *data, Span *cells, size_t count,
                                size_t column, Arena *arena, UNUSED Error *error) {
    const Columnar *serde = opaque;
    const LazyCodec *codec = serde->encoder.codec;
    LazyDecoder decoder = {
        .codec = codec, .data = data, .has_escapes = codec->has_escape, .arena = arena};
    return lazy_decode_column(&decoder, serde->schema, column, cells, count);
}

static bool write_cells(void *opaque, const Column *column, Selection rows, Buffer *cells,
                        size_t *ends, Error *error) {
    Columnar *serde = opaque;
    if (lazy_encode_unchecked(serde->encoder.codec, column, rows, cells, ends))
        return true;
    serde->encoder.buffer = cells;
    for (size_t i = 0; i < rows.count; ends[i++] = cells->length) {
        if (!lazy_encode(&serde->encoder, column, selection_row(rows, i), LAZY_COLUMN_LEVEL, error))
            return false;
    }
    return true;
}

const Serde columnar_serde = {
    .name = "ColumnarSerDe",
    .only_format = "RCFILE",
    .open = open_serde,
    .read_cells = read_cells,
    .write_cells = write_cells,
};
