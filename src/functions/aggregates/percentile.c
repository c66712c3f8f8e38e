// Percentiles and histograms. The state of each is a list of bins: a value and how often it came.
// The approximate ones keep it short by joining the nearest bins.
#include "functions/aggregates/bins.h"
#include "functions/aggregates/states.h"
#include "functions/casts/cast.h"
#include "functions/tables.h"
#include <math.h>

enum {
    DEFAULT_BIN_COUNT = 10000,
    MAX_BIN_COUNT = 100000000
};

// The value at a fraction of the way through bins that are in order, and hold `total` rows.
typedef double Quantile(const Bins *bins, double total, double fraction);

typedef struct Method {
    Quantile *quantile; // NULL for a histogram
    const Column *fractions;
    size_t most_bins;
} Method;

static inline void add_bin(const Invocation *invocation, Bins *bins, Bin bin) {
    const Method *method = invocation->call->data;
    bins_add(bins, invocation->scratch_arena, method->most_bins, bin);
}

static bool update(const Invocation *invocation, void *const *states, Error *error UNUSED) {
    FOR_EACH_VALID_ROW (row, invocation->arguments[0])
        add_bin(invocation, states[row], (Bin){column_real(invocation->arguments[0], row), 1});
    return true;
}

static void combine(const Invocation *invocation, void *const *sources, void *const *targets) {
    for (size_t row = 0; row < invocation->row_count; row++) {
        const Bins *source = sources[row];
        for (size_t i = 0; i < source->count; i++)
            add_bin(invocation, targets[row], source->items[i]);
    }
}

// The first bin by which `rank` rows have come, and how many came before it.
static size_t find_rank(const Bins *bins, double rank, double *before) {
    size_t i = 0;
    for (*before = 0; i + 1 < bins->count && *before + bins->items[i].count < rank; i++)
        *before += bins->items[i].count;
    return i;
}

static double value_at_rank(const Bins *bins, double rank) {
    double before;
    return bins->items[find_rank(bins, rank, &before)].value;
}

static double continuous(const Bins *bins, double total, double fraction) {
    double position = (total - 1) * fraction;
    double lower = value_at_rank(bins, floor(position) + 1);
    double higher = value_at_rank(bins, ceil(position) + 1);
    return lower == higher
               ? lower
               : (ceil(position) - position) * lower + (position - floor(position)) * higher;
}

static double discrete(const Bins *bins, double total, double fraction) {
    return value_at_rank(bins, ceil((total - 1) * fraction) + 1);
}

static double approximate(const Bins *bins, double total, double fraction) {
    double before;
    const Bin *bin = &bins->items[find_rank(bins, total * fraction, &before)];
    if (bin == bins->items)
        return bin->value;
    return bin[-1].value + (fraction * total - before) * (bin->value - bin[-1].value) / bin->count;
}

static void set_histogram(Column *result, size_t row, const Bins *bins) {
    size_t first = column_set_list(result, row, bins->count);
    for (size_t i = 0; i < bins->count; i++) {
        column_set_real(result->children[0]->children[0], first + i, bins->items[i].value);
        column_set_real(result->children[0]->children[1], first + i, bins->items[i].count);
    }
}

static void set_quantiles(Column *result, size_t row, const Bins *bins, const Method *method) {
    double total = 0;
    for (size_t i = 0; i < bins->count; i++)
        total += bins->items[i].count;
    if (result->type->kind == TYPE_ARRAY) {
        row = column_set_list(result, row, method->fractions->count);
        result = result->children[0];
    }
    for (size_t i = 0; i < method->fractions->count; i++)
        column_set_real(result, row + i,
                        method->quantile(bins, total, column_real(method->fractions, i)));
}

static bool finish(const Invocation *invocation, void *const *states, Column *result,
                   Error *error UNUSED) {
    const Method *method = invocation->call->data;
    Arena *arena = arena_create();
    for (size_t row = 0; row < invocation->row_count; row++) {
        Bins bins = *(const Bins *)states[row];
        if (!bins.count) {
            column_set_null(result, row);
            continue;
        }
        arena_reset(arena);
        bins.items = arena_copy(arena, bins.items, bins.count * sizeof(Bin));
        bins_compact(&bins, method->most_bins);
        if (method->quantile)
            set_quantiles(result, row, &bins, method);
        else
            set_histogram(result, row, &bins);
    }
    arena_destroy(arena);
    return true;
}

