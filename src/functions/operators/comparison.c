// The comparison operators. All are made of "equal" and "less", with the sides swapped or the
// answer inverted.
#include "functions/operators/comparison.h"

#include "functions/row.h"
#include "functions/tables.h"
#include "types/compare.h"

typedef struct Comparison {
    bool is_order;
    bool swaps;
    bool inverts;
} Comparison;

// Rows that are NULL in `rows` need no answer.
typedef void CompareLoop(const Column *left, const Column *right, const Column *rows, bool inverts,
                         uint8_t *restrict answers);

// NOLINTBEGIN(bugprone-macro-parentheses): `Value` is a type.
#define LOOP(name, Value, test)                                                              \
    VECTORISED static void name(const Column *left, const Column *right, const Column *rows, \
                                bool inverts, uint8_t *restrict answers) {                   \
        const Value *lefts = left->values;                                                   \
        const Value *rights = right->values;                                                 \
        for (size_t row = 0, count = rows->count; row < count; row++)                        \
            answers[row] = (uint8_t)(test(lefts[row], rights[row]) ^ inverts);               \
    }
// NOLINTEND(bugprone-macro-parentheses)
#define EQUAL(left, right) ((left) == (right))
#define LESS(left, right) ((left) < (right))
// As compare_reals, without branches.
#define IS_NAN(value) ((value) != (value))
#define REAL_EQUAL(left, right) (EQUAL(left, right) | (IS_NAN(left) & IS_NAN(right)))
#define REAL_LESS(left, right) (!((left) >= (right)) & !IS_NAN(left))

LOOP(equal_8, int8_t, EQUAL)
LOOP(equal_16, int16_t, EQUAL)
LOOP(equal_32, int32_t, EQUAL)
LOOP(equal_64, int64_t, EQUAL)
LOOP(equal_128, Int128, EQUAL)
LOOP(equal_floats, float, REAL_EQUAL)
LOOP(equal_doubles, double, REAL_EQUAL)
LOOP(less_8, int8_t, LESS)
LOOP(less_16, int16_t, LESS)
LOOP(less_32, int32_t, LESS)
LOOP(less_64, int64_t, LESS)
LOOP(less_128, Int128, LESS)
LOOP(less_floats, float, REAL_LESS)
LOOP(less_doubles, double, REAL_LESS)

// Short strings take no branch that depends on the answer.
static void equal_strings(const Column *left, const Column *right, const Column *rows, bool inverts,
                          uint8_t *restrict answers) {
    const StringView *lefts = left->values;
    const StringView *rights = right->values;
    for (size_t row = 0, count = rows->count; row < count; row++) {
        uint64_t start_differs = lefts[row].words[0] ^ rights[row].words[0];
        bool is_equal = !(start_differs | (lefts[row].words[1] ^ rights[row].words[1]));
        if (!(start_differs | (lefts[row].length <= STRING_INLINE_BYTES)) &&
            !column_is_null(rows, row))
            is_equal = string_view_equal(&lefts[row], &rights[row]);
        answers[row] = is_equal ^ inverts;
    }
}

static inline uint32_t ordered_prefix(const StringView *view) {
    return __builtin_bswap32((uint32_t)(view->words[0] >> 32));
}

static void less_strings(const Column *left, const Column *right, const Column *rows, bool inverts,
                         uint8_t *restrict answers) {
    const StringView *lefts = left->values;
    const StringView *rights = right->values;
    for (size_t row = 0, count = rows->count; row < count; row++) {
        bool is_less = ordered_prefix(&lefts[row]) < ordered_prefix(&rights[row]);
        if (ordered_prefix(&lefts[row]) == ordered_prefix(&rights[row]) &&
            !column_is_null(rows, row))
            is_less =
                bytes_compare(string_view_bytes(&lefts[row]), string_view_bytes(&rights[row])) < 0;
        answers[row] = is_less ^ inverts;
    }
}

// The order of a map's entries does not count.
static bool maps_are_equal(const Column *left, const Column *right, size_t row) {
    ListEntry lefts = column_list(left, row);
    ListEntry rights = column_list(right, row);
    bool is_equal = lefts.length == rights.length;
    for (size_t i = 0; is_equal && i < lefts.length; i++) {
        is_equal = false;
        for (size_t j = 0; !is_equal && j < rights.length; j++)
            is_equal = !compare_rows(left->children[0], lefts.offset + i, right->children[0],
                                     rights.offset + (i + j) % rights.length);
    }
    return is_equal;
}

static void equal_nested(const Column *left, const Column *right, const Column *rows, bool inverts,
                         uint8_t *restrict answers) {
    bool is_map = left->type->kind == TYPE_MAP;
    FOR_EACH_VALID_ROW (row, rows)
        answers[row] =
            (is_map ? maps_are_equal(left, right, row) : !compare_rows(left, row, right, row)) ^
            inverts;
}

