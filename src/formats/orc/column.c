#include "formats/orc/column.h"

#include "formats/columnar/group_reader.h"
#include "formats/orc/proto.h"
#include "serde/convert.h"
#include "types/calendar.h"
#include "types/text_parse.h"

static bool has_dictionary(const OrcColumn *column) {
    return column->encoding == ORC_DICTIONARY || column->encoding == ORC_DICTIONARY_V2;
}

static bool has_secondary(const Type *type) {
    return type->kind == TYPE_DECIMAL || type->kind == TYPE_TIMESTAMP ||
           type->kind == TYPE_TIMESTAMP_LOCAL;
}

void orc_column_open(OrcColumn *column, Arena *arena) {
    const Type *type = column->stored;
    const bool has_stream[STREAM_KIND_COUNT] = {
        [STREAM_PRESENT] = true,
        [STREAM_DATA] = !type_is_nested(type) || type->kind == TYPE_UNION,
        [STREAM_LENGTH] = type->layout == LAYOUT_STRING || type->layout == LAYOUT_LIST,
        [STREAM_DICTIONARY_DATA] = type->layout == LAYOUT_STRING,
        [STREAM_SECONDARY] = has_secondary(type),
        [STREAM_ROW_INDEX] = true,
    };
    for (size_t kind = 0; kind < STREAM_KIND_COUNT; kind++)
        column->streams[kind] =
            has_stream[kind] ? orc_stream_create(arena, &column->file->chunks) : NULL;
}

void orc_column_start_stripe(OrcColumn *column, Arena *stripe_arena) {
    for (size_t kind = 0; kind < STREAM_KIND_COUNT; kind++) {
        if (!column->streams[kind])
            continue;
        column->streams[kind]->is_version_2 = column->encoding >= ORC_DIRECT_V2;
        orc_stream_seek(column->streams[kind], 0, 0);
    }
    column->dictionary = NULL;
    column->stripe_arena = stripe_arena;
    Bytes index = orc_stream_rest(column->streams[STREAM_ROW_INDEX]);
    column->index = proto_all_bytes(stripe_arena, index, LIST_ITEMS);
}

// Seeking.

typedef enum Packing {
    PACKED_RAW,
    PACKED_SIGNED,
    PACKED_UNSIGNED,
    PACKED_BYTES,
    PACKED_BITS,
} Packing;

static uint64_t take_position(OrcStream *stream, IndexList *positions, uint64_t most) {
    if (!positions->count || positions->items[0] > most) {
        stream->wire.failed = true;
        return 0;
    }
    positions->count--;
    return *positions->items++;
}

// A position has the place of a run, then how many of its values are past.
static void seek_stream(OrcStream *stream, Packing packing, IndexList *positions) {
    int64_t passed[LONGEST_RUN];
    bool had_failed = stream->wire.failed;
    uint64_t chunk = stream->chunks->compressor ? take_position(stream, positions, UINT64_MAX) : 0;
    uint64_t offset = take_position(stream, positions, UINT64_MAX);
    had_failed |= stream->wire.failed;
    orc_stream_seek(stream, chunk, offset);
    stream->wire.failed |= had_failed;
    if (packing == PACKED_SIGNED || packing == PACKED_UNSIGNED)
        orc_stream_integers(stream, packing == PACKED_SIGNED, passed,
                            take_position(stream, positions, LONGEST_RUN));
    if (packing == PACKED_BYTES || packing == PACKED_BITS)
        orc_stream_small_integers(stream, (uint8_t *)passed,
                                  take_position(stream, positions, LONGEST_RUN));
    if (packing == PACKED_BITS)
        orc_stream_bits(stream, (uint64_t *)passed, take_position(stream, positions, 8));
}

static Packing packing_of_data(const OrcColumn *column) {
    const Type *type = column->stored;
    if (type->layout == LAYOUT_STRING)
        return has_dictionary(column) ? PACKED_UNSIGNED : PACKED_RAW;
    if (type->layout == LAYOUT_REAL || type->kind == TYPE_DECIMAL)
        return PACKED_RAW;
    if (type->kind == TYPE_TINYINT || type->kind == TYPE_UNION)
        return PACKED_BYTES;
    return type->kind == TYPE_BOOLEAN ? PACKED_BITS : PACKED_SIGNED;
}

