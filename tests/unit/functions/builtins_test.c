// Rules that hold for every function in the table, tried on random arguments.
#include "base/characters.h"
#include "functions/builtins.h"
#include "functions/casts/cast.h"
#include "support.h"
#include "types/compare.h"

enum {
    ROWS = 70,
    MOST_ARGUMENTS = 4
};

static const Type *random_type(Arena *arena, uint64_t *seed) {
    uint64_t choice = test_random(seed) % 30;
    if (choice < TYPE_ARRAY && choice != TYPE_DECIMAL)
        return type_of((TypeKind)choice);
    if (choice == 18)
        return type_array(arena, random_type(arena, seed));
    if (choice == 19)
        return type_map(arena, type_of(TYPE_STRING), random_type(arena, seed));
    if (choice >= 23)
        return type_of(choice % 3 ? TYPE_STRING : TYPE_INT);
    int precision = 1 + (int)(test_random(seed) % DECIMAL_MAX_PRECISION);
    return type_decimal(arena, precision, (int)(test_random(seed) % (unsigned)(precision + 1)));
}

static Bytes random_text(uint64_t *seed) {
    static const char *const texts[] = {
        "",
        "a",
        "7",
        "-12.5",
        "1e300",
        "0.5",
        "%a_",
        "a,b:c",
        "é世\x80\xFF",
        "2020-02-29 01:02:03.4",
        "yyyy-MM-dd[ z]",
        "[a&&[^b]]+\\b",
        "$.a[*]",
        "{\"a\":[1,\"\t\\ud83d\"]} x",
        "%05d %s %e",
        "UTF-16",
        "#,##0.0#",
        "HOST",
        "day",
        "http://example.com/a?b=c",
        "99999999999999999999999999999999999999",
        "a long string with no meaning at all",
    };
    return bytes_of(texts[test_random(seed) % COUNT_OF(texts)]);
}

// A NULL row holds bytes that are no value.
static void set_random(Column *column, size_t row, uint64_t *seed) {
    const Type *type = column->type;
    if (type->kind == TYPE_VOID || test_random(seed) % 8 == 0) {
        memset((char *)column->values + row * type->width_bytes, 0x7F, type->width_bytes);
        column_set_null(column, row);
    } else if (type->layout == LAYOUT_LIST) {
        size_t length = test_random(seed) % 4;
        size_t first = column_set_list(column, row, length);
        for (size_t i = first; i < first + length; i++) {
            if (type->kind == TYPE_MAP)
                column_set_bytes(column->children[0]->children[0], i, random_text(seed));
            set_random(type->kind == TYPE_MAP ? column->children[0]->children[1]
                                              : column->children[0],
                       i, seed);
        }
    } else if (type->layout == LAYOUT_STRING) {
        column_set_bytes(column, row, random_text(seed));
    } else if (type->layout == LAYOUT_REAL) {
        static const double values[] = {0, -1.5, 2.675, 1e30, -1e-30, NAN, INFINITY};
        column_set_real(column, row, values[test_random(seed) % COUNT_OF(values)]);
    } else if (type->kind == TYPE_DECIMAL) {
        Int128 limit = 1;
        for (uint64_t digits = test_random(seed) % (type->precision + 1U); digits; digits--)
            limit *= 10;
        column_set_integer(column, row, test_random(seed) % 2 ? limit - 1 : (1 - limit) / 7);
    } else {
        int64_t value = type->kind == TYPE_BIGINT && test_random(seed) % 8 == 0
                            ? INT64_MIN
                            : (int64_t)(test_random(seed) % 45) - 5;
        column_set_integer(column, row, type->kind == TYPE_BOOLEAN ? value & 1 : value);
    }
}

static Column *random_column(Arena *arena, const Type *type, uint64_t *seed) {
    Column *column = column_create(arena, type, ROWS);
    for (size_t row = 0; row < ROWS; row++)
        set_random(column, row, seed);
    return column;
}

static Call *bind(const Context *context, Arena *arena, const char *name,
                  const Column *const *arguments, size_t count) {
    Call *call = ARENA_MAKE(arena, Call,
                            .function = registry_find(context->registry, REGISTRY_FUNCTION, name),
                            .context = context, .arena = arena, .argument_count = count,
                            .argument_types = ARENA_ARRAY(arena, const Type *, count),
                            .constants = ARENA_ARRAY(arena, const Column *, count));
    for (size_t i = 0; i < count; i++)
        call->argument_types[i] = arguments[i]->type;
    Error error;
    return call->function->bind && call->function->bind(call, &error) ? call : NULL;
}

