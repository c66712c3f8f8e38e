#include "formats/columnar/group_writer.h"

#include "types/compare.h"

enum {
    // Small enough that a modest table is read by several threads.
    GROUP_ROWS = 63 * BATCH_ROWS,
    DICTIONARY_ENTRIES = 1 << 14,
};

GroupWriter group_writer_create(const RowSchema *schema, Arena *arena, size_t group_bytes,
                                bool (*write_group)(void *, FormatFile *, const Batch *, Error *)) {
    return (GroupWriter){schema, arena, arena_create_child(arena), group_bytes, write_group};
}

// So many fill half of a group, which leaves the rest for long strings and elements.
static size_t likely_rows(const GroupWriter *writer) {
    size_t width = 1;
    FOR_EACH (field, writer->schema->columns)
        width += field->type->width_bytes;
    return min_size(GROUP_ROWS + BATCH_ROWS, writer->group_bytes / 2 / width);
}

// Growing would copy the values, and waste as much room again.
static Column *create_with_room(Arena *arena, const Type *type, size_t capacity) {
    Column *column = column_create(arena, type, type_is_nested(type) ? 0 : capacity);
    column->count = 0;
    return column;
}

bool group_writer_write(void *opaque, FormatFile *file, const Batch *batch, Selection rows,
                        Error *error) {
    const GroupWriter *writer = opaque;
    const FieldList *fields = &writer->schema->columns;
    if (!file->group_arena)
        file->group_arena = arena_create();
    if (!file->pending_rows) {
        file->group = ARENA_ARRAY(file->group_arena, Column *, fields->count);
        for (size_t i = 0; i < fields->count; i++)
            file->group[i] =
                create_with_room(file->group_arena, fields->items[i].type,
                                 rows.count > BATCH_ROWS / 2 ? likely_rows(writer) : 0);
    }
    for (size_t i = 0; i < fields->count; i++)
        column_append(file->group[i], batch->columns[i], rows);
    file->pending_rows += rows.count;
    size_t most_rows = likely_rows(writer) - min_size(likely_rows(writer), BATCH_ROWS);
    return (file->pending_rows < most_rows &&
            arena_size(file->group_arena) < writer->group_bytes) ||
           group_writer_flush(opaque, file, error);
}

bool group_writer_flush(void *opaque, FormatFile *file, Error *error) {
    const GroupWriter *writer = opaque;
    if (!file->pending_rows)
        return true;
    Batch rows = {file->pending_rows, writer->schema->columns.count, (const Column **)file->group};
    bool is_written = format_check_block(arena_size(file->group_arena), error) &&
                      writer->write_group(opaque, file, &rows, error);
    file->pending_rows = 0;
    arena_reset(file->group_arena);
    arena_reset(writer->scratch);
    return is_written;
}

Selection rows_present(Arena *arena, const Column *column, Selection rows) {
    if (!column->validity)
        return rows;
    uint32_t *indexes = arena_allocate(arena, rows.count * sizeof *indexes);
    size_t count = 0;
    for (size_t i = 0; i < rows.count; i++) {
        indexes[count] = (uint32_t)selection_row(rows, i);
        count += !column_is_null(column, indexes[count]);
    }
    return (Selection){indexes, count};
}

// By their bits, so that 0.0 and -0.0 stay apart.
static inline bool have_same_value(const Column *column, size_t left, size_t right) {
    const void *values = column->values;
    if (column->type->layout == LAYOUT_STRING)
        return string_view_equal((const StringView *)values + left,
                                 (const StringView *)values + right);
    if (column->type->width_bytes == sizeof(uint64_t))
        return memcmp((const uint64_t *)values + left, (const uint64_t *)values + right,
                      sizeof(uint64_t)) == 0;
    return column_integer(column, left) == column_integer(column, right);
}

