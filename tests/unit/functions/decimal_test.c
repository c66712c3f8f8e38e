#include "support.h"
#include "types/decimal.h"

#include <math.h>

static Decimal random_decimal(uint64_t *seed, int most_digits, int most_scale) {
    UInt128 bits = (UInt128)test_random(seed) << 64 | test_random(seed);
    Int128 magnitude =
        (Int128)(bits % (UInt128)decimal_powers[1 + test_random(seed) % (unsigned)most_digits]);
    return (Decimal){test_random(seed) % 2 ? magnitude : -magnitude,
                     (int)(test_random(seed) % (unsigned)(most_scale + 1))};
}

static void test_small_operations_agree_with_plain_integers(void **state) {
    uint64_t seed = 1;
    const Type *type = type_decimal(*state, 38, 8);
    for (int i = 0; i < 20000; i++) {
        Decimal left = random_decimal(&seed, 14, 8);
        Decimal right = {random_decimal(&seed, 14, 0).unscaled | 1, 8};
        Int128 aligned = left.unscaled * decimal_powers[8 - left.scale];
        Int128 result;
        assert_true(decimal_subtract(left, right, type, &result) &&
                    result == aligned - right.unscaled);
        assert_true(decimal_remainder(left, right, type, &result) &&
                    result == aligned % right.unscaled);
        Int128 halves = aligned * decimal_powers[8] * 2 / right.unscaled;
        assert_true(decimal_divide(left, right, type, &result) &&
                    result == halves / 2 + halves % 2);
    }
}

// Both steps pass through more than 128 bits.
static void test_dividing_a_long_product_gives_the_factor_back(void **state) {
    uint64_t seed = 2;
    for (int i = 0; i < 20000; i++) {
        Decimal whole = {random_decimal(&seed, 17, 0).unscaled, 0};
        Decimal factor = {decimal_powers[37] + random_decimal(&seed, 36, 0).unscaled, 37};
        Int128 product;
        Int128 quotient;
        assert_true(decimal_multiply(whole, factor, type_decimal(*state, 38, 20), &product));
        assert_true(decimal_divide((Decimal){product, 20}, factor, type_decimal(*state, 38, 18),
                                   &quotient));
        assert_true(quotient == whole.unscaled * decimal_powers[18]);
    }
}

static void test_overflow_is_reported(void **state) {
    const Type *type = type_decimal(*state, 38, 0);
    Decimal largest = {decimal_powers[38] - 1, 0};
    Int128 result;
    assert_false(decimal_add(largest, (Decimal){5, 1}, type, &result));
    assert_true(decimal_add(largest, (Decimal){4, 1}, type, &result) && result == largest.unscaled);
    assert_false(decimal_multiply(largest, largest, type, &result));
    assert_false(decimal_divide(largest, (Decimal){1, 38}, type_decimal(*state, 38, 6), &result));
    assert_false(decimal_convert((Decimal){1, -300}, type, &result));
}

static void test_doubles_survive_as_decimals(void **state UNUSED) {
    uint64_t seed = 3;
    for (int i = 0; i < 20000; i++) {
        uint64_t bits = test_random(&seed);
        double value;
        memcpy(&value, &bits, sizeof value);
        assert_true(!isfinite(value) ||
                    decimal_to_real(decimal_of_real(value, false), false) == value);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ARENA_TEST(test_small_operations_agree_with_plain_integers),
        ARENA_TEST(test_dividing_a_long_product_gives_the_factor_back),
        ARENA_TEST(test_overflow_is_reported),
        ARENA_TEST(test_doubles_survive_as_decimals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
