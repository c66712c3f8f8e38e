// Adding and subtracting dates, timestamps and intervals.
#include "functions/casts/cast.h"
#include "functions/operators/arithmetic.h"
#include "functions/time/moment.h"

static bool is_interval(const Type *type) {
    return type->kind == TYPE_INTERVAL_YEAR_MONTH || type->kind == TYPE_INTERVAL_DAY_TIME;
}

static Int128 signed_amount(const Row *row, size_t argument) {
    Int128 amount = column_integer(row->arguments[argument], row->index);
    return call_operator(row->invocation->call) == OPERATOR_SUBTRACT ? -amount : amount;
}

static bool add_intervals(Row *row) {
    Int128 sum = column_integer(row->arguments[0], row->index) + signed_amount(row, 1);
    bool fits = row->result->type->kind == TYPE_INTERVAL_YEAR_MONTH ? sum == (int32_t)sum
                                                                    : timestamp_is_in_range(sum);
    return fits ? return_integer(row, sum) : return_null(row);
}

static bool subtract_moments(Row *row) {
    return return_integer(row, column_integer(row->arguments[0], row->index) -
                                   column_integer(row->arguments[1], row->index));
}

static bool move_moment(Row *row) {
    const Zone *zone = row->invocation->call->data;
    size_t step = type_is_moment(row->arguments[0]->type);
    TypeKind step_kind = row->arguments[step]->type->kind;
    Int128 amount = signed_amount(row, step);
    Int128 time = row_wall_clock(row, 1 - step, zone);
    if (step_kind != TYPE_INTERVAL_YEAR_MONTH)
        return return_wall_clock(
            row,
            time + (step_kind == TYPE_INTERVAL_DAY_TIME ? amount : amount * NANOSECONDS_PER_DAY),
            zone);
    DayTime parts = timestamp_split(time);
    CivilDate date = calendar_date(parts.days);
    if (!date_add_months(&date, amount))
        return return_null(row);
    parts.days = calendar_days(date);
    return return_wall_clock(row, timestamp_join(parts), zone);
}

static bool compute(const Invocation *invocation, Column *result, Error *error) {
    if (type_is_moment(result->type))
        return run_inlined(invocation, result, move_moment, error);
    if (type_is_moment(invocation->arguments[0]->type))
        return run_inlined(invocation, result, subtract_moments, error);
    return run_inlined(invocation, result, add_intervals, error);
}

static bool bind_move(Call *call, const Type *moment, const Type *step, Error *error) {
    if (moment->kind == TYPE_DATE && step->kind == TYPE_INTERVAL_DAY_TIME)
        return call_returns(call, type_of(TYPE_TIMESTAMP), compute);
    if (moment->kind == TYPE_TIMESTAMP_LOCAL) {
        call->data = call_zone(call, error);
        if (!call->data)
            return false;
    }
    return call_returns(call, moment, compute);
}

bool time_arithmetic_bind(Call *call, Error *error) {
    const Type **types = call->argument_types;
    bool subtracts = call_operator(call) == OPERATOR_SUBTRACT;
    for (size_t i = 0; i < 2; i++) {
        if (types[i]->kind == TYPE_VOID)
            types[i] = is_interval(types[1 - i]) ? types[1 - i] : type_of(TYPE_INTERVAL_DAY_TIME);
    }
    if (is_interval(types[0]) && types[0]->kind == types[1]->kind)
        return call_returns(call, types[0], compute);
    if (subtracts && type_is_moment(types[0]) && type_is_moment(types[1])) {
        bool has_zone =
            types[0]->kind == TYPE_TIMESTAMP_LOCAL || types[1]->kind == TYPE_TIMESTAMP_LOCAL;
        types[0] = types[1] = type_of(has_zone ? TYPE_TIMESTAMP_LOCAL : TYPE_TIMESTAMP);
        return call_returns(call, type_of(TYPE_INTERVAL_DAY_TIME), compute);
    }
    for (size_t i = 0; i < (subtracts ? 1 : 2); i++) {
        const Type *step = types[1 - i];
        if (type_is_moment(types[i]) &&
            (is_interval(step) || (types[i]->kind == TYPE_DATE && type_is_integer(step))))
            return bind_move(call, types[i], step, error);
    }
    return error_set(error, "there is no operator %s %s %s", type_name(call->arena, types[0]),
                     call->function->name, type_name(call->arena, types[1]));
}
