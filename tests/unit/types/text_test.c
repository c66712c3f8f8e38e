#include "support.h"
#include "types/text_format.h"
#include "types/text_parse.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static const char *printed(Arena *arena, const Column *column) {
    Buffer *text = buffer_create(arena);
    text_append_value(text, column, 0, zone_find(arena, bytes_of("Asia/Shanghai")));
    return buffer_text(text);
}

static void fields_read_and_print_as_in_hive(void **state) {
    Arena *arena = *state;
    const Type *money = type_decimal(arena, 4, 2);
    const Type *widest = type_decimal(arena, 38, 10);
    const struct {
        const Type *type;
        const char *text;
        const char *expected;
    } cases[] = {
        {type_of(TYPE_INT), "+007", "7"},
        {type_of(TYPE_INT), "-.5", "0"},
        {type_of(TYPE_INT), "1.", "1"},
        {type_of(TYPE_INT), " 1", "NULL"},
        {type_of(TYPE_INT), ".", "NULL"},
        {type_of(TYPE_INT), "1e2", "NULL"},
        {type_of(TYPE_TINYINT), "-128", "-128"},
        {type_of(TYPE_TINYINT), "128", "NULL"},
        {type_of(TYPE_BIGINT), "-9223372036854775808", "-9223372036854775808"},
        {type_of(TYPE_BIGINT), "9223372036854775808", "NULL"},
        {type_of(TYPE_BIGINT), "18446744073709551617", "NULL"},
        {type_of(TYPE_BOOLEAN), "TRUE", "true"},
        {type_of(TYPE_BOOLEAN), "t", "NULL"},
        {type_of(TYPE_DOUBLE), " 1.5f ", "1.5"},
        {type_of(TYPE_DOUBLE), "0x1p3", "8.0"},
        {type_of(TYPE_DOUBLE), "0x10", "NULL"},
        {type_of(TYPE_DOUBLE), "nan", "NULL"},
        {type_of(TYPE_DOUBLE), "+NaN", "NaN"},
        {type_of(TYPE_DOUBLE), "-1e400", "-Infinity"},
        {type_of(TYPE_DOUBLE), "1e-400", "0.0"},
        {type_of(TYPE_DOUBLE), "-0", "-0.0"},
        {type_of(TYPE_DOUBLE), "1e", "NULL"},
        {type_of(TYPE_DOUBLE), "1e7", "1.0E7"},
        {type_of(TYPE_DOUBLE), "9999999.125", "9999999.125"},
        {type_of(TYPE_DOUBLE), ".001", "0.001"},
        {type_of(TYPE_DOUBLE), ".00099", "9.9E-4"},
        {type_of(TYPE_DOUBLE), "5e-324", "4.9E-324"},
        {type_of(TYPE_DOUBLE), "1200", "1200.0"},
        {type_of(TYPE_FLOAT), "0.1", "0.1"},
        {type_of(TYPE_FLOAT), "1200", "1200.0"},
        {type_of(TYPE_FLOAT), "1e-45", "1.4E-45"},
        {type_of(TYPE_FLOAT), "1e39", "Infinity"},
        {money, "1.255", "1.26"},
        {money, "-0.001", "0.00"},
        {money, "-.05", "-0.05"},
        {money, "99.994", "99.99"},
        {money, "99.995", "NULL"},
        {money, " 1E+1 ", "10.00"},
        {money, "5e-3", "0.01"},
        {money, "1d", "NULL"},
        {widest, "-9999999999999999999999999999.9999999999",
         "-9999999999999999999999999999.9999999999"},
        {widest, "1e-10", "0.0000000001"},
        {widest, "1e28", "NULL"},
        {type_with_length(arena, TYPE_CHAR, 3), "é", "é  "},
        {type_with_length(arena, TYPE_VARCHAR, 2), "中文字", "中文"},
        {type_of(TYPE_DATE), "20-1-2 x", "0020-01-02"},
        {type_of(TYPE_DATE), "2020-02-30", "NULL"},
        {type_of(TYPE_DATE), "2020-01-002", "NULL"},
        {type_of(TYPE_DATE), "-2020-01-02", "-2020-01-02"},
        {type_of(TYPE_DATE), "10000-01-02", "NULL"},
        {type_of(TYPE_TIMESTAMP), "1-1-1T1:1:1.50", "0001-01-01 01:01:01.5"},
        {type_of(TYPE_TIMESTAMP), "2020-01-02", "NULL"},
        {type_of(TYPE_TIMESTAMP), "2020-01-02 03:04:05Z", "NULL"},
        {type_of(TYPE_TIMESTAMP), "2020-01-02 24:00:00", "NULL"},
        {type_of(TYPE_TIMESTAMP_LOCAL), "2020-01-02 03:04:05Z",
         "2020-01-02 11:04:05.0 Asia/Shanghai"},
        {type_of(TYPE_TIMESTAMP_LOCAL), "2020-01-02", "2020-01-02 00:00:00.0 Asia/Shanghai"},
        {type_of(TYPE_INTERVAL_YEAR_MONTH), "-1-2", "-1-2"},
        {type_of(TYPE_INTERVAL_YEAR_MONTH), "1-12", "NULL"},
        {type_of(TYPE_INTERVAL_DAY_TIME), "-1 2:3:4.5", "-1 02:03:04.500000000"},
    };
    const Zone *zone = zone_find(arena, bytes_of("Asia/Shanghai"));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Column *column = column_create(arena, cases[i].type, 1);
        bool is_read = text_parse_field(bytes_of(cases[i].text), zone, column, 0);
        assert_string_equal(is_read ? printed(arena, column) : "NULL", cases[i].expected);
    }
}

