// Variance, covariance, correlation and linear regression. All keep means and the sums of products
// of deviations from them, which stay accurate when the values are far from zero.
#include "functions/aggregates/states.h"
#include "functions/casts/cast.h"
#include "functions/tables.h"

#include <math.h>

// With one argument, x and y are the same.
typedef struct Moments {
    double count;
    double x_total;
    double y_total;
    double xx;
    double yy;
    double xy;
} Moments;

typedef struct Statistic {
    size_t argument_count;
    // False for NULL. There is at least one row.
    bool (*compute)(const Moments *moments, double *value);
    const char *merge_function;
} Statistic;

static inline void add_moments(Moments *target, Moments source) {
    if (target->count && source.count) {
        double x_step = source.x_total / source.count - target->x_total / target->count;
        double y_step = source.y_total / source.count - target->y_total / target->count;
        double weight = source.count * target->count / (source.count + target->count);
        source.xx += x_step * x_step * weight;
        source.yy += y_step * y_step * weight;
        source.xy += x_step * y_step * weight;
    }
    target->count += source.count;
    target->x_total += source.x_total;
    target->y_total += source.y_total;
    target->xx += source.xx;
    target->yy += source.yy;
    target->xy += source.xy;
}

static bool update(const Invocation *invocation, void *const *states, Error *error UNUSED) {
    const Column *y = invocation->arguments[0];
    const Column *x = invocation->arguments[invocation->call->argument_count - 1];
    FOR_EACH_VALID_ROW (row, y) {
        if (!column_is_null(x, row))
            add_moments(states[row], (Moments){.count = 1,
                                               .x_total = ((const double *)x->values)[row],
                                               .y_total = ((const double *)y->values)[row]});
    }
    return true;
}

static void combine(const Invocation *invocation, void *const *sources, void *const *targets) {
    for (size_t row = 0; row < invocation->row_count; row++)
        add_moments(targets[row], *(const Moments *)sources[row]);
}

static bool finish(const Invocation *invocation, void *const *states, Column *result,
                   Error *error UNUSED) {
    const Statistic *statistic = invocation->call->function->definition;
    for (size_t row = 0; row < invocation->row_count; row++) {
        const Moments *moments = states[row];
        if (!statistic->compute)
            column_set_integer(result, row, (int64_t)moments->count);
        else if (!moments->count || !statistic->compute(moments, (double *)result->values + row))
            column_set_null(result, row);
    }
    return true;
}

// A statistic that has a value where the condition holds.
#define FORMULA(name, condition, formula)                \
    static bool name(const Moments *of, double *value) { \
        *value = formula;                                \
        return condition;                                \
    }

FORMULA(var_pop, true, of->yy / of->count)
FORMULA(var_samp, of->count > 1, of->yy / (of->count - 1))
FORMULA(stddev_pop, true, sqrt(of->yy / of->count))
FORMULA(stddev_samp, of->count > 1, sqrt(of->yy / (of->count - 1)))
FORMULA(covar_pop, true, of->xy / of->count)
FORMULA(covar_samp, of->count > 1, of->xy / (of->count - 1))
FORMULA(corr, of->xx != 0 && of->yy != 0, of->xy / sqrt(of->yy) / sqrt(of->xx))
FORMULA(regr_slope, of->xx != 0, of->xy / of->xx)
FORMULA(regr_intercept, of->xx != 0, (of->y_total - of->xy / of->xx * of->x_total) / of->count)
FORMULA(regr_r2, of->xx != 0, of->yy == 0 ? 1 : of->xy * of->xy / of->yy / of->xx)
FORMULA(regr_sxx, true, of->xx)
FORMULA(regr_syy, true, of->yy)
FORMULA(regr_sxy, true, of->xy)

static bool bind_arguments(Call *call, size_t least, size_t most, Error *error) {
    if (!call_expects_count(call, least, most, error))
        return false;
    for (size_t i = 0; i < call->argument_count; i++) {
        if (call->argument_types[i]->kind != TYPE_TIMESTAMP && !call_expects_number(call, i, error))
            return false;
        call->argument_types[i] = type_of(TYPE_DOUBLE);
    }
    return true;
}

static const Type *result_type(const Call *call) {
    const Statistic *statistic = call->function->definition;
    return type_of(statistic->compute ? TYPE_DOUBLE : TYPE_BIGINT);
}

static bool bind_statistic(Call *call, Error *error) {
    const Statistic *statistic = call->function->definition;
    return bind_arguments(call, statistic->argument_count, statistic->argument_count, error) &&
           call_aggregates(call, result_type(call),
                           ARENA_MAKE(call->arena, Aggregate, sizeof(Moments), update, combine,
                                      finish, .merge_function = statistic->merge_function,
                                      .partial_function = "$moments_pack"));
}

static bool bind_pack(Call *call, Error *error) {
    static const Aggregate pack = {sizeof(Moments), update, combine, states_pack,
                                   .merge_function = NULL};
    return bind_arguments(call, 1, 2, error) &&
           call_aggregates(call, type_of_packed_state(call->arena, type_of(TYPE_DOUBLE)), &pack);
}

static bool bind_unpack(Call *call, Error *error) {
    static const Aggregate unpack = {sizeof(Moments), states_unpack, combine, finish,
                                     .merge_function = NULL};
    return states_bind_merge(call, &unpack, error) &&
           call_aggregates(call, result_type(call), &unpack);
}

// Two rows of the table: the function, and the one that finishes it from packed states.
#define STATISTIC(name, arguments, count, compute, summary)                                      \
    {name,    FUNCTION_AGGREGATE, name arguments,                                                \
     summary, bind_statistic,     &(const Statistic){count, compute, "$" name "_unpack"}},       \
    {                                                                                            \
        "$" name "_unpack", FUNCTION_AGGREGATE, "$" name "_unpack(state)", summary, bind_unpack, \
            &(const Statistic) {                                                                 \
            count, compute, NULL                                                                 \
        }                                                                                        \
    }
#define OF_ONE(name, summary) STATISTIC(#name, "(number)", 1, name, summary)
#define OF_PAIRS(name, summary) STATISTIC(#name, "(y, x)", 2, name, summary)

const Function moment_functions[] = {
    OF_ONE(var_pop, "The variance of a population."),
    OF_ONE(var_samp, "The variance estimated from a sample."),
    OF_ONE(stddev_pop, "The standard deviation of a population."),
    OF_ONE(stddev_samp, "The standard deviation estimated from a sample."),
    OF_PAIRS(covar_pop, "The covariance of a population."),
    OF_PAIRS(covar_samp, "The covariance estimated from a sample."),
    OF_PAIRS(corr, "Pearson's coefficient of correlation."),
    OF_PAIRS(regr_slope, "The slope of the least-squares line."),
    OF_PAIRS(regr_intercept, "Where the least-squares line meets the y axis."),
    OF_PAIRS(regr_r2, "The share of the variance of y that the least-squares line explains."),
    OF_PAIRS(regr_sxx, "The sum of the squared deviations of x."),
    OF_PAIRS(regr_syy, "The sum of the squared deviations of y."),
    OF_PAIRS(regr_sxy, "The sum of the products of the deviations of x and y."),
    STATISTIC("regr_count", "(y, x)", 2, NULL, "The number of pairs that have no NULL."),
    {"$moments_pack", FUNCTION_AGGREGATE, "$moments_pack(y[, x])", "The state of a statistic.",
     bind_pack, NULL},
    {0},
};
