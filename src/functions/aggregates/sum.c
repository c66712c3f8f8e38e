// count, sum, and the last step of avg.
#include "functions/aggregates/states.h"
#include "functions/row.h"
#include "functions/tables.h"
#include "types/row_bits.h"

// How many more digits a sum of decimals has than its argument.
enum {
    SUM_EXTRA_DIGITS = 10,
    AVERAGE_EXTRA_SCALE = 4
};

static bool count_update(const Invocation *invocation, void *const *states, Error *error UNUSED) {
    size_t count = invocation->row_count;
    Column rows = {.count = count, .capacity = count, .arena = invocation->arena};
    for (size_t i = 0; i < invocation->call->argument_count; i++)
        column_add_nulls(&rows, invocation->arguments[i]);
    if (rows.validity) {
        for (size_t row = 0; row < count; row++)
            *(uint64_t *)states[row] += !column_is_null(&rows, row);
    } else if (states_are_one(states, count)) {
        *(uint64_t *)states[0] += count;
    } else {
        for (size_t row = 0; row < count; row++)
            ++*(uint64_t *)states[row];
    }
    return true;
}

static bool count_merge_update(const Invocation *invocation, void *const *states,
                               Error *error UNUSED) {
    const Column *counts = invocation->arguments[0];
    FOR_EACH_VALID_ROW (row, counts)
        *(uint64_t *)states[row] += ((const uint64_t *)counts->values)[row];
    return true;
}

static void count_combine(const Invocation *invocation, void *const *sources,
                          void *const *targets) {
    for (size_t row = 0; row < invocation->row_count; row++)
        *(uint64_t *)targets[row] += *(const uint64_t *)sources[row];
}

static bool count_finish(const Invocation *invocation, void *const *states, Column *result,
                         Error *error UNUSED) {
    for (size_t row = 0; row < invocation->row_count; row++)
        ((uint64_t *)result->values)[row] = *(const uint64_t *)states[row];
    return true;
}

static bool bind_count(Call *call, Error *error UNUSED) {
    static const Aggregate count = {sizeof(uint64_t), count_update, count_combine, count_finish,
                                    .merge_function = "$count_merge"};
    return call_aggregates(call, type_of(TYPE_BIGINT), &count);
}

static bool bind_count_merge(Call *call, Error *error) {
    static const Aggregate merge = {sizeof(uint64_t), count_merge_update, count_combine,
                                    count_finish, .merge_function = "$count_merge"};
    return call_expects_count(call, 1, 1, error) &&
           call_converts(call, 0, type_of(TYPE_BIGINT), error) &&
           call_aggregates(call, type_of(TYPE_BIGINT), &merge);
}

// An exact total never overflows on the way, so the order of the rows cannot change the result.
typedef struct Sum {
    union {
        Int128 exact;
        double real;
    };
    int32_t wraps; // how many times 2^128 the total is above `exact`
    bool has_rows;
} Sum;

static inline void add_exact(Sum *sum, Int128 value) {
    Int128 total;
    if (__builtin_expect(__builtin_add_overflow(sum->exact, value, &total), 0))
        sum->wraps += value < 0 ? -1 : 1;
    sum->exact = total;
}

SPECIALISED void add_row(Sum *sum, const void *values, size_t width, bool is_real, size_t row) {
    if (is_real)
        sum->real +=
            width == sizeof(float) ? ((const float *)values)[row] : ((const double *)values)[row];
    else if (width == sizeof(Int128))
        add_exact(sum, integer_at(values, width, row));
    else
        sum->exact += integer_at(values, width, row);
    sum->has_rows = true;
}

SPECIALISED bool add_rows(const Invocation *invocation, void *const *states, size_t width,
                          bool is_real) {
    const Column *column = invocation->arguments[0];
    const void *values = column->values;
    size_t count = invocation->row_count;
    if (column->validity) {
        FOR_EACH_MARKED_ROW (row, column->validity, count)
            add_row(states[row], values, width, is_real, row);
    } else if (states_are_one(states, count)) {
        Sum sum = *(Sum *)states[0];
        for (size_t row = 0; row < count; row++)
            add_row(&sum, values, width, is_real, row);
        *(Sum *)states[0] = sum;
    } else {
        for (size_t row = 0; row < count; row++)
            add_row(states[row], values, width, is_real, row);
    }
    return true;
}

static bool sum_update(const Invocation *invocation, void *const *states, Error *error UNUSED) {
    const Type *type = invocation->arguments[0]->type;
    if (type->layout == LAYOUT_REAL)
        return type->kind == TYPE_FLOAT ? add_rows(invocation, states, 4, true)
                                        : add_rows(invocation, states, 8, true);
    switch (type->width_bytes) {
    case 1:
        return add_rows(invocation, states, 1, false);
    case 2:
        return add_rows(invocation, states, 2, false);
    case 4:
        return add_rows(invocation, states, 4, false);
    case 8:
        return add_rows(invocation, states, 8, false);
    default:
        return add_rows(invocation, states, 16, false);
    }
}

static void sum_combine(const Invocation *invocation, void *const *sources, void *const *targets) {
    bool is_real = invocation->call->result_type->layout == LAYOUT_REAL;
    for (size_t row = 0; row < invocation->row_count; row++) {
        const Sum *source = sources[row];
        Sum *target = targets[row];
        if (is_real)
            target->real += source->real;
        else
            add_exact(target, source->exact);
        target->wraps += source->wraps;
        target->has_rows |= source->has_rows;
    }
}

