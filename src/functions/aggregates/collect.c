// collect_list and collect_set. The state of both is a ValueSet; a list uses only its column.
#include "functions/aggregates/states.h"
#include "functions/tables.h"
#include "functions/value_set.h"

static void add_value(const Invocation *invocation, ValueSet *set, const Column *column,
                      size_t row) {
    if (!set->values)
        *set = value_set_create(invocation->scratch_arena, column->type);
    else if (set->values->arena != invocation->scratch_arena)
        column_adopt(set->values, invocation->scratch_arena);
    if (*(const bool *)invocation->call->function->definition)
        value_set_add(set, column, row);
    else
        column_set_from(set->values, column_extend(set->values, 1), column, row);
}

static bool update(const Invocation *invocation, void *const *states, Error *error UNUSED) {
    FOR_EACH_VALID_ROW (row, invocation->arguments[0])
        add_value(invocation, states[row], invocation->arguments[0], row);
    return true;
}

static void combine(const Invocation *invocation, void *const *sources, void *const *targets) {
    for (size_t row = 0; row < invocation->row_count; row++) {
        const Column *values = ((const ValueSet *)sources[row])->values;
        for (size_t i = 0; values && i < values->count; i++)
            add_value(invocation, targets[row], values, i);
    }
}

static bool finish(const Invocation *invocation, void *const *states, Column *result,
                   Error *error UNUSED) {
    for (size_t row = 0; row < invocation->row_count; row++) {
        const Column *values = ((const ValueSet *)states[row])->values;
        size_t count = values ? values->count : 0;
        ((ListEntry *)result->values)[row] = (ListEntry){result->children[0]->count, count};
        if (count)
            column_append(result->children[0], values, (Selection){.count = count});
    }
    return true;
}

static bool bind_collect(Call *call, Error *error) {
    static const Aggregate collect = {sizeof(ValueSet), update, combine, finish,
                                      .depends_on_order = true};
    return call_expects_count(call, 1, 1, error) &&
           call_aggregates(call, type_array(call->arena, call->argument_types[0]), &collect);
}

const Function collect_functions[] = {
    {"collect_list", FUNCTION_AGGREGATE, "collect_list(a)",
     "An array of the values that are not NULL.", bind_collect, &(const bool){false}},
    {"collect_set", FUNCTION_AGGREGATE, "collect_set(a)",
     "An array of the distinct values that are not NULL.", bind_collect, &(const bool){true}},
    {0},
};
