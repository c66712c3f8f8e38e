// GROUP BY in memory. A partial aggregate gives up its groups whenever they fill its share of
// memory; a whole one is only ever given few enough rows.
#include "execute/groups.h"
#include "execute/step.h"

enum {
    FIRST_TRIAL_GROUPS = 1 << 16,
    // The trial lengthens by this part each time, in case the keys come round again.
    TRIAL_GROWTH = 16,
    // If only one row in this many finds a group, there are more keys than memory would hold.
    RARE_MATCH = 32
};

typedef struct RunningCall {
    const Call *call;
    size_t offset; // in a group's states
    EvaluatorList arguments;
    void *scratch;
} RunningCall;

// The groups by some of the keys.
typedef struct Level {
    size_t mask; // of the keys that it leaves out, as in Plan.grouping_sets
    Groups groups;
    Buffer *states;
} Level;

typedef struct AggregateStep {
    Step base;
    const Plan *plan;
    RunningCall *calls;
    size_t stride;      // the bytes of one group's states
    Arena *group_arena; // emptied with the groups
    Arena *batch_arena;
    Level finest;  // by all the keys
    Level *levels; // that are being given: the finest, or one for each grouping set
    size_t level_count;
    size_t row_count; // that the groups have taken
    size_t trial_groups;
    bool input_is_finished;
    size_t given_count; // of the first level's groups
} AggregateStep;

static bool level_has_key(const AggregateStep *step, const Level *level, size_t key) {
    return !level->mask || !(level->mask >> (step->plan->keys.count - 1 - key) & 1);
}

static void add_states(const AggregateStep *step, const Level *level) {
    size_t added = level->groups.count * step->stride - level->states->length;
    memset(buffer_reserve(level->states, added), 0, added);
    level->states->length += added;
}

static void start_level(const AggregateStep *step, Level *level, size_t expected_count) {
    FieldList keys = {0};
    for (size_t i = 0; i < step->plan->keys.count; i++) {
        if (level_has_key(step, level, i))
            LIST_PUSH(step->group_arena, keys,
                      step->base.query->columns.items[step->plan->keys.items[i]]);
    }
    level->groups = groups_create(step->group_arena, keys, expected_count);
    // Without keys there is one group, even for no rows.
    level->groups.count = !keys.count;
    level->states->length = 0;
    buffer_reserve(level->states, expected_count * step->stride);
    add_states(step, level);
}

static void start_groups(AggregateStep *step) {
    arena_reset(step->group_arena);
    // What partial aggregates give has few rows for each group.
    bool merges = !step->plan->is_partial && plan_input(step->plan)->kind == PLAN_EXCHANGE;
    start_level(step, &step->finest, merges ? step->base.source_rows : 0);
    step->row_count = 0;
    for (size_t i = 0; i < step->plan->calls.count; i++)
        step->calls[i].scratch = NULL;
    step->levels = NULL;
}

static void assign_groups(const AggregateStep *step, Level *level, const Batch *keys,
                          uint32_t *numbers) {
    if (keys->column_count)
        groups_assign(&level->groups, keys, numbers);
    else
        memset(numbers, 0, keys->row_count * sizeof *numbers);
    add_states(step, level);
}

static void find_states(const AggregateStep *step, const Level *level, const RunningCall *call,
                        Selection groups, void **states) {
    char *first = level->states->data + call->offset;
    for (size_t row = 0, stride = step->stride; row < groups.count; row++)
        states[row] = first + groups.indexes[row] * stride;
}

static Invocation invocation_of(const AggregateStep *step, RunningCall *call, size_t row_count,
                                Arena *arena) {
    return (Invocation){.call = call->call,
                        .row_count = row_count,
                        .arena = arena,
                        .scratch = &call->scratch,
                        .scratch_arena = step->group_arena};
}

static bool add_rows(AggregateStep *step, Rows *rows, Error *error) {
    uint32_t numbers[BATCH_ROWS];
    void *states[BATCH_ROWS];
    Batch keys;
    if (!step_read_batch(&step->base, rows, step->plan->keys, &keys, error))
        return false;
    assign_groups(step, &step->finest, &keys, numbers);
    step->row_count += rows->count;
    for (RunningCall *call = step->calls; call < step->calls + step->plan->calls.count; call++) {
        Batch arguments;
        if (!evaluate_all(call->arguments, rows, &arguments, error))
            return false;
        find_states(step, &step->finest, call, (Selection){numbers, rows->count}, states);
        Invocation invocation = invocation_of(step, call, rows->count, rows->arena);
        invocation.arguments = arguments.columns;
        if (!call->call->aggregate->update(&invocation, states, error))
            return false;
    }
    return true;
}

// As many of the level's groups as a batch holds, from `first` on. It empties the batch's arena.
static Selection select_groups(const AggregateStep *step, const Level *level, size_t first) {
    arena_reset(step->batch_arena);
    size_t count = min_size(BATCH_ROWS, level->groups.count - first);
    uint32_t *numbers = arena_allocate(step->batch_arena, count * sizeof *numbers);
    for (size_t row = 0; row < count; row++)
        numbers[row] = (uint32_t)(first + row);
    return (Selection){numbers, count};
}

static const Column *read_key(const AggregateStep *step, const Level *level, size_t key,
                              Selection groups) {
    if (!level_has_key(step, level, key))
        return column_of_nulls(step->batch_arena, step->finest.groups.keys[key]->type,
                               groups.count);
    size_t place = 0;
    for (size_t i = 0; i < key; i++)
        place += level_has_key(step, level, i);
    return column_gather(step->batch_arena, level->groups.keys[place], groups);
}

