#include "execute/expansion.h"

void expansion_start(Expansion *expansion, Rows *input, const ListEntry *lists) {
    expansion->input = input;
    expansion->lists = lists;
    expansion->row = 0;
}

typedef struct Repetition {
    Rows *input;
    const uint32_t *input_rows;
} Repetition;

static const Column *load_repeated(void *owner, size_t slot, Selection rows, Arena *arena,
                                   Error *error) {
    const Repetition *repetition = owner;
    const Column *column = rows_column(repetition->input, slot, error);
    Selection chosen = {selection_compose(arena, repetition->input_rows, rows), rows.count};
    return column ? column_gather(arena, column, chosen) : NULL;
}

static size_t choose_elements(Expansion *expansion, uint32_t *elements) {
    size_t count = 0;
    for (; expansion->row < expansion->input->count; expansion->row++) {
        ListEntry list = expansion->lists[expansion->row];
        for (; expansion->element < list.length; expansion->element++) {
            if (count == BATCH_ROWS)
                return count;
            expansion->input_rows[count] = (uint32_t)expansion->row;
            elements[count++] = (uint32_t)(list.offset + expansion->element);
        }
        expansion->element = 0;
    }
    return count;
}

Rows *expansion_next(Expansion *expansion, Selection *elements) {
    Arena *arena = expansion->batch_arena;
    arena_reset(arena);
    uint32_t *indexes = arena_allocate(arena, BATCH_ROWS * sizeof *indexes);
    *elements = (Selection){indexes, choose_elements(expansion, indexes)};
    Rows *rows = rows_create(arena, expansion->input->slot_count, elements->count);
    rows->load = load_repeated;
    rows->owner = ARENA_MAKE(arena, Repetition, expansion->input, expansion->input_rows);
    if (expansion->row == expansion->input->count)
        expansion->input = NULL;
    return rows;
}
