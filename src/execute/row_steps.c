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
} GenerateStep;

// For OUTER, a row with no elements gets one that is NULL.
static void start_generating(GenerateStep *step, Rows *rows, const Column *generated) {
    ListEntry *lists = arena_allocate(rows->arena, rows->count * sizeof *lists);
    bool is_outer = step->row_step.plan->is_outer;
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

static bool next_generated(Step *base, Rows **rows, Error *error) {
    GenerateStep *step = (GenerateStep *)base;
    if (!step->expansion.input) {
        if (!base->input->next(base->input, rows, error))
            return false;
        if (!*rows || !(*rows)->count)
            return true;
        const Column *generated = evaluate(step->row_step.evaluators.items[0], *rows, error);
        if (!generated)
            return false;
        start_generating(step, *rows, generated);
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
                              .expansion.batch_arena = arena_create_child(base.arena));
}