static void merge_groups(AggregateStep *step, const Level *finer, Selection groups, Level *level) {
    uint32_t numbers[BATCH_ROWS];
    void *sources[BATCH_ROWS];
    void *targets[BATCH_ROWS];
    const Column *columns[MAX_GROUPING_KEYS];
    Batch keys = {groups.count, 0, columns};
    for (size_t i = 0; i < step->plan->keys.count; i++) {
        if (level_has_key(step, level, i))
            columns[keys.column_count++] = read_key(step, finer, i, groups);
    }
    assign_groups(step, level, &keys, numbers);
    for (RunningCall *call = step->calls; call < step->calls + step->plan->calls.count; call++) {
        find_states(step, finer, call, groups, sources);
        find_states(step, level, call, (Selection){numbers, groups.count}, targets);
        Invocation invocation = invocation_of(step, call, groups.count, step->batch_arena);
        call->call->aggregate->combine(&invocation, sources, targets);
    }
}

// A grouping set is made from the fewest groups at hand that have all its keys.
static Level make_level(AggregateStep *step, size_t mask) {
    if (!mask)
        return step->finest;
    const Level *finer = &step->finest;
    for (const Level *other = step->levels; other < step->levels + step->level_count; other++) {
        if (!(other->mask & ~mask) && other->groups.count < finer->groups.count)
            finer = other;
    }
    Level level = {.mask = mask, .states = buffer_create(step->group_arena)};
    start_level(step, &level, 0);
    for (size_t first = 0; first < finer->groups.count; first += BATCH_ROWS)
        merge_groups(step, finer, select_groups(step, finer, first), &level);
    return level;
}

static void start_giving(AggregateStep *step) {
    IndexList masks = step->plan->grouping_sets;
    step->levels = masks.count ? ARENA_ARRAY(step->group_arena, Level, masks.count) : &step->finest;
    step->level_count = !masks.count;
    FOR_EACH (mask, masks) {
        Level level = make_level(step, *mask);
        step->levels[step->level_count++] = level;
    }
}

static bool has_groups_to_give(AggregateStep *step) {
    while (step->level_count && step->given_count == step->levels->groups.count) {
        step->levels++;
        step->level_count--;
        step->given_count = 0;
    }
    return step->level_count > 0;
}

static bool give_groups(AggregateStep *step, Rows **result, Error *error) {
    const Plan *plan = step->plan;
    const Level *level = step->levels;
    Selection groups = select_groups(step, level, step->given_count);
    Rows *rows = *result = rows_create(step->batch_arena, step->base.slots->count, groups.count);
    void *states[BATCH_ROWS];
    step->given_count += groups.count;
    for (size_t i = 0; i < plan->keys.count; i++)
        rows->columns[step_slot(&step->base, plan->keys.items[i])] =
            read_key(step, level, i, groups);
    for (size_t i = 0; i < plan->defines.count; i++) {
        Column *values = column_create(
            rows->arena, query_column_type(step->base.query, plan->defines.items[i]), rows->count);
        rows->columns[step_slot(&step->base, plan->defines.items[i])] = values;
        if (i == plan->calls.count) {
            for (size_t row = 0; row < rows->count; row++)
                column_set_integer(values, row, level->mask);
            break;
        }
        find_states(step, level, &step->calls[i], groups, states);
        Invocation invocation = invocation_of(step, &step->calls[i], rows->count, rows->arena);
        if (!invocation.call->aggregate->finish(&invocation, states, values, error))
            return false;
    }
    return true;
}

// Groups that hardly lessen the rows are given up while they still fit the processor's cache.
static bool is_full(AggregateStep *step) {
    size_t count = step->finest.groups.count;
    if (count < step->trial_groups || step->row_count - count > count / RARE_MATCH)
        return arena_size(step->group_arena) + step->finest.states->length >
               step_memory_bytes(&step->base);
    step->trial_groups += step->trial_groups / TRIAL_GROWTH;
    return true;
}

static bool next_groups(Step *base, Rows **rows, Error *error) {
    AggregateStep *step = (AggregateStep *)base;
    if (step->levels && !has_groups_to_give(step) && !step->input_is_finished)
        start_groups(step);
    if (!step->levels) {
        if (!base->input->next(base->input, rows, error) ||
            (*rows && (*rows)->count && !add_rows(step, *rows, error)))
            return false;
        step->input_is_finished = !*rows;
        if (step->input_is_finished || (step->plan->is_partial && is_full(step)))
            start_giving(step);
        if (!step->input_is_finished) {
            *rows = rows_keep(*rows, (Selection){0});
            return true;
        }
    }
    *rows = NULL;
    return !has_groups_to_give(step) || give_groups(step, rows, error);
}

Step *aggregate_step(Step base, const void *recipe) {
    const Plan *plan = recipe;
    Arena *arena = base.arena;
    base.next = next_groups;
    AggregateStep *step = ARENA_MAKE(
        arena, AggregateStep, .base = base, .plan = plan,
        .calls = ARENA_ARRAY(arena, RunningCall, plan->calls.count),
        .group_arena = arena_create_child(arena), .batch_arena = arena_create_child(arena),
        .finest.states = buffer_create(arena), .trial_groups = FIRST_TRIAL_GROUPS);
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
