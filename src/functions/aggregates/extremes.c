// min and max.
#include "functions/aggregates/states.h"
#include "functions/tables.h"
#include "types/compare.h"
#include "types/row_bits.h"

typedef struct Extreme {
    union {
        Int128 integer;
        double real;
        StringView string;
        Column *nested; // one row, never changed
    };
    uint32_t capacity; // of the memory that a long string is in
    bool has_value;
} Extreme;

static bool seeks_max(const Invocation *invocation) {
    return *(const bool *)invocation->call->function->definition;
}

static inline bool is_better(int order, bool is_max) {
    return is_max ? order > 0 : order < 0;
}

SPECIALISED void offer_integer(Extreme *extreme, Int128 value, bool is_max) {
    if (!extreme->has_value || (is_max ? value > extreme->integer : value < extreme->integer))
        *extreme = (Extreme){.integer = value, .has_value = true};
}

static inline void offer_real(Extreme *extreme, double value, bool is_max) {
    if (!extreme->has_value || is_better(compare_reals(value, extreme->real), is_max))
        *extreme = (Extreme){.real = value, .has_value = true};
}

static void offer_string(Extreme *extreme, Bytes value, bool is_max, Arena *arena) {
    if (extreme->has_value &&
        !is_better(bytes_compare(value, string_view_bytes(&extreme->string)), is_max))
        return;
    extreme->has_value = true;
    if (value.length > STRING_INLINE_BYTES && value.length <= extreme->capacity) {
        value.data = memmove((char *)extreme->string.outside.data, value.data, value.length);
    } else if (value.length > STRING_INLINE_BYTES) {
        extreme->capacity = (uint32_t)(value.length + extreme->capacity);
        value.data = memcpy(arena_allocate(arena, extreme->capacity), value.data, value.length);
    } else {
        extreme->capacity = 0;
    }
    extreme->string = string_view_of(value);
}

// Positive if the left value is better. At any depth, a NULL loses for both min and max.
static int rank_nested(const Column *left, size_t left_row, const Column *right, size_t right_row,
                       bool is_max) {
    if (column_is_null(left, left_row) || column_is_null(right, right_row))
        return column_is_null(right, right_row) - column_is_null(left, left_row);
    int rank = 0;
    if (left->type->layout == LAYOUT_STRUCT) {
        for (size_t i = 0; !rank && i < left->type->children.count; i++)
            rank = rank_nested(left->children[i], left_row, right->children[i], right_row, is_max);
    } else if (left->type->layout == LAYOUT_LIST) {
        ListEntry lefts = column_list(left, left_row);
        ListEntry rights = column_list(right, right_row);
        for (size_t i = 0; !rank && i < min_size(lefts.length, rights.length); i++)
            rank = rank_nested(left->children[0], lefts.offset + i, right->children[0],
                               rights.offset + i, is_max);
    }
    if (rank || left->type->layout == LAYOUT_STRUCT)
        return rank;
    return is_max ? compare_rows(left, left_row, right, right_row)
                  : compare_rows(right, right_row, left, left_row);
}

static bool beats_nested(const Extreme *extreme, const Column *column, size_t row, bool is_max) {
    return !extreme->has_value || rank_nested(column, row, extreme->nested, 0, is_max) > 0;
}

static void offer_row(const Invocation *invocation, Extreme *extreme, size_t row, bool is_max) {
    const Column *column = invocation->arguments[0];
    if (column->type->layout == LAYOUT_STRING) {
        offer_string(extreme, column_bytes(column, row), is_max, invocation->scratch_arena);
    } else if (beats_nested(extreme, column, row, is_max)) {
        *extreme = (Extreme){.nested = column_create(invocation->scratch_arena, column->type, 1),
                             .has_value = true};
        column_set_from(extreme->nested, 0, column, row);
    }
}

