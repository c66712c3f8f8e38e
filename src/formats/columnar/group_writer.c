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

bool group_writer_write(void *opaque, FormatFile *file, const Batch *batch, Selection rows,
                        Error *error) {
    const GroupWriter *writer = opaque;
    const FieldList *fields = &writer->schema->columns;
    if (!file->group_arena)
        file->group_arena = arena_create();
    if (!file->pending_rows) {
        file->group = ARENA_ARRAY(file->group_arena, Column *, fields->count);
        for (size_t i = 0; i < fields->count; i++)
            file->group[i] = column_create(file->group_arena, fields->items[i].type, 0);
    }
    for (size_t i = 0; i < fields->count; i++)
        column_append(file->group[i], batch->columns[i], rows);
    file->pending_rows += rows.count;
    return (file->pending_rows < GROUP_ROWS &&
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

#define FIND_EXTREMES(value_at, is_less)                            \
    for (size_t row = 1; row < column->count; row++) {              \
        if (is_less(value_at(column, row), value_at(column, low)))  \
            low = row;                                              \
        if (is_less(value_at(column, high), value_at(column, row))) \
            high = row;                                             \
    }
#define NUMBER_IS_LESS(left, right) ((left) < (right))

static inline const StringView *view_at(const Column *column, size_t row) {
    return (const StringView *)column->values + row;
}

static inline bool view_is_less(const StringView *left, const StringView *right) {
    uint32_t left_start = __builtin_bswap32((uint32_t)(left->words[0] >> 32));
    uint32_t right_start = __builtin_bswap32((uint32_t)(right->words[0] >> 32));
    if (left_start != right_start)
        return left_start < right_start;
    return bytes_compare(string_view_bytes(left), string_view_bytes(right)) < 0;
}

bool column_find_extremes(const Column *column, size_t *least, size_t *greatest) {
    size_t low = 0;
    size_t high = 0;
    bool has_nan = false;
    if (column->type->layout == LAYOUT_STRING) {
        FIND_EXTREMES(view_at, view_is_less)
    } else if (column->type->layout == LAYOUT_INTEGER) {
        FIND_EXTREMES(column_integer, NUMBER_IS_LESS)
    } else {
        FIND_EXTREMES(column_real, NUMBER_IS_LESS)
        for (size_t row = 0; row < column->count; row++)
            has_nan |= isnan(column_real(column, row)) != 0;
    }
    *least = low;
    *greatest = high;
    return column->count && !has_nan;
}
