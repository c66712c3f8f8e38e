// Finds the parts of a plan that give the same rows, as the uses of a view or a WITH query often
// do, so that the executor can work each out once.
//
// A node is described with its inputs' numbers, and with each column as its place among theirs.
// Nodes with the same description get the same number, and their outputs correspond in order.
#include "plan/passes.h"

#include "base/buffer.h"

typedef struct Description {
    const Plan *plan;
    Buffer *text;
    bool is_unique;
} Description;

typedef struct Original {
    size_t number;
    Plan *plan;
} Original;

static void add_number(Description *description, size_t number) {
    buffer_append(description->text, (Bytes){(const char *)&number, sizeof number});
}

static void add_column(Description *description, ColumnId column) {
    const Plan *plan = description->plan;
    for (size_t input = 0; input < plan->inputs.count; input++) {
        const ColumnSet *given = &plan->inputs.items[input]->outputs;
        if (!column_set_has(given, column))
            continue;
        add_number(description, input);
        add_number(description, column_set_place(given, column));
        return;
    }
    description->is_unique = true;
}

static void add_columns(Description *description, IndexList columns) {
    add_number(description, columns.count);
    FOR_EACH (column, columns)
        add_column(description, *column);
}

static void add_numbers(Description *description, IndexList numbers) {
    add_number(description, numbers.count);
    FOR_EACH (number, numbers)
        add_number(description, *number);
}

static void add_constant(Description *description, const Column *value) {
    const Type *type = value->type;
    add_number(description, column_is_null(value, 0));
    if (column_is_null(value, 0))
        return;
    if (type_is_nested(type)) {
        description->is_unique = true;
        return;
    }
    Bytes bytes = type->layout == LAYOUT_STRING ? column_bytes(value, 0)
                                                : (Bytes){value->values, type->width_bytes};
    add_number(description, bytes.length);
    buffer_append(description->text, bytes);
}

static void add_expression(Description *description, const Expression *expression) {
    description->is_unique |=
        expression->is_volatile || expression->has_subquery || expression->state != STATE_NONE;
    if (description->is_unique)
        return;
    add_number(description, expression->kind);
    add_number(description, expression->field);
    add_number(description, expression->call ? (uintptr_t)expression->call->function : 0);
    add_number(description, expression->operands.count);
    type_append_name(description->text, expression->type);
    if (expression->kind == EXPRESSION_COLUMN)
        add_column(description, expression->column);
    if (expression->constant)
        add_constant(description, expression->constant);
    FOR_EACH (operand, expression->operands)
        add_expression(description, *operand);
}

static void add_order(Description *description, SortKeyList order) {
    add_number(description, order.count);
    FOR_EACH (key, order) {
        add_column(description, key->column);
        add_number(description, key->is_descending + (size_t)2 * key->nulls_first);
    }
}

static void add_call(Description *description, const GroupCall *call) {
    const Frame *frame = &call->frame;
    size_t facts[] = {call->is_distinct,   call->ignores_nulls, frame->unit,      frame->start.kind,
                      frame->start.offset, frame->end.kind,     frame->end.offset};
    add_numbers(description, (IndexList){facts, COUNT_OF(facts), 0});
    add_expression(description, call->expression);
    add_columns(description, columns_in_order(call->partition));
    add_order(description, call->order);
}

static void add_outputs(Description *description) {
    const Plan *plan = description->plan;
    add_number(description, plan->outputs.count);
    FOR_EACH (column, plan->outputs) {
        size_t place = 0;
        while (place < plan->defines.count && plan->defines.items[place] != *column)
            place++;
        add_number(description, place);
        if (place == plan->defines.count)
            add_column(description, *column);
    }
}

static void describe(Description *description) {
    const Plan *plan = description->plan;
    size_t facts[] = {plan->kind,        plan->join,
                      plan->limit,       plan->offset,
                      plan->is_outer,    plan->keeps_duplicates,
                      plan->calls.count, plan->expressions.count};
    add_numbers(description, (IndexList){facts, COUNT_OF(facts), 0});
    add_numbers(description, plan->grouping_sets);
    add_columns(description, plan->keys);
    add_order(description, plan->order);
    FOR_EACH (expression, plan->expressions)
        add_expression(description, *expression);
    FOR_EACH (call, plan->calls)
        add_call(description, call);
    FOR_EACH (columns, plan->input_columns)
        add_columns(description, *columns);
    add_outputs(description);
    if (!plan->scan)
        return;
    add_numbers(description, plan->scan->columns);
    buffer_format(description->text, "%s.%s", plan->scan->table->database, plan->scan->table->name);
}

// These hold their rows in any case, and give fewer than they take, or at some cost.
static bool is_worth_sharing(const Plan *plan) {
    return plan->kind == PLAN_AGGREGATE || plan->kind == PLAN_WINDOW ||
           plan->kind == PLAN_INTERSECT || plan->kind == PLAN_EXCEPT;
}

size_t mark_alike(Planner *planner, Plan *plan) {
    Description description = {plan, buffer_create(planner->arena),
                               plan->kind == PLAN_VALUES || plan->script || plan->sample};
    add_number(&description, plan->inputs.count);
    FOR_EACH (input, plan->inputs)
        add_number(&description, mark_alike(planner, *input));
    // Uses that differ only in the keys that they read are then alike.
    if (plan->kind == PLAN_AGGREGATE)
        plan_refresh(planner->arena, plan);
    describe(&description);
    if (description.is_unique)
        return ++planner->description_count;
    const Original *original = map_get(&planner->descriptions, buffer_bytes(description.text));
    if (!original) {
        original = ARENA_MAKE(planner->arena, Original, ++planner->description_count, plan);
        map_put(planner->arena, &planner->descriptions, buffer_bytes(description.text), original);
    } else if (is_worth_sharing(plan)) {
        plan->likeness = original->plan->likeness = original->number;
    }
    return original->number;
}
