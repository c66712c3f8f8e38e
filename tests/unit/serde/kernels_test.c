// Every set of kernels that this processor runs must agree with the plain rules.
#include "serde/lazy.h"
#include "support.h"
#include "types/compare.h"
#include "types/text_parse.h"

typedef LIST(const TextKernels *) KernelList;

static KernelList all_kernels(Arena *arena) {
    KernelList list = {0};
    const TextKernels *const choices[] = {&portable_kernels, avx2_kernels(), avx512_kernels()};
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        if (choices[i])
            LIST_PUSH(arena, list, choices[i]);
    }
    return list;
}

static unsigned below(uint64_t *seed, unsigned limit) {
    return (unsigned)(test_random(seed) % limit);
}

static void check_index(const char *data, size_t start, size_t end, const LineIndex *index) {
    size_t mark = 0;
    size_t line = 0;
    assert_int_equal(index->marks[0], start);
    for (size_t i = start; i < end; i++) {
        if (data[i] != 'x')
            assert_int_equal(index->marks[++mark], i + 1);
        if (data[i] == '\n' || data[i] == '\r')
            assert_int_equal(index->line_marks[++line], mark);
    }
    assert_int_equal(index->break_count, line);
    assert_int_equal(index->has_return, memchr(data + start, '\r', end - start) != NULL);
}

static void lines_and_fields_are_found(void **state) {
    enum {
        SIZE = 512
    };
    KernelList kernels = all_kernels(*state);
    uint64_t seed = 2;
    for (size_t round = 0; round < 2000; round++) {
        char data[SIZE + RECORDS_PADDING];
        unsigned rarity = 1 + below(&seed, 1 << below(&seed, 8));
        for (size_t i = 0; i < sizeof data; i++)
            data[i] = "\xFE\xFE\n\rx"[below(&seed, rarity) ? 4 : below(&seed, 4)];
        size_t start = below(&seed, KERNEL_BLOCK_BYTES);
        size_t end = start + below(&seed, SIZE - KERNEL_BLOCK_BYTES);
        FOR_EACH (each, kernels) {
            LineIndex index = {.marks = (uint32_t[SIZE + KERNEL_SLACK]){0},
                               .line_marks = (uint32_t[SIZE + KERNEL_SLACK]){0}};
            (*each)->index_lines(data, start, end, '\xFE', &index);
            check_index(data, start, end, &index);
            assert_int_equal(
                (*each)->count_bytes((Bytes){data + start, end - start}, '\n', '\r', '\n'),
                index.break_count);
        }
    }
}

static void append_digits(Buffer *text, uint64_t *seed, size_t count) {
    for (size_t i = 0; i < count; i++)
        buffer_append_byte(text, (char)('0' + below(seed, 10)));
}

// How the values of one run look. Like a real column's, they mostly look alike.
typedef struct Style {
    unsigned most_digits;
    unsigned places;
    unsigned oddness; // one value in so many is odd
} Style;

static void append_number(Buffer *text, uint64_t *seed, Style style) {
    if (!below(seed, style.oddness))
        buffer_append_byte(text, '-');
    append_digits(text, seed, 1 + below(seed, style.most_digits));
    unsigned places = below(seed, style.oddness) ? style.places : below(seed, 18);
    if (places)
        buffer_append_byte(text, '.');
    append_digits(text, seed, places);
}

static void append_time(Buffer *text, uint64_t *seed, bool has_clock) {
    buffer_format(text, "%04u-%02u-%02u", below(seed, 10000), below(seed, 14), below(seed, 33));
    if (!has_clock)
        return;
    buffer_format(text, " %02u:%02u:%02u", below(seed, 25), below(seed, 61), below(seed, 61));
    if (below(seed, 2)) {
        buffer_append_byte(text, '.');
        append_digits(text, seed, below(seed, 11));
    }
}

static Bytes random_field(Arena *arena, uint64_t *seed, const Type *type, Style style) {
    static const char strays[] = "-+.: eT/09x\xFF\xCA";
    Buffer *text = buffer_create(arena);
    if (type->kind == TYPE_DATE || type->kind == TYPE_TIMESTAMP)
        append_time(text, seed, type->kind == TYPE_TIMESTAMP);
    else if (type->kind == TYPE_BOOLEAN)
        buffer_append_text(text, below(seed, 2) ? "true" : "false");
    else
        append_number(text, seed, style);
    while (!below(seed, style.oddness))
        text->data[below(seed, (unsigned)text->length)] = strays[below(seed, sizeof strays)];
    if (!below(seed, style.oddness))
        text->length = below(seed, (unsigned)text->length);
    return below(seed, style.oddness * 4) ? buffer_bytes(text) : (Bytes){0};
}

