// NOT, and the tests that are never NULL.
#include "functions/row.h"
#include "functions/tables.h"

// What a test gives for each kind of value.
typedef struct Truths {
    uint8_t for_null;
    uint8_t for_false;
    uint8_t for_true;
} Truths;

VECTORISED static bool invert(const Invocation *invocation, Column *result, Error *error UNUSED) {
    const uint8_t *values = invocation->arguments[0]->values;
    uint8_t *restrict answers = result->values;
    for (size_t row = 0, count = result->count; row < count; row++)
        answers[row] = !values[row];
    return true;
}

static bool test(const Invocation *invocation, Column *result, Error *error UNUSED) {
    const Signature *signature = invocation->call->function->definition;
    Truths truths = *(const Truths *)signature->detail;
    const Column *column = invocation->arguments[0];
    const uint8_t *values = column->values;
    uint8_t *restrict answers = result->values;
    size_t count = result->count;
    if (truths.for_false == truths.for_true) {
        memset(answers, truths.for_true, count);
    } else {
        for (size_t row = 0; row < count; row++)
            answers[row] = values[row] ? truths.for_true : truths.for_false;
    }
    for (size_t word = 0; column->validity && word < validity_words(count); word++) {
        for (uint64_t nulls = ~column->validity[word]; nulls; nulls &= nulls - 1) {
            size_t row = word * 64 + (size_t)__builtin_ctzll(nulls);
            if (row < count)
                answers[row] = truths.for_null;
        }
    }
    return true;
}

#define TEST(name, usage, summary, type, ...)                                            \
    SCALAR(name, usage, summary, type " -> boolean", .kernel = test, .sees_nulls = true, \
           .detail = &(const Truths){__VA_ARGS__})

const Function logic_functions[] = {
    SCALAR("not", "NOT a", "True for false, and false for true.", "boolean -> boolean",
           .kernel = invert),
    TEST("isnull", "a IS NULL", "Whether a is NULL.", "any", 1, 0, 0),
    TEST("isnotnull", "a IS NOT NULL", "Whether a has a value.", "any", 0, 1, 1),
    TEST("istrue", "a IS TRUE", "Whether a is true.", "boolean", 0, 0, 1),
    TEST("isfalse", "a IS FALSE", "Whether a is false.", "boolean", 0, 1, 0),
    TEST("isnottrue", "a IS NOT TRUE", "Whether a is false or NULL.", "boolean", 1, 1, 0),
    TEST("isnotfalse", "a IS NOT FALSE", "Whether a is true or NULL.", "boolean", 1, 0, 1),
    {0},
};