static const Aggregate binned = {sizeof(Bins), update, combine, finish, .merge_function = NULL};

static const Column *read_fractions(const Call *call, Error *error) {
    const Column *constant = call->constants[1];
    const Column *fractions = NULL;
    if (constant && !column_is_null(constant, 0))
        fractions =
            cast_column(call->context, call->arena, constant, call->argument_types[1], error);
    if (fractions && fractions->type->kind == TYPE_ARRAY) {
        Column *copy = column_create(call->arena, fractions->type, 1);
        column_set_from(copy, 0, fractions, 0);
        fractions = copy->children[0];
    }
    for (size_t i = 0; fractions && i < fractions->count; i++) {
        if (column_is_null(fractions, i) ||
            !(column_real(fractions, i) >= 0 && column_real(fractions, i) <= 1))
            fractions = NULL;
    }
    if (!fractions)
        error_format(error, "argument 2 of %s must be a constant from 0 to 1, or an array of them",
                     call->function->name);
    return fractions;
}

static bool bind_percentile(Call *call, Error *error) {
    Method *method = arena_copy(call->arena, call->function->definition, sizeof *method);
    const Type *real = type_of(TYPE_DOUBLE);
    if (!call_expects_count(call, 2, method->quantile == approximate ? 3 : 2, error))
        return false;
    const Type *type =
        call->argument_types[1]->kind == TYPE_ARRAY ? type_array(call->arena, real) : real;
    TypeKind kind = call->argument_types[0]->kind;
    if (text_equal(call->function->name, "percentile") && kind == TYPE_DECIMAL) {
        call_refuses(call, 0, "an integer", error);
        return error_hint(error, "percentile_cont takes any number.");
    }
    int64_t most_bins = (int64_t)method->most_bins;
    if (!call_converts(call, 0, real, error) || !call_converts(call, 1, type, error) ||
        (call->argument_count == 3 &&
         !call_reads_integer(call, 2, 2, MAX_BIN_COUNT, &most_bins, error)))
        return false;
    method->most_bins = (size_t)most_bins;
    method->fractions = read_fractions(call, error);
    call->data = method;
    return method->fractions && call_aggregates(call, type, &binned);
}

static bool bind_histogram(Call *call, Error *error) {
    int64_t most_bins;
    if (!call_expects_count(call, 2, 2, error) ||
        !call_converts(call, 0, type_of(TYPE_DOUBLE), error) ||
        !call_reads_integer(call, 1, 2, MAX_BIN_COUNT, &most_bins, error))
        return false;
    FieldList fields = {0};
    LIST_PUSH(call->arena, fields, {.name = "x", .type = type_of(TYPE_DOUBLE)});
    LIST_PUSH(call->arena, fields, {.name = "y", .type = type_of(TYPE_DOUBLE)});
    call->data = ARENA_MAKE(call->arena, Method, .most_bins = (size_t)most_bins);
    return call_aggregates(call, type_array(call->arena, type_struct(call->arena, fields)),
                           &binned);
}

#define PERCENTILE(name, usage, summary, method, bins)                               \
    {                                                                                \
        name, FUNCTION_AGGREGATE, usage, summary, bind_percentile, &(const Method) { \
            method, NULL, bins                                                       \
        }                                                                            \
    }

const Function percentile_functions[] = {
    PERCENTILE("percentile", "percentile(number, fraction or array)",
               "The exact percentile, interpolated between the two nearest values.", continuous,
               INT64_MAX),
    PERCENTILE("percentile_cont", "percentile_cont(number, fraction or array)",
               "The same as percentile.", continuous, INT64_MAX),
    PERCENTILE("percentile_disc", "percentile_disc(number, fraction or array)",
               "The higher of the two values that percentile would blend.", discrete, INT64_MAX),
    PERCENTILE("percentile_approx", "percentile_approx(number, fraction or array[, bins])",
               "The percentile estimated from a histogram, of 10,000 bins by default.", approximate,
               DEFAULT_BIN_COUNT),
    {"histogram_numeric", FUNCTION_AGGREGATE, "histogram_numeric(number, bins)",
     "The centres x and heights y of a histogram with bins of uneven width.", bind_histogram, NULL},
    {0},
};