SPECIALISED void offer_integers(const Column *column, void *const *states, size_t width,
                                bool is_max) {
    const void *values = column->values;
    if (width > sizeof(int64_t) || column->validity || !states_are_one(states, column->count)) {
        FOR_EACH_MARKED_ROW (row, column->validity, column->count)
            offer_integer(states[row], integer_at(values, width, row), is_max);
        return;
    }
    int64_t least = INT64_MAX;
    int64_t most = INT64_MIN;
    for (size_t row = 0; row < column->count; row++) {
        int64_t value = (int64_t)integer_at(values, width, row);
        least = value < least ? value : least;
        most = value > most ? value : most;
    }
    offer_integer(states[0], is_max ? most : least, is_max);
}

VECTORISED static void update_integers(const Column *column, void *const *states, bool is_max) {
    switch (column->type->width_bytes) {
    case 1:
        offer_integers(column, states, 1, is_max);
        break;
    case 2:
        offer_integers(column, states, 2, is_max);
        break;
    case 4:
        offer_integers(column, states, 4, is_max);
        break;
    case 8:
        offer_integers(column, states, 8, is_max);
        break;
    default:
        offer_integers(column, states, 16, is_max);
    }
}

static bool update(const Invocation *invocation, void *const *states, Error *error UNUSED) {
    const Column *column = invocation->arguments[0];
    bool is_max = seeks_max(invocation);
    if (column->type->layout == LAYOUT_INTEGER) {
        update_integers(column, states, is_max);
    } else if (column->type->layout == LAYOUT_REAL) {
        FOR_EACH_MARKED_ROW (row, column->validity, column->count)
            offer_real(states[row], column_real(column, row), is_max);
    } else {
        FOR_EACH_MARKED_ROW (row, column->validity, column->count)
            offer_row(invocation, states[row], row, is_max);
    }
    return true;
}

static void combine(const Invocation *invocation, void *const *sources, void *const *targets) {
    Layout layout = invocation->call->result_type->layout;
    bool is_max = seeks_max(invocation);
    for (size_t row = 0; row < invocation->row_count; row++) {
        const Extreme *source = sources[row];
        Extreme *target = targets[row];
        if (!source->has_value)
            continue;
        if (layout == LAYOUT_INTEGER)
            offer_integer(target, source->integer, is_max);
        else if (layout == LAYOUT_REAL)
            offer_real(target, source->real, is_max);
        else if (layout == LAYOUT_STRING)
            offer_string(target, string_view_bytes(&source->string), is_max,
                         invocation->scratch_arena);
        else if (beats_nested(target, source->nested, 0, is_max))
            *target = *source;
    }
}

static bool finish(const Invocation *invocation, void *const *states, Column *result,
                   Error *error UNUSED) {
    Layout layout = result->type->layout;
    for (size_t row = 0; row < invocation->row_count; row++) {
        const Extreme *extreme = states[row];
        if (!extreme->has_value)
            column_set_null(result, row);
        else if (layout == LAYOUT_INTEGER)
            column_set_integer(result, row, extreme->integer);
        else if (layout == LAYOUT_REAL)
            column_set_real(result, row, extreme->real);
        else if (layout == LAYOUT_STRING)
            column_set_copy(result, row, string_view_bytes(&extreme->string));
        else
            column_set_from(result, row, extreme->nested, 0);
    }
    return true;
}

static bool bind_extreme(Call *call, Error *error) {
    if (!call_expects_count(call, 1, 1, error))
        return false;
    if (call->argument_types[0]->kind == TYPE_MAP)
        return call_refuses(call, 0, "of a type that has an order", error);
    return call_aggregates(call, call->argument_types[0],
                           ARENA_MAKE(call->arena, Aggregate, sizeof(Extreme), update, combine,
                                      finish, .merge_function = call->function->name));
}

const Function extreme_functions[] = {
    {"min", FUNCTION_AGGREGATE, "min(a)", "The smallest value that is not NULL.", bind_extreme,
     &(const bool){false}},
    {"max", FUNCTION_AGGREGATE, "max(a)", "The largest value that is not NULL.", bind_extreme,
     &(const bool){true}},
    {0},
};