static void check_run(Arena *arena, uint64_t *seed, const Type *type) {
    Style style = {1 + below(seed, 1 + below(seed, 21)), below(seed, 4), 2 << below(seed, 9)};
    size_t count = below(seed, 200);
    Bytes *values = ARENA_ARRAY(arena, Bytes, count);
    Column *expected = column_create(arena, type, count);
    Bytes null_text = bytes_of(below(seed, 2) ? "\\N" : "7");
    for (size_t row = 0; row < count; row++) {
        values[row] = random_field(arena, seed, type, style);
        if (!values[row].data || bytes_equal(values[row], null_text) ||
            !text_parse_field(values[row], NULL, expected, row))
            column_set_null(expected, row);
    }
    KernelList kernels = all_kernels(arena);
    FOR_EACH (each, kernels) {
        LazyCodec codec = {.kernels = *each, .has_null_text = true, .null_text = null_text};
        Error error;
        const Column *column =
            lazy_decode_values(&codec, type, 1, values, count, arena, &(Unreadable){0}, &error);
        for (size_t row = 0; row < count; row++) {
            size_t width = type->width_bytes;
            bool is_same = compare_rows(column, row, expected, row) == 0;
            bool points_elsewhere =
                type->layout == LAYOUT_STRING && values[row].length > STRING_INLINE_BYTES;
            if (is_same && !column_is_null(column, row))
                is_same =
                    !memcmp((char *)column->values + row * width,
                            (char *)expected->values + row * width, points_elsewhere ? 8 : width);
            if (!is_same)
                fail_msg("%s misreads \"%.*s\" as %s", (*each)->name, BYTES_FORMAT(values[row]),
                         type_name(arena, type));
        }
    }
}

static void fields_are_parsed_by_the_plain_rules(void **state) {
    Arena *arena = *state;
    static const TypeKind kinds[] = {TYPE_BOOLEAN, TYPE_TINYINT,  TYPE_SMALLINT, TYPE_INT,
                                     TYPE_BIGINT,  TYPE_FLOAT,    TYPE_DOUBLE,   TYPE_STRING,
                                     TYPE_DATE,    TYPE_TIMESTAMP};
    uint64_t seed = 3;
    for (size_t round = 0; round < 400; round++) {
        for (size_t i = 0; i < COUNT_OF(kinds); i++)
            check_run(arena, &seed, type_of(kinds[i]));
        unsigned precision = 1 + below(&seed, DECIMAL_MAX_PRECISION);
        check_run(arena, &seed,
                  type_decimal(arena, (int)precision, (int)below(&seed, precision + 1)));
        check_run(arena, &seed, type_decimal(arena, 2 + (int)below(&seed, 10), 2));
        check_run(arena, &seed,
                  type_with_length(arena, round % 2 ? TYPE_CHAR : TYPE_VARCHAR, precision));
        arena_reset(arena);
    }
}

// A kernel that declined everything would pass the test above.
static void usual_fields_are_not_declined(void **state) {
    char memory[4 * RECORDS_PADDING] = {0};
    const char fields[] = "2021-12-31 23:59:59.123456789|-1234567890123.45";
    const char *data = memcpy(memory + RECORDS_PADDING, fields, sizeof fields);
    KernelList kernels = all_kernels(*state);
    FOR_EACH (each, kernels) {
        Span spans[1 + KERNEL_SLACK] = {{0, 30}};
        uint64_t declined = 0;
        FieldRun run = {data, spans, 1, &declined};
        (*each)->parse_timestamps(run, (Int128[KERNEL_SLACK]){0});
        spans[0] = (Span){0, 11};
        (*each)->parse_dates(run, (int32_t[KERNEL_SLACK]){0});
        spans[0] = (Span){30, 48};
        (*each)->parse_scaled(run, 3, INT64_MAX, (int64_t[KERNEL_SLACK]){0});
        (*each)->parse_reals(run, false, (double[KERNEL_SLACK]){0});
        (*each)->make_views(run, 20, 0, (StringView[KERNEL_SLACK]){0});
        assert_false(declined & 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ARENA_TEST(lines_and_fields_are_found),
        ARENA_TEST(fields_are_parsed_by_the_plain_rules),
        ARENA_TEST(usual_fields_are_not_declined),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
