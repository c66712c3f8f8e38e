#include "execute/hash_join.h"

#include "execute/expansion.h"
#include "execute/key_span.h"

// An array of groups may have this many places, or this many for each row.
enum {
    SMALL_KEY_SPAN = 1 << 18,
    MOST_PLACES_PER_ROW = 8
};

static bool reads_only(Arena *arena, const Expression *value, const Plan *side) {
    ColumnSet columns = expression_columns(arena, value);
    return columns.count && column_set_has_all(&side->outputs, &columns);
}

JoinKeys join_keys(Arena *arena, const Plan *join) {
    JoinKeys keys = {0};
    FOR_EACH (condition, join->expressions) {
        const Expression *const *operands = (*condition)->operands.items;
        bool is_equality = expression_is_call(*condition, "=") && !(*condition)->is_volatile;
        size_t left = is_equality && reads_only(arena, operands[1], plan_input(join));
        if (is_equality && reads_only(arena, operands[left], plan_input(join)) &&
            reads_only(arena, operands[!left], join->inputs.items[1])) {
            LIST_PUSH(arena, keys.sides[0], operands[left]);
            LIST_PUSH(arena, keys.sides[1], operands[!left]);
        } else {
            LIST_PUSH(arena, keys.rest, *condition);
        }
    }
    return keys;
}

static bool keeps_unmatched(const HashJoin *join) {
    return join->plan->join == JOIN_LEFT || join->plan->join == JOIN_RIGHT;
}

static bool only_filters(const HashJoin *join) {
    return join->plan->join == JOIN_SEMI || join->plan->join == JOIN_ANTI;
}

static bool number_rows(HashJoin *join, Arena *arena, BatchList batches, Arena *scratch,
                        uint32_t *numbers, Error *error) {
    FieldList fields = {0};
    FOR_EACH (key, join->keys.sides[join->held_side])
        LIST_PUSH(arena, fields, {.type = (*key)->type});
    join->groups = groups_create(arena, fields, join->row_count);
    const ColumnSet *slots = &join->plan->inputs.items[join->held_side]->outputs;
    EvaluatorList evaluators = evaluators_create(scratch, join->keys.sides[join->held_side], slots);
    Arena *batch_arena = arena_create_child(scratch);
    FOR_EACH (batch, batches) {
        arena_reset(batch_arena);
        Rows *rows = rows_create(batch_arena, slots->count, batch->row_count);
        rows->columns = batch->columns;
        Batch keys;
        if (!evaluate_all(evaluators, rows, &keys, error))
            return false;
        groups_assign(&join->groups, &keys, numbers);
        numbers += batch->row_count;
    }
    return true;
}

// A counting sort. It turns each row's group number into the row's place.
static void place_by_group(HashJoin *join, Arena *arena, uint32_t *numbers) {
    uint32_t *ends = ARENA_ARRAY(arena, uint32_t, join->groups.count + 2);
    for (size_t row = 0; row < join->row_count; row++)
        ends[numbers[row] + 2]++;
    for (size_t group = 0; group < join->groups.count; group++)
        ends[group + 2] += ends[group + 1];
    for (size_t row = 0; row < join->row_count; row++)
        numbers[row] = ends[numbers[row] + 1]++;
    join->starts = ends;
}

static void hold_columns(HashJoin *join, Arena *arena, const Query *query, BatchList batches,
                         const uint32_t *places) {
    const ColumnSet *given = &join->plan->inputs.items[join->held_side]->outputs;
    ColumnSet wanted =
        expression_columns(arena, expression_chain(arena, EXPRESSION_AND, join->keys.rest));
    wanted = column_set_union(arena, &wanted, &join->plan->outputs);
    join->columns = columns_in_order(column_set_intersection(arena, &wanted, given));
    join->values = ARENA_ARRAY(arena, Column *, join->columns.count);
    for (size_t i = 0; i < join->columns.count; i++) {
        Column *column = column_create(arena, query_column_type(query, join->columns.items[i]),
                                       join->row_count + keeps_unmatched(join));
        const uint32_t *next = places;
        FOR_EACH (batch, batches) {
            column_scatter_shared(column, (Selection){next, batch->row_count},
                                  batch->columns[column_set_place(given, join->columns.items[i])]);
            next += batch->row_count;
        }
        if (keeps_unmatched(join))
            column_set_null(column, join->row_count);
        join->values[i] = column;
    }
}

// Does the work of number_rows without hashing, if the key allows.
static bool number_by_array(HashJoin *join, Arena *arena, BatchList batches, uint32_t *numbers) {
    ExpressionList keys = join->keys.sides[join->held_side];
    if (keys.count != 1 || keys.items[0]->kind != EXPRESSION_COLUMN)
        return false;
    size_t place = column_set_place(&join->plan->inputs.items[join->held_side]->outputs,
                                    keys.items[0]->column);
    KeySpan span = KEY_SPAN_EMPTY;
    FOR_EACH (batch, batches)
        key_span_add(&span, batch->columns[place], batch->row_count);
    size_t most_size = max_size(SMALL_KEY_SPAN, MOST_PLACES_PER_ROW * join->row_count);
    uint64_t size = key_span_size(span, (uint32_t)min_size(most_size, INT32_MAX));
    if (!size)
        return false;
    uint32_t *groups = arena_allocate(arena, (size + 1) * sizeof *groups);
    memset(groups, 0xFF, (size + 1) * sizeof *groups);
    FOR_EACH (batch, batches) {
        key_offsets(batch->columns[place], batch->row_count, span.least, size, numbers);
        for (const uint32_t *end = numbers + batch->row_count; numbers < end; numbers++) {
            if (groups[*numbers] == NO_GROUP)
                groups[*numbers] = (uint32_t)join->groups.count++;
            *numbers = groups[*numbers];
        }
    }
    groups[size] = NO_GROUP;
    join->group_of_key = groups;
    join->least_key = span.least;
    join->key_span = size;
    return true;
}