// A BIGINT wraps around, and a DECIMAL that overflows is NULL.
static bool sum_finish(const Invocation *invocation, void *const *states, Column *result,
                       Error *error UNUSED) {
    const Type *type = result->type;
    for (size_t row = 0; row < invocation->row_count; row++) {
        const Sum *sum = states[row];
        if (!sum->has_rows || (type->kind == TYPE_DECIMAL &&
                               (sum->wraps || !decimal_fits(sum->exact, type->precision))))
            column_set_null(result, row);
        else if (type->layout == LAYOUT_REAL)
            column_set_real(result, row, sum->real);
        else
            column_set_integer(result, row, sum->exact);
    }
    return true;
}

static const Aggregate plain_sum = {sizeof(Sum), sum_update, sum_combine, sum_finish,
                                    .merge_function = "$sum_merge"};
// The sum of a part might overflow, and as a NULL it would then be skipped.
static const Aggregate long_sum = {sizeof(Sum),
                                   sum_update,
                                   sum_combine,
                                   sum_finish,
                                   .merge_function = "$sum_unpack",
                                   .partial_function = "$sum_pack"};

static bool bind_sum(Call *call, Error *error) {
    if (!call_expects_count(call, 1, 1, error))
        return false;
    if (call->argument_types[0]->kind == TYPE_TIMESTAMP)
        call->argument_types[0] = type_of(TYPE_DOUBLE);
    if (!call_expects_number(call, 0, error))
        return false;
    const Type *type = call->argument_types[0];
    if (type->kind != TYPE_DECIMAL)
        return call_aggregates(call, type_of(type_is_integer(type) ? TYPE_BIGINT : TYPE_DOUBLE),
                               &plain_sum);
    int precision = type->precision + SUM_EXTRA_DIGITS;
    if (precision > DECIMAL_MAX_PRECISION)
        return call_aggregates(call, type_decimal(call->arena, DECIMAL_MAX_PRECISION, type->scale),
                               &long_sum);
    return call_aggregates(call, type_decimal(call->arena, precision, type->scale), &plain_sum);
}

static bool bind_sum_merge(Call *call, Error *error) {
    return call_expects_count(call, 1, 1, error) && call_expects_number(call, 0, error) &&
           call_aggregates(call, call->argument_types[0], &plain_sum);
}

static bool bind_sum_pack(Call *call, Error *error) {
    static const Aggregate pack = {sizeof(Sum), sum_update, sum_combine, states_pack,
                                   .merge_function = NULL};
    return bind_sum(call, error) &&
           call_aggregates(call, type_of_packed_state(call->arena, call->result_type), &pack);
}

static bool bind_sum_unpack(Call *call, Error *error) {
    static const Aggregate unpack = {sizeof(Sum), states_unpack, sum_combine, sum_finish,
                                     .merge_function = NULL};
    return states_bind_merge(call, &unpack, error);
}

static bool average(Row *row) {
    if (!row_has(row, 0) || !row_has(row, 1) || !row_integer(row, 1))
        return return_null(row);
    if (row->result->type->kind == TYPE_DOUBLE)
        return return_real(row, row_real(row, 0) / (double)row_integer(row, 1));
    Int128 mean;
    return decimal_divide(row_decimal(row, 0), row_decimal(row, 1), row->result->type, &mean)
               ? return_integer(row, mean)
               : return_null(row);
}

static bool refine_average(Call *call, Error *error) {
    if (call->argument_count == 2 || call->argument_types[0]->kind != TYPE_DECIMAL)
        return call_converts(call, 0, type_of(TYPE_DOUBLE), error);
    const Type *averaged = call->argument_types[2];
    int extra = (int)min_size(AVERAGE_EXTRA_SCALE, DECIMAL_MAX_PRECISION - averaged->precision);
    call->result_type =
        type_decimal(call->arena, averaged->precision + extra, averaged->scale + extra);
    return true;
}

const Function sum_functions[] = {
    {"count", FUNCTION_AGGREGATE, "count(*), count([DISTINCT] a, ...)",
     "The number of rows in which no argument is NULL.", bind_count, NULL},
    {"sum", FUNCTION_AGGREGATE, "sum(number)", "The total of the values that are not NULL.",
     bind_sum, NULL},
    {"$count_merge", FUNCTION_AGGREGATE, "$count_merge(count)", "The total of counts.",
     bind_count_merge, NULL},
    {"$sum_merge", FUNCTION_AGGREGATE, "$sum_merge(sum)", "The total of sums, in their type.",
     bind_sum_merge, NULL},
    {"$sum_pack", FUNCTION_AGGREGATE, "$sum_pack(decimal)", "The state of a sum.", bind_sum_pack,
     NULL},
    {"$sum_unpack", FUNCTION_AGGREGATE, "$sum_unpack(state)", "The sum that states come to.",
     bind_sum_unpack, NULL},
    SCALAR("$average", "$average(sum, count[, NULL of the averaged decimal])", "The mean.",
           "number bigint any? -> double", average, .refine = refine_average, .sees_nulls = true),
    {0},
};
