// An aggregate: product(x) multiplies the values that are not NULL.
#include <osmia/plugin.h>

// It starts as zeros.
typedef struct Product {
    bool has_value;
    double value;
} Product;

static void multiply(Product *product, double factor) {
    *product = (Product){true, product->has_value ? product->value * factor : factor};
}

static bool update(const Invocation *invocation, void *const *states, UNUSED Error *error) {
    FOR_EACH_VALID_ROW (row, invocation->arguments[0])
        multiply(states[row], column_real(invocation->arguments[0], row));
    return true;
}

static void combine(const Invocation *invocation, void *const *sources, void *const *targets) {
    for (size_t row = 0; row < invocation->row_count; row++) {
        const Product *source = sources[row];
        if (source->has_value)
            multiply(targets[row], source->value);
    }
}

static bool finish(const Invocation *invocation, void *const *states, Column *result,
                   UNUSED Error *error) {
    for (size_t row = 0; row < invocation->row_count; row++) {
        const Product *product = states[row];
        column_set_real(result, row, product->value);
        if (!product->has_value)
            column_set_null(result, row);
    }
    return true;
}

static bool bind(Call *call, Error *error) {
    // The product of the products of parts is the whole one, so each scanning thread can do its
    // own.
    static const Aggregate aggregate = {sizeof(Product), update, combine, finish,
                                        .merge_function = "product"};
    return call_expects_count(call, 1, 1, error) &&
           call_converts(call, 0, type_of(TYPE_DOUBLE), error) &&
           call_aggregates(call, type_of(TYPE_DOUBLE), &aggregate);
}

static const Function function = {.name = "product",
                                  .kind = FUNCTION_AGGREGATE,
                                  .usage = "product(number)",
                                  .summary = "The product of the values that are not NULL.",
                                  .bind = bind};

static void add_to(Arena *arena, Registry *registry) {
    registry_add(arena, registry, REGISTRY_FUNCTION, function.name, &function);
}

const OsmiaPlugin osmia_plugin = {OSMIA_PLUGIN_VERSION, "aggregate", add_to};