HashJoin *hash_join_build(Arena *arena, const Query *query, const Plan *plan, size_t held_side,
                          BatchList batches, Error *error) {
    HashJoin *join = ARENA_MAKE(arena, HashJoin, .plan = plan, .held_side = held_side,
                                .keys = join_keys(arena, plan));
    FOR_EACH (batch, batches)
        join->row_count += batch->row_count;

    Arena *scratch = arena_create();
    uint32_t *numbers = arena_allocate(scratch, join->row_count * sizeof *numbers);
    bool succeeded = number_by_array(join, arena, batches, numbers) ||
                     number_rows(join, arena, batches, scratch, numbers, error);
    if (succeeded && !only_filters(join)) {
        if (join->groups.count < join->row_count)
            place_by_group(join, arena, numbers);
        hold_columns(join, arena, query, batches, numbers);
    }
    arena_destroy(scratch);
    return succeeded ? join : NULL;
}

typedef struct JoinStep {
    Step base;
    const HashJoin *join;
    EvaluatorList keys;
    Expansion expansion;
} JoinStep;

static uint32_t *find_groups(const JoinStep *step, Rows *rows, Error *error) {
    Batch keys;
    if (!evaluate_all(step->keys, rows, &keys, error))
        return NULL;
    uint32_t *numbers = arena_allocate(rows->arena, rows->count * sizeof *numbers);
    const HashJoin *join = step->join;
    if (join->group_of_key) {
        key_offsets(keys.columns[0], rows->count, join->least_key, join->key_span, numbers);
        for (size_t row = 0, row_count = rows->count; row < row_count; row++)
            numbers[row] = join->group_of_key[numbers[row]];
        return numbers;
    }
    groups_find(&join->groups, &keys, numbers);
    // NULL is a group's key like any other, but it equals nothing.
    for (size_t i = 0; i < keys.column_count; i++) {
        for (size_t row = 0; keys.columns[i]->validity && row < rows->count; row++) {
            if (column_is_null(keys.columns[i], row))
                numbers[row] = NO_GROUP;
        }
    }
    return numbers;
}

// Keeps the rows that have a group, or those that have none, and their numbers with them.
static Rows *keep_rows(Rows *rows, uint32_t *numbers, bool have_group) {
    uint32_t *kept = arena_allocate(rows->arena, rows->count * sizeof *kept);
    size_t count = 0;
    for (size_t row = 0, row_count = rows->count; row < row_count; row++) {
        uint32_t number = numbers[row];
        kept[count] = (uint32_t)row;
        numbers[count] = number;
        count += (number != NO_GROUP) == have_group;
    }
    return rows_keep(rows, (Selection){kept, count});
}

static const ListEntry *partners_of(const HashJoin *join, const Rows *rows,
                                    const uint32_t *numbers) {
    ListEntry *lists = arena_allocate(rows->arena, rows->count * sizeof *lists);
    for (size_t row = 0; row < rows->count; row++) {
        uint32_t group = numbers[row];
        lists[row] = group == NO_GROUP ? (ListEntry){join->row_count, 1}
                                       : (ListEntry){join->starts[group],
                                                     join->starts[group + 1] - join->starts[group]};
    }
    return lists;
}

static void add_held_columns(const JoinStep *step, Rows *rows, Selection partners) {
    const HashJoin *join = step->join;
    for (size_t i = 0; i < join->columns.count; i++)
        rows->columns[step_slot(&step->base, join->columns.items[i])] =
            column_gather(rows->arena, join->values[i], partners);
}

static bool match_batch(JoinStep *step, Rows **rows, Error *error) {
    const HashJoin *join = step->join;
    uint32_t *numbers = find_groups(step, *rows, error);
    if (!numbers)
        return false;
    if (!keeps_unmatched(join))
        *rows = keep_rows(*rows, numbers, join->plan->join != JOIN_ANTI);
    if (join->starts) {
        expansion_start(&step->expansion, *rows, partners_of(join, *rows, numbers));
        return true;
    }
    for (size_t row = 0; keeps_unmatched(join) && row < (*rows)->count; row++)
        numbers[row] = (uint32_t)min_size(numbers[row], join->row_count);
    add_held_columns(step, *rows, (Selection){numbers, (*rows)->count});
    return true;
}

static bool next_joined(Step *base, Rows **rows, Error *error) {
    JoinStep *step = (JoinStep *)base;
    if (!step->expansion.input && (!base->input->next(base->input, rows, error) ||
                                   (*rows && (*rows)->count && !match_batch(step, rows, error))))
        return false;
    if (!step->expansion.input)
        return true;
    Selection partners;
    *rows = expansion_next(&step->expansion, &partners);
    add_held_columns(step, *rows, partners);
    return true;
}

Step *hash_join_step(Step base, const void *recipe) {
    const HashJoin *join = recipe;
    base.next = next_joined;
    return (Step *)ARENA_MAKE(
        base.arena, JoinStep, .base = base, .join = join,
        .keys = evaluators_create(base.arena, join->keys.sides[!join->held_side], base.slots),
        .expansion.batch_arena = arena_create_child(base.arena));
}
