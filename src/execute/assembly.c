// Puts a stream together: the nodes at the top become its stages, and the rest its source.
#include "execute/cursor.h"
#include "execute/executor.h"
#include "execute/key_parts.h"

// Fewer rows are grouped sooner than more threads start.
enum {
    FEWEST_SHARED_ROWS = 16 * BATCH_ROWS
};

static Stream *assemble_filtered(Executor *executor, const Plan *plan, IndexList outputs,
                                 KeyFilterList filters);

// LIMIT and UNION ALL: the rows of some streams, one after another.
typedef struct Sequence {
    LIST(Stream *) streams;
    size_t next_stream;
    Arena *cursor_arena;
    Cursor *cursor;
    size_t rows_to_skip;
    size_t rows_to_give;
} Sequence;

static void cut_batch(Sequence *sequence, Arena *arena, Batch *batch) {
    size_t skipped = min_size(sequence->rows_to_skip, batch->row_count);
    size_t count = min_size(sequence->rows_to_give, batch->row_count - skipped);
    sequence->rows_to_skip -= skipped;
    sequence->rows_to_give -= count;
    if (count == batch->row_count)
        return;
    uint32_t *indexes = arena_allocate(arena, count * sizeof *indexes);
    for (size_t i = 0; i < count; i++)
        indexes[i] = (uint32_t)(skipped + i);
    const Column **columns = ARENA_ARRAY(arena, const Column *, batch->column_count);
    for (size_t i = 0; i < batch->column_count; i++)
        columns[i] = column_gather(arena, batch->columns[i], (Selection){indexes, count});
    *batch = (Batch){count, batch->column_count, columns};
}

static bool next_in_sequence(void *owner, Arena *arena, Batch *batch, Error *error) {
    Sequence *sequence = owner;
    *batch = (Batch){0};
    while (!batch->row_count && sequence->rows_to_give &&
           sequence->next_stream < sequence->streams.count) {
        if (!sequence->cursor)
            sequence->cursor =
                cursor_create(sequence->cursor_arena,
                              sequence->streams.items[sequence->next_stream], ROWS_AS_COLUMNS);
        if (!cursor_next(sequence->cursor, batch, error))
            return false;
        if (batch->row_count) {
            cut_batch(sequence, arena, batch);
            continue;
        }
        arena_reset(sequence->cursor_arena);
        sequence->cursor = NULL;
        sequence->next_stream++;
    }
    // Stops the workers of a stream that LIMIT has cut short.
    if (!batch->row_count)
        arena_reset(sequence->cursor_arena);
    return true;
}

static KeyFilterList filters_for_branch(Arena *arena, const Plan *plan, size_t branch,
                                        KeyFilterList filters) {
    KeyFilterList renamed = {0};
    FOR_EACH (filter, filters) {
        KeyFilter *copy = arena_copy(arena, *filter, sizeof *copy);
        size_t place = 0;
        while (plan->defines.items[place] != copy->column)
            place++;
        copy->column = plan->input_columns.items[branch].items[place];
        LIST_PUSH(arena, renamed, copy);
    }
    return renamed;
}

// Only a union is given filters.
static Source *sequence_source(Executor *executor, const Plan *plan, KeyFilterList filters) {
    Arena *arena = executor->arena;
    bool is_limit = plan->kind == PLAN_LIMIT;
    IndexList columns = is_limit ? columns_in_order(plan->outputs) : plan->defines;
    Sequence *sequence = ARENA_MAKE(arena, Sequence, .rows_to_skip = plan->offset,
                                    .rows_to_give = is_limit ? plan->limit : SIZE_MAX);
    for (size_t i = 0; i < plan->inputs.count; i++)
        LIST_PUSH(arena, sequence->streams,
                  assemble_filtered(executor, plan->inputs.items[i],
                                    is_limit ? columns : plan->input_columns.items[i],
                                    filters_for_branch(arena, plan, i, filters)));
    // Made after the streams, so that it is released before them.
    sequence->cursor_arena = arena_create_child(arena);
    return source_of_supplier(arena, columns,
                              (Supplier){.owner = sequence, .next = next_in_sequence}, 1);
}