bool dictionary_build(Arena *arena, const Column *column, Dictionary *dictionary) {
    size_t most = min_size(DICTIONARY_ENTRIES, column->count / 2);
    size_t slot_count = 4;
    while (slot_count < most * 4)
        slot_count *= 2;
    uint16_t *slots = ARENA_ARRAY(arena, uint16_t, slot_count); // an entry's index plus one
    uint32_t *first_rows = arena_allocate(arena, most * sizeof *first_rows);
    uint32_t *indexes = arena_allocate(arena, column->count * sizeof *indexes);
    size_t count = 0;
    for (size_t start = 0; start < column->count; start += BATCH_ROWS) {
        Column part = {.type = column->type,
                       .count = min_size(BATCH_ROWS, column->count - start),
                       .values = (char *)column->values + start * column->type->width_bytes};
        uint64_t hashes[BATCH_ROWS] = {0};
        hash_column(&part, part.count, hashes);
        for (size_t row = start; row < start + part.count; row++) {
            size_t slot = hashes[row - start] & (slot_count - 1);
            while (slots[slot] && !have_same_value(column, first_rows[slots[slot] - 1], row))
                slot = (slot + 1) & (slot_count - 1);
            if (!slots[slot]) {
                if (count == most)
                    return false;
                first_rows[count++] = (uint32_t)row;
                slots[slot] = (uint16_t)count;
            }
            indexes[row] = slots[slot] - 1U;
        }
    }
    *dictionary =
        (Dictionary){column_gather(arena, column, (Selection){first_rows, count}), indexes};
    return count > 0;
}

// The values come first, in a loop that is vectorised, and then the rows that have them.
#define DEFINE_FIND_EXTREMES(name, Value)                                                  \
    static bool name(const Value *values, size_t count, size_t *least, size_t *greatest) { \
        Value low = values[0];                                                             \
        Value high = values[0];                                                            \
        for (size_t row = 1; row < count; row++) {                                         \
            low = values[row] < low ? values[row] : low;                                   \
            high = values[row] > high ? values[row] : high;                                \
        }                                                                                  \
        while (*least + 1 < count && values[*least] != low)                                \
            ++*least;                                                                      \
        while (*greatest + 1 < count && values[*greatest] != high)                         \
            ++*greatest;                                                                   \
        return true;                                                                       \
    }

DEFINE_FIND_EXTREMES(find_in_8_bits, int8_t)
DEFINE_FIND_EXTREMES(find_in_16_bits, int16_t)
DEFINE_FIND_EXTREMES(find_in_32_bits, int32_t)
DEFINE_FIND_EXTREMES(find_in_64_bits, int64_t)
DEFINE_FIND_EXTREMES(find_in_128_bits, Int128)
DEFINE_FIND_EXTREMES(find_in_floats, float)
DEFINE_FIND_EXTREMES(find_in_doubles, double)

// A string's first twelve bytes, as a number that sorts as they do.
static inline UInt128 sortable_start(const StringView *view) {
    uint64_t rest = view->words[1];
    if (view->length > STRING_INLINE_BYTES)
        memcpy(&rest, view->outside.data + sizeof view->outside.prefix, sizeof rest);
    return (UInt128)__builtin_bswap32((uint32_t)(view->words[0] >> 32)) << 64 |
           __builtin_bswap64(rest);
}

static bool find_in_strings(const Column *column, size_t *least, size_t *greatest) {
    const StringView *views = column->values;
    UInt128 low = sortable_start(views);
    UInt128 high = low;
    for (size_t row = 1; row < column->count; row++) {
        UInt128 start = sortable_start(&views[row]);
        if (start <= low &&
            bytes_compare(column_bytes(column, row), column_bytes(column, *least)) < 0) {
            low = start;
            *least = row;
        }
        if (start >= high &&
            bytes_compare(column_bytes(column, row), column_bytes(column, *greatest)) > 0) {
            high = start;
            *greatest = row;
        }
    }
    return true;
}

static bool has_nan(const Column *column) {
    bool found = false;
    for (size_t row = 0; row < column->count; row++)
        found |= isnan(column_real(column, row)) != 0;
    return found;
}

bool column_find_extremes(const Column *column, size_t *least, size_t *greatest) {
    const void *values = column->values;
    size_t count = column->count;
    *least = *greatest = 0;
    if (!count || (column->type->layout == LAYOUT_REAL && has_nan(column)))
        return false;
    if (column->type->layout == LAYOUT_STRING)
        return find_in_strings(column, least, greatest);
    if (column->type->layout == LAYOUT_REAL)
        return column->type->kind == TYPE_FLOAT ? find_in_floats(values, count, least, greatest)
                                                : find_in_doubles(values, count, least, greatest);
    switch (column->type->width_bytes) {
    case 1:
        return find_in_8_bits(values, count, least, greatest);
    case 2:
        return find_in_16_bits(values, count, least, greatest);
    case 4:
        return find_in_32_bits(values, count, least, greatest);
    case 8:
        return find_in_64_bits(values, count, least, greatest);
    default:
        return find_in_128_bits(values, count, least, greatest);
    }
}
