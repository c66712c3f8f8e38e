// A stable sort in memory. A whole sort is only ever given few enough rows. A partial one keeps the
// first `limit`, and reads the rest of a row only if its keys beat the last of those.
#include "execute/step.h"

#include <stdlib.h>

typedef struct SortStep {
    Step base;
    const Plan *plan;
    ColumnSet columns; // the outputs and the keys
    IndexList key_columns;
    IndexList key_places; // among `columns`
    Arena *arenas[2];     // the first has the rows that are held
    Arena *batch_arena;
    Column **held;
    size_t held_count;
    bool has_threshold; // row limit - 1 is the last that could be wanted
    uint32_t *order;    // once the input has ended
    size_t given_count;
} SortStep;

static int compare_held(const void *left, const void *right, void *self) {
    const SortStep *step = self;
    uint32_t left_row = *(const uint32_t *)left;
    uint32_t right_row = *(const uint32_t *)right;
    for (size_t i = 0; i < step->plan->order.count; i++) {
        const Column *column = step->held[step->key_places.items[i]];
        int order = compare_by_key(step->plan->order.items[i], column, left_row, column, right_row);
        if (order)
            return order;
    }
    return (left_row > right_row) - (left_row < right_row);
}

static uint32_t *sort_held(SortStep *step) {
    uint32_t *order = arena_allocate(step->arenas[0], step->held_count * sizeof *order);
    for (size_t row = 0; row < step->held_count; row++)
        order[row] = (uint32_t)row;
    qsort_r(order, step->held_count, sizeof *order, compare_held, step);
    if (step->plan->is_partial)
        step->held_count = min_size(step->held_count, step->plan->limit);
    return order;
}

static Column **empty_columns(const SortStep *step, Arena *arena) {
    Column **columns = ARENA_ARRAY(arena, Column *, step->columns.count);
    for (size_t i = 0; i < step->columns.count; i++)
        columns[i] =
            column_create(arena, query_column_type(step->base.query, step->columns.items[i]), 0);
    return columns;
}

static void keep_first_rows(SortStep *step) {
    const uint32_t *order = sort_held(step);
    Arena *old = step->arenas[0];
    Column **kept = empty_columns(step, step->arenas[1]);
    for (size_t i = 0; i < step->columns.count; i++)
        column_append(kept[i], step->held[i], (Selection){order, step->held_count});
    step->held = kept;
    step->has_threshold = step->held_count > 0;
    step->arenas[0] = step->arenas[1];
    step->arenas[1] = old;
    arena_reset(old);
}

static Rows *drop_late_rows(const SortStep *step, Rows *rows, Error *error) {
    Batch keys;
    if (!step_read_batch(&step->base, rows, step->key_columns, &keys, error))
        return NULL;
    uint32_t *kept = arena_allocate(rows->arena, rows->count * sizeof *kept);
    size_t count = 0;
    for (size_t row = 0; row < rows->count; row++) {
        int order = 0;
        for (size_t i = 0; !order && i < keys.column_count; i++)
            order = compare_by_key(step->plan->order.items[i], keys.columns[i], row,
                                   step->held[step->key_places.items[i]], step->plan->limit - 1);
        kept[count] = (uint32_t)row;
        count += order < 0;
    }
    return rows_keep(rows, (Selection){kept, count});
}

static bool add_rows(SortStep *step, Rows *rows, Error *error) {
    if (step->has_threshold)
        rows = drop_late_rows(step, rows, error);
    if (!rows || !rows->count)
        return rows != NULL;
    Batch batch;
    if (!step_read_batch(&step->base, rows, columns_in_order(step->columns), &batch, error))
        return false;
    for (size_t i = 0; i < batch.column_count; i++)
        column_append(step->held[i], batch.columns[i], (Selection){.count = rows->count});
    step->held_count += rows->count;
    if (step->plan->is_partial && step->held_count >= 2 * step->plan->limit + BATCH_ROWS / 8)
        keep_first_rows(step);
    return true;
}

static Rows *give_rows(SortStep *step) {
    Selection chosen = {step->order + step->given_count,
                        min_size(BATCH_ROWS, step->held_count - step->given_count)};
    if (!chosen.count)
        return NULL;
    step->given_count += chosen.count;
    arena_reset(step->batch_arena);
    Rows *rows = rows_create(step->batch_arena, step->base.slots->count, chosen.count);
    for (size_t i = 0; i < step->columns.count; i++)
        rows->columns[step_slot(&step->base, step->columns.items[i])] =
            column_gather(rows->arena, step->held[i], chosen);
    return rows;
}

static bool next_sorted(Step *base, Rows **rows, Error *error) {
    SortStep *step = (SortStep *)base;
    if (!step->order) {
        if (!base->input->next(base->input, rows, error) ||
            (*rows && (*rows)->count && !add_rows(step, *rows, error)))
            return false;
        if (*rows) {
            *rows = rows_keep(*rows, (Selection){0});
            return true;
        }
        step->order = sort_held(step);
    }
    *rows = give_rows(step);
    return true;
}

Step *sort_step(Step base, const void *recipe) {
    const Plan *plan = recipe;
    Arena *arena = base.arena;
    base.next = next_sorted;
    ColumnSet keys = plan_reads(arena, plan);
    SortStep *step = ARENA_MAKE(arena, SortStep, .base = base, .plan = plan,
                                .columns = column_set_union(arena, &plan->outputs, &keys),
                                .arenas = {arena_create_child(arena), arena_create_child(arena)},
                                .batch_arena = arena_create_child(arena));
    FOR_EACH (key, plan->order) {
        LIST_PUSH(arena, step->key_columns, key->column);
        LIST_PUSH(arena, step->key_places, column_set_place(&step->columns, key->column));
    }
    step->held = empty_columns(step, step->arenas[0]);
    return &step->base;
}