static bool is_input(void *executor, const Plan *plan) {
    const Node *node = executor_node(executor, plan);
    return node->runs_here || node_is_paused(node);
}

static EngineInput open_input(void *owner, const Plan *plan) {
    Executor *executor = owner;
    Node *node = executor_node(executor, plan);
    uint64_t estimated_rows = estimate_rows(executor, plan);
    Gathering gathering = node->gathering;
    // A paused stream can go on only once, and a subquery may be written out twice.
    if (!gathering.is_complete)
        node->gathering = (Gathering){0};
    if (gathering.is_complete || !gathering.stream)
        gathering =
            (Gathering){.stream = assemble_stream(executor, plan, columns_in_order(plan->outputs))};
    return gathering_input(executor->arena, gathering, estimated_rows);
}

typedef struct EngineRows {
    Engine *engine;
    EngineRun *run;
    Error error; // why there is no run
} EngineRows;

static bool next_from_engine(void *owner, Arena *arena, Batch *batch, Error *error) {
    const EngineRows *rows = owner;
    if (!rows->run)
        *error = rows->error;
    return rows->run && engine_next(rows->run, arena, batch, error);
}

static void interrupt_engine(void *owner) {
    engine_interrupt(((EngineRows *)owner)->engine);
}

static void destroy_engine(void *engine) {
    engine_destroy(engine);
}

// An engine has one run at a time, so each further one is made for the statement.
static Engine *take_engine(Executor *executor, const Context **context) {
    Arena *arena = executor->arena;
    if (!executor->engine_count++)
        return executor->engine;
    Context *own = arena_copy(arena, *context, sizeof *own);
    own->scratch_folder =
        arena_format(arena, "%s/engine-%zu", own->scratch_folder, executor->engine_count);
    own->memory_limit_bytes /= 2;
    *context = own;
    Engine *engine = engine_create();
    arena_on_release(arena, destroy_engine, engine);
    return engine;
}

static Source *engine_source(Executor *executor, const Plan *plan) {
    EngineQuery query = {executor->context, executor->query, plan, executor, is_input, open_input};
    EngineRows *rows =
        ARENA_MAKE(executor->arena, EngineRows, .engine = take_engine(executor, &query.context));
    rows->run = engine_run(rows->engine, &query, executor->arena, &rows->error);
    return source_of_supplier(executor->arena, columns_in_order(plan->outputs),
                              (Supplier){rows, next_from_engine, interrupt_engine}, SIZE_MAX);
}

static Source *source_of(Executor *executor, const Node *node, KeyFilterList filters) {
    const Plan *plan = node->plan;
    if (node->gathering.is_complete)
        return source_of_batches(executor->arena, columns_in_order(plan->outputs),
                                 node->gathering.batches);
    if (!node->runs_here)
        return engine_source(executor, plan);
    if (plan->kind == PLAN_VALUES)
        return source_of_batches(executor->arena, plan->defines, plan->batches);
    return plan->scan ? source_of_scan(executor->arena, plan)
                      : sequence_source(executor, plan, filters);
}

static bool is_stage(const Node *node) {
    PlanKind kind = node->plan->kind;
    // A filter over the engine's rows is better inside it, where it can spare the engine work.
    if (!node->runs_here)
        return node->is_streaming && kind != PLAN_FILTER;
    return !node->gathering.is_complete && node->plan->inputs.count && kind != PLAN_LIMIT &&
           kind != PLAN_UNION;
}

// Whether the node is a whole aggregate whose threads each take the rows of some keys.
static bool groups_in_parts(const Executor *executor, const Node *node) {
    const Plan *plan = node->plan;
    if (plan->kind != PLAN_AGGREGATE || plan->is_partial || !plan->keys.count ||
        plan->grouping_sets.count || executor->context->thread_count == 1 ||
        plan_takes_rows_in_turn(plan))
        return false;
    const Gathering *input = &executor_node(executor, plan_input(plan))->gathering;
    return input->is_complete && input->row_count >= FEWEST_SHARED_ROWS;
}

