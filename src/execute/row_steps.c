// The steps that take each row by itself: filter, project and generate.
#include "execute/step.h"

typedef struct RowStep {
    Step base;
    const Plan *plan;
    Evaluator **evaluators;
} RowStep;

static RowStep row_step(Step base, const Plan *plan, StepNext *next) {
    base.next = next;
    RowStep step = {base, plan, ARENA_ARRAY(base.arena, Evaluator *, plan->expressions.count)};
    for (size_t i = 0; i < plan->expressions.count; i++)
        step.evaluators[i] = evaluator_create(base.arena, plan->expressions.items[i], base.slots);
    return step;
}

bool step_read_batch(const Step *step, Rows *rows, IndexList columns, Batch *batch, Error *error) {
    *batch = (Batch){rows->count, columns.count,
                     ARENA_ARRAY(rows->arena, const Column *, columns.count)};
    for (size_t i = 0; i < columns.count; i++) {
        batch->columns[i] = rows_column(rows, step_slot(step, columns.items[i]), error);
        if (!batch->columns[i])
            return false;
    }
    return true;
}

static bool next_filtered(Step *base, Rows **rows, Error *error) {
    const RowStep *step = (RowStep *)base;
    if (!base->input->next(base->input, rows, error))
        return false;
    for (size_t i = 0; *rows && (*rows)->count && i < step->plan->expressions.count; i++) {
        const Column *holds = evaluate(step->evaluators[i], *rows, error);
        if (!holds)
            return false;
        *rows = rows_keep(*rows, selection_of_true((*rows)->arena, holds, (*rows)->count));
    }
    return true;
}

Step *filter_step(Step base, const void *recipe) {
    RowStep step = row_step(base, recipe, next_filtered);
    return arena_copy(base.arena, &step, sizeof step);
}

static bool next_projected(Step *base, Rows **rows, Error *error) {
    const RowStep *step = (RowStep *)base;
    if (!base->input->next(base->input, rows, error))
        return false;
    for (size_t i = 0; *rows && (*rows)->count && i < step->plan->expressions.count; i++) {
        const Column *values = evaluate(step->evaluators[i], *rows, error);
        if (!values)
            return false;
        (*rows)->columns[step_slot(base, step->plan->defines.items[i])] = values;
    }
    return true;
}

Step *project_step(Step base, const void *recipe) {
    RowStep step = row_step(base, recipe, next_projected);
    return arena_copy(base.arena, &step, sizeof step);
}

typedef struct GenerateStep {
    RowStep row_step;
    Arena *batch_arena;
    Rows *input; // being expanded, or NULL
    const Column *lists;
    size_t row;
    size_t element; // the next of that row's
    uint32_t input_rows[BATCH_ROWS];
} GenerateStep;

static const Column *load_repeated(void *owner, size_t slot, Selection rows, Arena *arena,
                                   Error *error) {
    GenerateStep *step = owner;
    const Column *column = rows_column(step->input, slot, error);
    uint32_t *indexes = arena_allocate(arena, rows.count * sizeof *indexes);
    for (size_t i = 0; i < rows.count; i++)
        indexes[i] = step->input_rows[selection_row(rows, i)];
    return column ? column_gather(arena, column, (Selection){indexes, rows.count}) : NULL;
}

// Chooses the next batch's input rows and elements. A row that OUTER keeps gets UINT32_MAX.
static size_t choose_elements(GenerateStep *step, uint32_t *elements, bool *has_padding) {
    size_t count = 0;
    while (count < BATCH_ROWS && step->row < step->input->count) {
        ListEntry list = column_is_null(step->lists, step->row)
                             ? (ListEntry){0}
                             : column_list(step->lists, step->row);
        size_t length = max_size(list.length, step->row_step.plan->is_outer);
        for (; step->element < length && count < BATCH_ROWS; step->element++) {
            step->input_rows[count] = (uint32_t)step->row;
            elements[count++] = list.length ? (uint32_t)(list.offset + step->element) : UINT32_MAX;
        }
        *has_padding |= length != list.length;
        if (step->element < length)
            break;
        step->row++;
        step->element = 0;
    }
    return count;
}

static const Column *gather_padded(Arena *arena, const Column *structs, Selection elements) {
    Column *column = column_create(arena, structs->type, elements.count);
    for (size_t row = 0; row < elements.count; row++) {
        if (elements.indexes[row] == UINT32_MAX)
            column_set_null(column, row);
        else
            column_set_from(column, row, structs, elements.indexes[row]);
    }
    return column;
}

static Rows *expand(GenerateStep *step) {
    const Step *base = &step->row_step.base;
    Arena *arena = step->batch_arena;
    arena_reset(arena);
    uint32_t *elements = arena_allocate(arena, BATCH_ROWS * sizeof *elements);
    bool has_padding = false;
    Selection chosen = {elements, choose_elements(step, elements, &has_padding)};
    const Column *structs =
        (has_padding ? gather_padded : column_gather)(arena, step->lists->children[0], chosen);
    Rows *rows = rows_create(arena, base->slots->count, chosen.count);
    rows->load = load_repeated;
    rows->owner = step;
    const IndexList *defines = &step->row_step.plan->defines;
    for (size_t i = 0; i < defines->count; i++)
        rows->columns[step_slot(base, defines->items[i])] = column_field(arena, structs, i);
    return rows;
}

static bool next_generated(Step *base, Rows **rows, Error *error) {
    GenerateStep *step = (GenerateStep *)base;
    if (!step->input || step->row == step->input->count) {
        step->input = NULL;
        if (!base->input->next(base->input, rows, error))
            return false;
        if (!*rows || !(*rows)->count)
            return true;
        step->lists = evaluate(step->row_step.evaluators[0], *rows, error);
        if (!step->lists)
            return false;
        step->input = *rows;
        step->row = 0;
    }
    *rows = expand(step);
    return true;
}

Step *generate_step(Step base, const void *recipe) {
    return (Step *)ARENA_MAKE(base.arena, GenerateStep,
                              .row_step = row_step(base, recipe, next_generated),
                              .batch_arena = arena_create_child(base.arena));
}