// Over `count` rows from `first`, as one group if it is an aggregate. NULL if it fails.
static const Column *run(const Call *call, const Column *const *columns, uint32_t first,
                         size_t count) {
    Arena *arena = call->arena;
    uint32_t rows[ROWS];
    void *states[ROWS];
    void *state =
        call->aggregate ? arena_allocate_zeroed(arena, call->aggregate->state_size) : NULL;
    for (uint32_t i = 0; i < ROWS; i++) {
        rows[i] = first + i;
        states[i] = state;
    }
    Column *result = column_create(arena, call->result_type, call->aggregate ? 1 : count);
    const Column *arguments[MOST_ARGUMENTS];
    for (size_t i = 0; i < call->argument_count; i++) {
        arguments[i] = column_gather(arena, columns[i], (Selection){rows, count});
        if (!call->sees_nulls)
            column_add_nulls(result, arguments[i]);
    }
    void *scratch = NULL;
    Invocation invocation = {call, arguments, count, arena, &scratch, arena};
    Error error;
    if (!call->aggregate)
        return call->kernel(&invocation, result, &error) ? result : NULL;
    assert_true(call->aggregate->update(&invocation, states, &error));
    invocation.row_count = 1;
    assert_true(call->aggregate->finish(&invocation, states, result, &error));
    return result;
}

static void check_rows_alone(const Call *call, const Column *const *arguments) {
    const Column *whole = run(call, arguments, 0, ROWS);
    for (uint32_t row = 0; row < ROWS; row++) {
        const Column *alone = run(call, arguments, row, 1);
        if (whole && !call->is_volatile && (!alone || compare_rows(whole, row, alone, 0)))
            fail_msg("%s differs for row %u alone", call->function->name, row);
    }
}

static void check_merging(const Call *call, const Column *const *arguments) {
    const Aggregate *aggregate = call->aggregate;
    const Column *whole = run(call, arguments, 0, ROWS);
    if (!aggregate->merge_function)
        return;
    const Call *partial = aggregate->partial_function
                              ? bind(call->context, call->arena, aggregate->partial_function,
                                     arguments, call->argument_count)
                              : call;
    Column *parts = column_create(call->arena, partial->result_type, ROWS);
    for (uint32_t row = 0; row < ROWS; row++)
        column_set_from(parts, row, run(partial, arguments, row, 1), 0);
    const Column *const *columns = (const Column *const *)&parts;
    const Call *merge = bind(call->context, call->arena, aggregate->merge_function, columns, 1);
    if (!type_equal(merge->result_type, call->result_type) ||
        compare_rows(whole, 0, run(merge, columns, 0, ROWS), 0))
        fail_msg("%s differs when merged", call->function->name);
}

static void check_function(const Context *context, Arena *arena, const char *name, uint64_t *seed) {
    const Column *arguments[MOST_ARGUMENTS];
    size_t count = test_random(seed) % (MOST_ARGUMENTS + 1);
    for (size_t i = 0; i < count; i++)
        arguments[i] = column_create(arena, random_type(arena, seed), 0);
    const Call *first = bind(context, arena, name, arguments, count);
    if (!first)
        return;
    Error error;
    for (size_t i = 0; i < count; i++) {
        arguments[i] = cast_column(context, arena, random_column(arena, arguments[i]->type, seed),
                                   first->argument_types[i], &error);
        if (!arguments[i])
            return;
    }
    const Call *call = bind(context, arena, name, arguments, count);
    bool is_same = call && type_equal(call->result_type, first->result_type);
    for (size_t i = 0; is_same && i < count; i++)
        is_same = type_equal(call->argument_types[i], arguments[i]->type);
    if (!is_same)
        fail_msg("%s binds differently the second time", name);
    else if (call->aggregate)
        check_merging(call, arguments);
    else if (call->function->kind != FUNCTION_WINDOW)
        check_rows_alone(call, arguments);
}

static void test_every_function(void **state) {
    Registry registry = {0};
    functions_register(*state, &registry);
    const Context *context = test_context(*state, &registry);
    Arena *arena = arena_create_child(*state);
    uint64_t seed = 4;
    FOR_EACH (name, registry.names[REGISTRY_FUNCTION]) {
        for (int i = 0; i < 400 && **name != '$'; i++) {
            check_function(context, arena, *name, &seed);
            arena_reset(arena);
        }
    }
}

static void test_finding_agrees_with_memmem(void **state UNUSED) {
    uint64_t seed = 5;
    for (int i = 0; i < 50000; i++) {
        char letters[100];
        for (size_t j = 0; j < sizeof letters; j++)
            letters[j] = (char)('a' + test_random(&seed) % 2);
        Bytes text = {letters, test_random(&seed) % 90};
        Bytes part = {letters + 90, test_random(&seed) % 10};
        assert_ptr_equal(text_find(text, part),
                         memmem(text.data, text.length, part.data, part.length));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {ARENA_TEST(test_every_function),
                                       ARENA_TEST(test_finding_agrees_with_memmem)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