static bool needs_all_rows(const Executor *executor, const Node *node) {
    return node->is_streaming ? plan_takes_rows_in_turn(node->plan)
                              : !groups_in_parts(executor, node);
}

static void add_own_stages(const Executor *executor, const Node *node, StageList *stages) {
    static StepMaker *const makers[PLAN_KIND_COUNT] = {
        [PLAN_FILTER] = filter_step,     [PLAN_PROJECT] = project_step,
        [PLAN_GENERATE] = generate_step, [PLAN_AGGREGATE] = aggregate_step,
        [PLAN_SORT] = sort_step,         [PLAN_SCRIPT] = script_step,
    };
    Arena *arena = executor->arena;
    const Plan *plan = node->plan;
    if (makers[plan->kind])
        LIST_PUSH(arena, *stages,
                  {makers[plan->kind], plan, plan->defines, needs_all_rows(executor, node)});
    if (!node->join)
        return;
    LIST_PUSH(arena, *stages,
              {.make = hash_join_step, .recipe = node->join, .defines = node->join->columns});
    LIST_PUSH(arena, *stages,
              {.make = filter_step,
               .recipe = ARENA_MAKE(arena, Plan, .kind = PLAN_FILTER,
                                    .expressions = node->join->keys.rest)});
}

// A key filter goes as far down as its column does, so that it comes before the other columns are
// decoded, but after a scan's conditions.
static bool goes_below(const Node *node, const Plan *input, const KeyFilter *filter) {
    const Plan *plan = node->plan;
    if (!input)
        return plan->kind == PLAN_UNION && node->runs_here && !node->gathering.is_complete;
    return (plan->kind == PLAN_PROJECT || plan->kind == PLAN_GENERATE) &&
           !plan_takes_rows_in_turn(plan) && column_set_has(&input->outputs, filter->column);
}

// Adds the stages from the source up to `node`.
static Source *add_stages(Executor *executor, const Node *node, KeyFilterList from_above,
                          StageList *stages) {
    Arena *arena = executor->arena;
    const Plan *plan = node->plan;
    const Plan *input =
        is_stage(node) ? plan->inputs.items[node->join && !node->join->held_side] : NULL;
    KeyFilterList parts[2] = {{0}}; // for here, and for below
    for (size_t i = 0;
         i < from_above.count + (node->gathering.is_complete ? 0 : node->key_filters.count); i++) {
        const KeyFilter *filter = i < from_above.count
                                      ? from_above.items[i]
                                      : node->key_filters.items[i - from_above.count];
        bool is_for_below = goes_below(node, input, filter);
        LIST_PUSH(arena, parts[is_for_below], filter);
    }
    Source *source;
    if (!input)
        source = source_of(executor, node, parts[1]);
    else if (groups_in_parts(executor, node))
        source = source_of_key_parts(arena, &input->outputs,
                                     executor_node(executor, input)->gathering.batches, plan->keys,
                                     executor->context->thread_count);
    else
        source = add_stages(executor, executor_node(executor, input), parts[1], stages);
    if (input)
        add_own_stages(executor, node, stages);
    FOR_EACH (filter, parts[0])
        LIST_PUSH(arena, *stages, {.make = key_filter_step, .recipe = *filter});
    return source;
}

static Stream *assemble_filtered(Executor *executor, const Plan *plan, IndexList outputs,
                                 KeyFilterList filters) {
    StageList stages = {0};
    Source *source = add_stages(executor, executor_node(executor, plan), filters, &stages);
    return stream_create(executor->arena, executor->context, executor->query, source, stages,
                         outputs);
}

Stream *assemble_stream(Executor *executor, const Plan *plan, IndexList outputs) {
    return assemble_filtered(executor, plan, outputs, (KeyFilterList){0});
}
