#include "storage/partition.h"
#include "support.h"

static FieldList two_columns(Arena *arena) {
    FieldList columns = {0};
    LIST_PUSH(arena, columns, {.name = "site", .type = type_of(TYPE_STRING)});
    LIST_PUSH(arena, columns, {.name = "n", .type = type_of(TYPE_INT)});
    return columns;
}

static void names_are_escaped_both_ways(void **state) {
    FieldList columns = two_columns(*state);
    const char *values[] = {"../a b:%41=中\n", ""};
    const char *name = partition_name(*state, &columns, (TextList){values, 2, 2});
    assert_string_equal(name, "site=..%2Fa b%3A%2541%3D中%0A/n=" DEFAULT_PARTITION_NAME);
    TextList parsed;
    assert_true(partition_parse_name(*state, &columns, bytes_of(name), &parsed));
    assert_string_equal(parsed.items[0], values[0]);
    assert_string_equal(parsed.items[1], DEFAULT_PARTITION_NAME);
    assert_true(partition_parse_name(*state, &columns, bytes_of("SITE=5%x%00%/n=%31"), &parsed));
    assert_string_equal(parsed.items[0], "5%x%00%");
    assert_string_equal(parsed.items[1], "1");
}

static void other_folders_are_not_partitions(void **state) {
    static const char *const names[] = {"site=a", "n=1/site=a", "site=a/n=", "site=a/n=1/more",
                                        "site/n=1"};
    FieldList columns = two_columns(*state);
    TextList parsed;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_false(partition_parse_name(*state, &columns, bytes_of(names[i]), &parsed));
}

int main(void) {
    const struct CMUnitTest tests[] = {ARENA_TEST(names_are_escaped_both_ways),
                                       ARENA_TEST(other_folders_are_not_partitions)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