static void a_cast_takes_what_it_can_of_a_timestamp(void **state) {
    static const char *const cases[][2] = {
        {"2020-01-02 x", "2020-01-02 00:00:00"},
        {"2020-01-02 03:04", "2020-01-02 03:04:00"},
        {"2020-01-02T03:04:05.1Z", "2020-01-02 03:04:05.1"},
        {"2020-01-02 03:04:05.1234567891", "2020-01-02 03:04:05.123456789"},
    };
    Column *column = column_create(*state, type_of(TYPE_TIMESTAMP), 1);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(text_parse_timestamp(bytes_of(cases[i][0]), column->values));
        assert_string_equal(printed(*state, column), cases[i][1]);
    }
}

static void numbers_survive_being_printed(void **state) {
    Arena *arena = *state;
    uint64_t seed = 1;
    for (size_t round = 0; round < 20000; round++) {
        int64_t integer = (int64_t)test_random(&seed) >> test_random(&seed) % 64;
        Column *column = column_create(arena, type_of(TYPE_BIGINT), 1);
        column_set_integer(column, 0, integer);
        assert_string_equal(printed(arena, column), arena_format(arena, "%" PRId64, integer));

        int scale = (int)(test_random(&seed) % 39);
        Int128 unscaled =
            round % 2 ? integer : (Int128)integer * (int64_t)(test_random(&seed) >> 2);
        Int128 read_unscaled;
        column = column_create(arena, type_decimal(arena, 38, scale), 1);
        column_set_integer(column, 0, unscaled);
        assert_true(
            text_parse_decimal(bytes_of(printed(arena, column)), 38, scale, &read_unscaled));
        assert_true(read_unscaled == unscaled);

        double real =
            round % 2 ? (double)integer / 100 : ldexp((double)integer, (int)(round % 2000) - 1100);
        double read_real;
        column = column_create(arena, type_of(TYPE_DOUBLE), 1);
        column_set_real(column, 0, real);
        assert_true(text_parse_double(bytes_of(printed(arena, column)), &read_real));
        assert_memory_equal(&read_real, &real, sizeof real);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ARENA_TEST(fields_read_and_print_as_in_hive),
        ARENA_TEST(a_cast_takes_what_it_can_of_a_timestamp),
        ARENA_TEST(numbers_survive_being_printed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