void orc_column_seek(OrcColumn *column, size_t stride, Arena *arena) {
    OrcStream **streams = column->streams;
    IndexList positions = proto_all_integers(arena, column->index.items[stride], INDEX_POSITIONS);
    if (streams[STREAM_PRESENT]->stored.offset)
        seek_stream(streams[STREAM_PRESENT], PACKED_BITS, &positions);
    if (streams[STREAM_DATA])
        seek_stream(streams[STREAM_DATA], packing_of_data(column), &positions);
    if (streams[STREAM_LENGTH] && !has_dictionary(column))
        seek_stream(streams[STREAM_LENGTH], PACKED_UNSIGNED, &positions);
    if (streams[STREAM_SECONDARY])
        seek_stream(streams[STREAM_SECONDARY],
                    column->stored->kind == TYPE_DECIMAL ? PACKED_SIGNED : PACKED_UNSIGNED,
                    &positions);
    for (size_t i = 0; i < column->child_count; i++) {
        if (column->children[i])
            orc_column_seek(column->children[i], stride, arena);
    }
}

// Flat values. A stream that fails is noticed afterwards.

static int64_t *read_integers(OrcStream *stream, bool is_signed, size_t count, Arena *arena) {
    int64_t *values = arena_allocate(arena, count * sizeof *values);
    orc_stream_integers(stream, is_signed, values, count);
    return values;
}

static uint64_t *read_bits(OrcStream *stream, size_t count, Arena *arena) {
    uint64_t *words = arena_allocate(arena, validity_words(count) * sizeof *words);
    orc_stream_bits(stream, words, count);
    return words;
}

// More than any limit if a length is.
static size_t sum_lengths(const int64_t *lengths, size_t count) {
    uint64_t sum = 0;
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++) {
        sum += (uint64_t)lengths[i];
        bits |= (uint64_t)lengths[i];
    }
    return bits >= STRING_MAX_BYTES ? SIZE_MAX : sum;
}

static void read_strings(const OrcColumn *column, OrcStream *data, Column *values) {
    const int64_t *lengths =
        read_integers(column->streams[STREAM_LENGTH], false, values->count, values->arena);
    Bytes bytes = orc_stream_bytes(data, sum_lengths(lengths, values->count));
    StringView *views = values->values;
    if (!bytes.length) {
        memset(views, 0, values->count * sizeof *views);
        return;
    }
    const char *next = bytes.data;
    for (size_t row = 0, count = values->count; row < count; next += lengths[row++])
        views[row] = string_view_of_padded(next, (size_t)lengths[row]);
    for (size_t row = 0; values->type->kind == TYPE_CHAR && row < values->count; row++)
        column_set_bytes(values, row, text_fit(column_bytes(values, row), values->type));
}

static void read_decimals(const OrcColumn *column, Column *values) {
    const Type *type = values->type;
    size_t count = values->count;
    Int128 *unscaled = arena_allocate(values->arena, count * sizeof *unscaled);
    orc_stream_wide_integers(column->streams[STREAM_DATA], unscaled, count);
    const int64_t *scales =
        read_integers(column->streams[STREAM_SECONDARY], true, count, values->arena);
    bool is_narrow = type->width_bytes == sizeof(int64_t);
    for (size_t row = 0; row < count; row++) {
        // Hive drops the zeros that end a fraction.
        uint64_t dropped = type->scale - (uint64_t)scales[row];
        if (is_narrow && dropped <= type->scale && int128_is_narrow(unscaled[row])) {
            Int128 value = (Int128)(int64_t)unscaled[row] * (int64_t)decimal_powers[dropped];
            ((int64_t *)values->values)[row] = (int64_t)value;
            if (decimal_fits(value, type->precision))
                continue;
        }
        column_set_decimal(values, row, (Decimal){unscaled[row], (int)scales[row]});
    }
}

