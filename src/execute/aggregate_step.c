// GROUP BY in memory. A partial aggregate gives up its groups whenever they fill its share of
// memory; a whole one is only ever given few enough rows.
#include "execute/groups.h"
#include "execute/step.h"

typedef struct RunningCall {
    const Call *call;
    size_t offset; // in a group's states
    EvaluatorList arguments;
    void *scratch;
} RunningCall;

typedef struct AggregateStep {
    Step base;
    const Plan *plan;
    RunningCall *calls;
    size_t stride;      // the bytes of one group's states
    Arena *group_arena; // emptied with the groups
    Arena *batch_arena;
    Groups groups;
    Buffer *states;
    bool input_is_finished;
    bool is_giving;
    size_t given_count;
} AggregateStep;

static void add_states(AggregateStep *step) {
    size_t added = step->groups.count * step->stride - step->states->length;
    memset(buffer_reserve(step->states, added), 0, added);
    step->states->length += added;
}

static void start_groups(AggregateStep *step) {
    arena_reset(step->group_arena);
    FieldList keys = {0};
    FOR_EACH (key, step->plan->keys)
        LIST_PUSH(step->group_arena, keys, step->base.query->columns.items[*key]);
    step->groups = groups_create(step->group_arena, keys, 0);
    // Without keys there is one group, even for no rows.
    step->groups.count = !keys.count;
    step->states->length = 0;
    add_states(step);
    for (size_t i = 0; i < step->plan->calls.count; i++)
        step->calls[i].scratch = NULL;
    step->is_giving = false;
    step->given_count = 0;
}

static Invocation prepare_call(AggregateStep *step, RunningCall *call, const Rows *rows,
                               const uint32_t *numbers, void **states) {
    char *first = step->states->data + call->offset;
    size_t row_count = rows->count;
    size_t stride = step->stride;
    if (step->plan->keys.count) {
        for (size_t row = 0; row < row_count; row++)
            states[row] = first + numbers[row] * stride;
    } else {
        for (size_t row = 0; row < row_count; row++)
            states[row] = first;
    }
    return (Invocation){.call = call->call,
                        .row_count = rows->count,
                        .arena = rows->arena,
                        .scratch = &call->scratch,
                        .scratch_arena = step->group_arena};
}

static bool add_rows(AggregateStep *step, Rows *rows, Error *error) {
    uint32_t numbers[BATCH_ROWS];
    void *states[BATCH_ROWS];
    Batch keys;
    if (!step_read_batch(&step->base, rows, step->plan->keys, &keys, error))
        return false;
    if (keys.column_count)
        groups_assign(&step->groups, &keys, numbers);
    else
        memset(numbers, 0, rows->count * sizeof *numbers);
    add_states(step);
    for (RunningCall *call = step->calls; call < step->calls + step->plan->calls.count; call++) {
        Batch arguments;
        if (!evaluate_all(call->arguments, rows, &arguments, error))
            return false;
        Invocation invocation = prepare_call(step, call, rows, numbers, states);
        invocation.arguments = arguments.columns;
        if (!call->call->aggregate->update(&invocation, states, error))
            return false;
    }
    return true;
}

static bool give_groups(AggregateStep *step, Rows **result, Error *error) {
    const Plan *plan = step->plan;
    arena_reset(step->batch_arena);
    Rows *rows = rows_create(step->batch_arena, step->base.slots->count,
                             min_size(BATCH_ROWS, step->groups.count - step->given_count));
    uint32_t numbers[BATCH_ROWS];
    void *states[BATCH_ROWS];
    for (size_t row = 0; row < rows->count; row++)
        numbers[row] = (uint32_t)step->given_count++;
    for (size_t i = 0; i < plan->keys.count; i++)
        rows->columns[step_slot(&step->base, plan->keys.items[i])] =
            column_gather(rows->arena, step->groups.keys[i], (Selection){numbers, rows->count});
    for (size_t i = 0; i < plan->calls.count; i++) {
        Invocation invocation = prepare_call(step, &step->calls[i], rows, numbers, states);
        Column *values = column_create(rows->arena, invocation.call->result_type, rows->count);
        if (!invocation.call->aggregate->finish(&invocation, states, values, error))
            return false;
        rows->columns[step_slot(&step->base, plan->defines.items[i])] = values;
    }
    *result = rows;
    return true;
}

static bool next_groups(Step *base, Rows **rows, Error *error) {
    AggregateStep *step = (AggregateStep *)base;
    if (step->is_giving && step->given_count == step->groups.count && !step->input_is_finished)
        start_groups(step);
    if (!step->is_giving) {
        if (!base->input->next(base->input, rows, error) ||
            (*rows && (*rows)->count && !add_rows(step, *rows, error)))
            return false;
        step->input_is_finished = !*rows;
        bool is_full =
            step->plan->is_partial &&
            arena_size(step->group_arena) + step->states->length > step_memory_bytes(base);
        step->is_giving = step->input_is_finished || is_full;
        if (!step->input_is_finished) {
            *rows = rows_keep(*rows, (Selection){0});
            return true;
        }
    }
    *rows = NULL;
    return step->given_count == step->groups.count || give_groups(step, rows, error);
}

Step *aggregate_step(Step base, const void *recipe) {
    const Plan *plan = recipe;
    Arena *arena = base.arena;
    base.next = next_groups;
    AggregateStep *step =
        ARENA_MAKE(arena, AggregateStep, .base = base, .plan = plan,
                   .calls = ARENA_ARRAY(arena, RunningCall, plan->calls.count),
                   .group_arena = arena_create_child(arena),
                   .batch_arena = arena_create_child(arena), .states = buffer_create(arena));
    for (size_t i = 0; i < plan->calls.count; i++) {
        const Expression *call = plan->calls.items[i].expression;
        step->calls[i] =
            (RunningCall){.call = call->call,
                          .offset = step->stride,
                          .arguments = evaluators_create(arena, call->operands, base.slots)};
        step->stride += aggregate_state_stride(call->call->aggregate);
    }
    start_groups(step);
    return &step->base;
}