static CompareLoop *choose_loop(const Type *type, bool is_order) {
    static CompareLoop *const integer_loops[][5] = {
        {equal_8, equal_16, equal_32, equal_64, equal_128},
        {less_8, less_16, less_32, less_64, less_128},
    };
    if (type->layout == LAYOUT_INTEGER)
        return integer_loops[is_order][width_rank(type)];
    if (type->kind == TYPE_FLOAT)
        return is_order ? less_floats : equal_floats;
    if (type->kind == TYPE_DOUBLE)
        return is_order ? less_doubles : equal_doubles;
    if (type->layout == LAYOUT_STRING)
        return is_order ? less_strings : equal_strings;
    return equal_nested;
}

void comparison_find_equal(const Column *left, const Column *right, const Column *rows,
                           uint8_t *matches) {
    choose_loop(left->type, false)(left, right, rows, false, matches);
}

static bool compare(const Invocation *invocation, Column *result, Error *error UNUSED) {
    const Comparison *comparison = invocation->call->function->definition;
    const Column *left = invocation->arguments[comparison->swaps];
    const Column *right = invocation->arguments[!comparison->swaps];
    choose_loop(left->type, comparison->is_order)(left, right, result, comparison->inverts,
                                                  result->values);
    return true;
}

static bool bind_comparison(Call *call, Error *error) {
    const Comparison *comparison = call->function->definition;
    if (!call_expects_count(call, 2, 2, error) || !comparison_unify(call, error))
        return false;
    if (comparison->is_order && type_is_nested(call->argument_types[0]))
        return call_refuses(call, 0, "of a primitive type", error);
    return call_returns(call, type_of(TYPE_BOOLEAN), compare);
}

static bool compare_with_nulls(const Invocation *invocation, Column *result, Error *error UNUSED) {
    const Column *left = invocation->arguments[0];
    const Column *right = invocation->arguments[1];
    uint8_t *answers = result->values;
    Column rows = *result;
    column_add_nulls(&rows, left);
    column_add_nulls(&rows, right);
    comparison_find_equal(left, right, &rows, answers);
    for (size_t row = 0; rows.validity && row < rows.count; row++) {
        if (column_is_null(&rows, row))
            answers[row] = column_is_null(left, row) && column_is_null(right, row);
    }
    return true;
}

// The detail is the sign that compare_rows gives for a better value.
static bool pick_extreme(Row *row) {
    const Column *best = row->arguments[0];
    for (size_t i = 1; i < row->argument_count; i++) {
        int order = compare_rows(row->arguments[i], row->index, best, row->index);
        if (order && (order > 0) == (*(const int *)row_detail(row) > 0))
            best = row->arguments[i];
    }
    return return_from(row, best, row->index);
}

static inline bool pick_extreme_integer(Row *row) {
    bool wants_largest = *(const int *)row_detail(row) > 0;
    int64_t best = row_integer(row, 0);
    for (size_t i = 1; i < row->argument_count; i++) {
        int64_t value = row_integer(row, i);
        best = (value > best) == wants_largest ? value : best;
    }
    return return_integer(row, best);
}

static bool pick_extreme_integers(const Invocation *invocation, Column *result, Error *error) {
    return run_inlined(invocation, result, pick_extreme_integer, error);
}

static bool refine_extreme(Call *call, Error *error) {
    const Type *common = call->argument_types[0];
    for (size_t i = 1; i < call->argument_count; i++) {
        common = type_common_for_comparison(call->arena, common, call->argument_types[i]);
        if (!common)
            return call_refuses(call, i, "comparable with those before it", error);
    }
    for (size_t i = 0; i < call->argument_count; i++)
        call->argument_types[i] = common;
    bool is_narrow = common->layout == LAYOUT_INTEGER && common->width_bytes <= sizeof(int64_t);
    return call_returns(call, common, is_narrow ? pick_extreme_integers : kernel_rows);
}

#define COMPARISON(name, summary, ...)                                                         \
    {                                                                                          \
        name, FUNCTION_SCALAR, "a " name " b", summary, bind_comparison, &(const Comparison) { \
            __VA_ARGS__                                                                        \
        }                                                                                      \
    }

const Function comparison_functions[] = {
    COMPARISON("=", "Whether the two are equal.", .is_order = false),
    COMPARISON("<>", "Whether the two differ.", .inverts = true),
    COMPARISON("<", "Whether a is less than b.", .is_order = true),
    COMPARISON(">", "Whether a is greater than b.", .is_order = true, .swaps = true),
    COMPARISON(">=", "Whether a is at least b.", .is_order = true, .inverts = true),
    COMPARISON("<=", "Whether a is at most b.", .is_order = true, .swaps = true, .inverts = true),
    SCALAR("<=>", "a <=> b", "Whether the two are equal or both NULL.", "any any -> boolean",
           .kernel = compare_with_nulls, .refine = comparison_unify, .sees_nulls = true),
    SCALAR("greatest", "greatest(a, b, ...)", "The largest argument, or NULL if any is NULL.",
           "primitive primitive primitive*", pick_extreme, .refine = refine_extreme,
           .detail = &(const int){1}),
    SCALAR("least", "least(a, b, ...)", "The smallest argument, or NULL if any is NULL.",
           "primitive primitive primitive*", pick_extreme, .refine = refine_extreme,
           .detail = &(const int){-1}),
    {0},
};
