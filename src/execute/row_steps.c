// The steps that take each row by itself: filter, project and generate.
#include "execute/expansion.h"
#include "execute/step.h"

typedef struct RowStep {
    Step base;
    const Plan *plan;
    EvaluatorList evaluators;
} RowStep;

static RowStep row_step(Step base, const Plan *plan, StepNext *next) {
    base.next = next;
    return (RowStep){base, plan, evaluators_create(base.arena, plan->expressions, base.slots)};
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
        const Column *holds = evaluate(step->evaluators.items[i], *rows, error);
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
        const Column *values = evaluate(step->evaluators.items[i], *rows, error);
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
    Expansion expansion;
    const Column *structs;
    // As in Hive, the rows that a function gives as it closes are joined to its last input row.
    Arena *last_row_arena;
    Rows *last_row;
    bool input_has_ended;
} GenerateStep;

// For OUTER, a row with no elements gets one that is NULL.
static void start_generating(GenerateStep *step, Rows *rows, const Column *generated,
                             bool is_outer) {
    ListEntry *lists = arena_allocate(rows->arena, rows->count * sizeof *lists);

    if (is_outer)
        generated = batch_copy(rows->arena, &(Batch){rows->count, 1, &generated}).columns[0];
    Column *structs = generated->children[0];
    ListEntry nothing = {structs->count, is_outer};
    if (is_outer)
        column_set_null(structs, column_extend(structs, 1));
    for (size_t row = 0; row < rows->count; row++)
        lists[row] = column_is_null(generated, row) || !column_list(generated, row).length
                         ? nothing
                         : column_list(generated, row);
    step->structs = structs;
    expansion_start(&step->expansion, rows, lists);
}

static bool keep_last_row(GenerateStep *step, Rows *rows, Error *error) {
    const Step *base = &step->row_step.base;
    IndexList columns = columns_in_order(plan_input(step->row_step.plan)->outputs);
    uint32_t last = (uint32_t)rows->count - 1;
    Batch batch;
    if (!step_read_batch(base, rows_borrow(rows, (Selection){&last, 1}, rows->arena), columns,
                         &batch, error))
        return false;
    arena_reset(step->last_row_arena);
    batch = batch_copy(step->last_row_arena, &batch);
    step->last_row = rows_create(step->last_row_arena, base->slots->count, 1);
    for (size_t i = 0; i < columns.count; i++)
        step->last_row->columns[step_slot(base, columns.items[i])] = batch.columns[i];
    return true;
}

static bool generate_for(GenerateStep *step, Rows *rows, Error *error) {
    const Plan *plan = step->row_step.plan;
    const Column *generated = evaluate(step->row_step.evaluators.items[0], rows, error);
    if (!generated || (plan_has_closing_rows(plan) && !keep_last_row(step, rows, error)))
        return false;
    start_generating(step, rows, generated, plan->is_outer);
    return true;
}

static bool generate_closing_rows(GenerateStep *step, Error *error) {
    Rows *last_row = step->last_row;
    step->last_row = NULL;
    const Column *generated =
        evaluate_closing(step->row_step.evaluators.items[0], last_row->arena, error);
    if (generated)
        start_generating(step, last_row, generated, false);
    return generated != NULL;
}

static bool next_generated(Step *base, Rows **rows, Error *error) {
    GenerateStep *step = (GenerateStep *)base;
    if (!step->expansion.input) {
        *rows = NULL;
        if (!step->input_has_ended && !base->input->next(base->input, rows, error))
            return false;
        step->input_has_ended = !*rows;
        if (*rows ? !(*rows)->count : !step->last_row)
            return true;
        if (*rows ? !generate_for(step, *rows, error) : !generate_closing_rows(step, error))
            return false;
    }
    Selection elements;
    *rows = expansion_next(&step->expansion, &elements);
    const Column *structs = column_gather((*rows)->arena, step->structs, elements);
    const IndexList *defines = &step->row_step.plan->defines;
    for (size_t i = 0; i < defines->count; i++)
        (*rows)->columns[step_slot(base, defines->items[i])] =
            column_field((*rows)->arena, structs, i);
    return true;
}

Step *generate_step(Step base, const void *recipe) {
    return (Step *)ARENA_MAKE(base.arena, GenerateStep,
                              .row_step = row_step(base, recipe, next_generated),
                              .expansion.batch_arena = arena_create_child(base.arena),
                              .last_row_arena = arena_create_child(base.arena));
}
