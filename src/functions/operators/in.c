// IN with a list of candidates.
#include "functions/operators/comparison.h"
#include "functions/tables.h"
#include "functions/value_set.h"
#include "types/compare.h"

// Up to here, a pass over the rows for each candidate is faster than hashing.
enum {
    MAX_COMPARED_CANDIDATES = 8
};

typedef struct Candidates {
    ValueSet set;
    bool has_null;
} Candidates;

// A miss is unknown where a candidate is NULL.
static void add_unknowns(Column *result, const Column *candidates) {
    const uint8_t *found = result->values;
    FOR_EACH_VALID_ROW (row, result) {
        if (!found[row] && (!candidates || column_is_null(candidates, row)))
            column_set_null(result, row);
    }
}

VECTORISED static void add_matches(uint8_t *restrict found, const uint8_t *matches, size_t count) {
    for (size_t row = 0; row < count; row++)
        found[row] |= matches[row];
}

static bool compare_each(const Invocation *invocation, Column *result, Error *error UNUSED) {
    const Column *value = invocation->arguments[0];
    uint8_t *found = memset(result->values, 0, result->count);
    uint8_t *matches = arena_allocate(invocation->arena, result->count);
    for (size_t i = 1; i < invocation->call->argument_count; i++) {
        const Column *candidate = invocation->arguments[i];
        Column rows = *result;
        column_add_nulls(&rows, value);
        column_add_nulls(&rows, candidate);
        comparison_find_equal(value, candidate, &rows, matches);
        for (size_t row = 0; candidate->validity && row < rows.count; row++)
            matches[row] &= !column_is_null(candidate, row);
        add_matches(found, matches, result->count);
    }
    column_add_nulls(result, value);
    for (size_t i = 1; i < invocation->call->argument_count; i++) {
        if (invocation->arguments[i]->validity)
            add_unknowns(result, invocation->arguments[i]);
    }
    return true;
}

static bool look_up(const Invocation *invocation, Column *result, Error *error UNUSED) {
    const Candidates *candidates = invocation->call->data;
    const Column *value = invocation->arguments[0];
    uint8_t *found = result->values;
    uint64_t *hashes = ARENA_ARRAY(invocation->arena, uint64_t, result->count);
    hash_column(value, result->count, hashes);
    for (size_t row = 0; row < result->count; row++)
        found[row] = value_set_find(&candidates->set, value, row, hashes[row]) != VALUE_MISSING;
    column_add_nulls(result, value);
    if (candidates->has_null)
        add_unknowns(result, NULL);
    return true;
}

static bool suits_a_set(const Call *call) {
    const Type *type = call->argument_types[0];
    bool suits = call->argument_count > MAX_COMPARED_CANDIDATES + 1 && type->kind != TYPE_MAP;
    for (size_t i = 1; suits && i < call->argument_count; i++)
        suits = call->constants[i] && type_equal(call->constants[i]->type, type);
    return suits;
}

static bool bind_in(Call *call, Error *error) {
    if (!call_expects_count(call, 2, ANY_COUNT, error) || !comparison_unify(call, error))
        return false;
    call->sees_nulls = true;
    if (!suits_a_set(call))
        return call_returns(call, type_of(TYPE_BOOLEAN), compare_each);
    Candidates *candidates = ARENA_MAKE(
        call->arena, Candidates, .set = value_set_create(call->arena, call->argument_types[0]));
    for (size_t i = 1; i < call->argument_count; i++) {
        if (column_is_null(call->constants[i], 0))
            candidates->has_null = true;
        else
            value_set_add(&candidates->set, call->constants[i], 0);
    }
    call->data = candidates;
    call->needs_only_first_argument = true;
    call->needs_only_first_argument = true;
    return call_returns(call, type_of(TYPE_BOOLEAN), look_up);
}

const Function in_functions[] = {
    {"in", FUNCTION_SCALAR, "a IN (b, ...)",
     "Whether a equals any of the others; NULL if that depends on a NULL.", bind_in, NULL},
    {0},
};