// Writers round the seconds of an early time towards zero, unless its fraction is under 1 ms.
static void read_timestamps(const OrcColumn *column, Column *values) {
    bool is_instant = values->type->kind == TYPE_TIMESTAMP_LOCAL;
    int64_t epoch = is_instant ? ORC_EPOCH_SECONDS : column->file->epoch_seconds;
    const int64_t *seconds =
        read_integers(column->streams[STREAM_DATA], true, values->count, values->arena);
    const int64_t *fractions =
        read_integers(column->streams[STREAM_SECONDARY], false, values->count, values->arena);
    for (size_t row = 0; row < values->count; row++) {
        Int128 second = (Int128)seconds[row] + epoch;
        int64_t digits = fractions[row] >> 3;
        size_t zeros = fractions[row] & 7;
        Int128 fraction = (Int128)(int32_t)digits * (int64_t)decimal_powers[zeros + (zeros > 0)];
        second -= (second < 0 && fraction > 999999) || digits >> 32 == ORC_EARLIER_SECOND >> 32;
        column_set_timestamp(values, row, second * NANOSECONDS_PER_SECOND + fraction);
    }
    wall_clock_apply(is_instant ? NULL : column->file->writer_clock, values, 0);
}

static void read_reals(OrcStream *data, Column *values) {
    Bytes bytes = orc_stream_bytes(data, values->count * values->type->width_bytes);
    memcpy(values->values, bytes.data, bytes.length);
}

static void read_flat(const OrcColumn *column, Column *values) {
    OrcStream *data = column->streams[STREAM_DATA];
    size_t count = values->count;
    TypeKind kind = values->type->kind;
    if (values->type->layout == LAYOUT_STRING) {
        read_strings(column, data, values);
    } else if (values->type->layout == LAYOUT_REAL) {
        read_reals(data, values);
    } else if (kind == TYPE_BOOLEAN) {
        const uint64_t *words = read_bits(data, count, values->arena);
        for (size_t row = 0; row < count; row++)
            ((uint8_t *)values->values)[row] = words[row / 64] >> row % 64 & 1;
    } else if (kind == TYPE_TINYINT) {
        orc_stream_small_integers(data, values->values, count);
    } else if (kind == TYPE_BIGINT) {
        orc_stream_integers(data, true, values->values, count);
    } else if (kind == TYPE_DECIMAL) {
        read_decimals(column, values);
    } else if (has_secondary(values->type)) {
        read_timestamps(column, values);
    } else {
        column_set_narrowed(values, read_integers(data, true, count, values->arena));
    }
    if (column->file->has_hybrid_calendar && kind >= TYPE_DATE && kind <= TYPE_TIMESTAMP_LOCAL)
        column_leave_hybrid_calendar(values, 0);
}

static bool check_streams(const OrcColumn *column, Error *error) {
    for (size_t kind = 0; kind < STREAM_ROW_INDEX; kind++) {
        if (!column->streams[kind] || !column->streams[kind]->wire.failed)
            continue;
        *error = *column->file->chunks.read_failure;
        return *error->message ? false
                               : error_set(error, "one of its streams is truncated or corrupt");
    }
    return true;
}

static const Column *convert(const OrcColumn *column, const Column *values, Error *error) {
    return check_streams(column, error)
               ? column_convert(values->arena, column->file->zone, values, column->type)
               : NULL;
}

static const Column *decode_entries(OrcColumn *column, size_t count, Arena *arena, Error *error) {
    if (!column->dictionary) {
        Column *entries =
            column_create(column->stripe_arena, column->stored, column->dictionary_size);
        read_strings(column, column->streams[STREAM_DICTIONARY_DATA], entries);
        column->dictionary = convert(column, entries, error);
        if (!column->dictionary)
            return NULL;
    }
    const int64_t *wide = read_integers(column->streams[STREAM_DATA], false, count, arena);
    uint32_t *indexes = arena_allocate(arena, count * sizeof *indexes);
    uint64_t last = column->dictionary_size - 1;
    uint64_t signs = 0;
    for (size_t row = 0; row < count; row++) {
        indexes[row] = (uint32_t)wide[row];
        signs |= (uint64_t)wide[row] | (last - (uint64_t)wide[row]);
    }
    column->streams[STREAM_DATA]->wire.failed |= signs >> 63;
    return column_of_entries(arena, column->dictionary, indexes, count);
}

// Nested values.

static Column *decode_child(const OrcColumn *column, size_t index, const Type *type, size_t count,
                            Arena *arena, Error *error) {
    if (!column->children[index])
        return column_of_nulls(arena, type, count);
    const Column *child = orc_column_decode(column->children[index], count, arena, error);
    return child ? (Column *)column_flatten(arena, child) : NULL;
}

static Column *decode_fields(const OrcColumn *column, const Type *type, size_t count, Arena *arena,
                             Error *error) {
    Column *values = column_of_parent(arena, type, count);
    for (size_t i = 0; i < type->children.count; i++) {
        values->children[i] = decode_child(column, i, type_child(type, i), count, arena, error);
        if (!values->children[i])
            return NULL;
    }
    return values;
}

static const Column *decode_lists(const OrcColumn *column, size_t count, Arena *arena,
                                  Error *error) {
    const int64_t *lengths = read_integers(column->streams[STREAM_LENGTH], false, count, arena);
    size_t total = sum_lengths(lengths, count);
    if (total > MOST_BATCH_VALUES) {
        refuse_many_values(error);
        return NULL;
    }
    Column *values = column_of_parent(arena, column->type, count);
    for (size_t row = 0, offset = 0; row < count; offset += (size_t)lengths[row++])
        ((ListEntry *)values->values)[row] = (ListEntry){offset, (size_t)lengths[row]};
    const Type *element = type_child(column->type, 0);
    values->children[0] = column->type->kind == TYPE_MAP
                              ? decode_fields(column, element, total, arena, error)
                              : decode_child(column, 0, element, total, arena, error);
    return values->children[0] ? values : NULL;
}

static const Column *decode_unions(const OrcColumn *column, size_t count, Arena *arena,
                                   Error *error) {
    Column *values = column_of_parent(arena, column->type, count);
    values->children[0] = column_create(arena, type_child(column->type, 0), count);
    uint8_t *tags = values->children[0]->values;
    orc_stream_small_integers(column->streams[STREAM_DATA], tags, count);
    size_t total = 0;
    for (size_t tag = 0; tag < column->child_count; tag++) {
        uint64_t *chosen = ARENA_ARRAY(arena, uint64_t, validity_words(count));
        size_t chosen_count = 0;
        for (size_t row = 0; row < count; row++) {
            chosen[row / 64] |= (uint64_t)(tags[row] == tag) << row % 64;
            chosen_count += tags[row] == tag;
        }
        const Column *child = decode_child(column, tag, type_child(column->type, tag + 1),
                                           chosen_count, arena, error);
        if (!child)
            return NULL;
        values->children[tag + 1] = (Column *)column_spread(arena, child, chosen, count);
        total += chosen_count;
    }
    column->streams[STREAM_DATA]->wire.failed |= total != count;
    return values;
}

static const Column *decode_present(OrcColumn *column, size_t count, Arena *arena, Error *error) {
    const Type *type = column->stored;
    if (type->layout == LAYOUT_LIST)
        return decode_lists(column, count, arena, error);
    if (type->kind == TYPE_STRUCT)
        return decode_fields(column, type, count, arena, error);
    if (type->kind == TYPE_UNION)
        return decode_unions(column, count, arena, error);
    if (type->layout == LAYOUT_STRING && has_dictionary(column))
        return decode_entries(column, count, arena, error);
    Column *values = column_create(arena, type, count);
    read_flat(column, values);
    return convert(column, values, error);
}

const Column *orc_column_decode(OrcColumn *column, size_t count, Arena *arena, Error *error) {
    OrcStream *present = column->streams[STREAM_PRESENT];
    uint64_t *validity = present->stored.length ? read_bits(present, count, arena) : NULL;
    size_t present_count = validity ? 0 : count;
    for (size_t word = 0; validity && word < validity_words(count); word++)
        present_count += (size_t)__builtin_popcountll(validity[word]);
    const Column *dense = decode_present(column, present_count, arena, error);
    return dense && check_streams(column, error) ? column_spread(arena, dense, validity, count)
                                                 : NULL;
}
