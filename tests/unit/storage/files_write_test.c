#include "storage/partition.h"
#include "text_table.h"
#include "types/text_format.h"

static const Type *type_with_fields(Arena *arena, TypeKind kind, const Type *first,
                                    const Type *second) {
    FieldList fields = {0};
    LIST_PUSH(arena, fields, {.name = "a", .type = first});
    LIST_PUSH(arena, fields, {.name = "b", .type = second});
    return kind == TYPE_UNION ? type_union(arena, fields) : type_struct(arena, fields);
}

static void fill(Column *column, size_t row, uint64_t *seed, const char *letters, bool may_be_null);

// None is of one element, whose text could be that of an empty or a NULL list.
static void fill_list(Column *column, size_t row, uint64_t *seed, const char *letters) {
    size_t length = test_random(seed) % 2 * (2 + test_random(seed) % 3);
    size_t first = column_set_list(column, row, length);
    Column *child = column->children[0];
    for (size_t i = first; i < first + length; i++) {
        bool is_map = column->type->kind == TYPE_MAP;
        if (is_map)
            column_set_integer(child->children[0], i, i);
        fill(is_map ? child->children[1] : child, i, seed, letters, true);
    }
}

static void fill(Column *column, size_t row, uint64_t *seed, const char *letters,
                 bool may_be_null) {
    const Type *type = column->type;
    if (may_be_null && test_random(seed) % 6 == 0) {
        column_set_null(column, row);
    } else if (type->layout == LAYOUT_STRING) {
        char text[20];
        for (size_t i = 0; i < sizeof text; i++)
            text[i] = letters[test_random(seed) % strlen(letters)];
        column_set_copy(column, row, (Bytes){text, test_random(seed) % sizeof text});
    } else if (type->layout == LAYOUT_LIST) {
        fill_list(column, row, seed, letters);
    } else if (type->layout == LAYOUT_STRUCT) {
        for (size_t i = 0; i < type->children.count; i++)
            fill(column->children[i], row, seed, letters, type->kind == TYPE_STRUCT || i);
        if (type->kind == TYPE_UNION)
            column_set_integer(column->children[0], row, test_random(seed) % 2);
    } else {
        column_set_integer(column, row, (int32_t)test_random(seed) % 100000);
    }
}

static void check_round_trip(TextTable *text, const char *letters) {
    Arena *arena = text->arena;
    const Type *string = type_of(TYPE_STRING);
    const Type *const types[] = {
        string,
        type_decimal(arena, 9, 3),
        type_of(TYPE_DATE),
        type_of(TYPE_TIMESTAMP),
        type_of(TYPE_BINARY),
        type_map(arena, type_of(TYPE_INT), type_array(arena, string)),
        type_array(arena, type_with_fields(
                              arena, TYPE_STRUCT, string,
                              type_with_fields(arena, TYPE_UNION, type_of(TYPE_INT), string))),
        string};
    Batch batch = {BATCH_ROWS, COUNT_OF(types),
                   ARENA_ARRAY(arena, const Column *, COUNT_OF(types))};
    uint64_t seed = 6;
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        text_table_add_column(text, types[i]);
        Column *column = column_create(arena, types[i], BATCH_ROWS);
        for (size_t row = 0; row < BATCH_ROWS; row++)
            fill(column, row, &seed, letters, true);
        batch.columns[i] = column;
    }
    Buffer *expected = buffer_create(arena);
    text_append_rows(expected, &batch, NULL);
    assert_string_equal(text_table_write(text, &batch, 1, &(StagedFileList){0}), "");
    assert_string_equal(text_table_read(text, batch.column_count), buffer_text(expected));
}

static void what_is_written_is_read(void **state) {
    check_round_trip(text_table_create(*state), "ab\\ \"\xFF");

    TextTable *text = text_table_create(*state);
    text_table_set(text, "escape.delim", "\\");
    text_table_set(text, "serialization.escape.crlf", "true");
    text_table_set(text, "serialization.null.format", "nN");
    check_round_trip(text, "nN\\,\r\n\2\3\4");

    text = text_table_create(*state);
    text_table_set(text, "skip.header.line.count", "2");
    text_table_set(text, "skip.footer.line.count", "1");
    text_table_set(text, "textinputformat.record.delimiter", "##");
    text_table_set(text, "serialization.encoding", "latin1");
    check_round_trip(text, "a\n\r");
}

static const char *write_string(TextTable *text, const char *value) {
    text->table.storage.columns.count = 0;
    text_table_add_column(text, type_of(TYPE_STRING));
    Column *column = column_create(text->arena, type_of(TYPE_STRING), 1);
    column_set_bytes(column, 0, bytes_of(value));
    const char *failure =
        text_table_write(text, &(Batch){1, 1, (const Column **)&column}, 1, &(StagedFileList){0});
    return *failure ? failure : text_table_read(text, 1);
}

static void what_could_not_be_read_is_refused(void **state) {
    TextTable *text = text_table_create(*state);
    assert_non_null(strstr(write_string(text, "a,b"), "holds the separator \",\""));
    assert_non_null(strstr(write_string(text, "a\rb"), "holds the line break"));
    assert_non_null(strstr(write_string(text, "\\N"), "text for NULL"));
    assert_string_equal(write_string(text, "a\2b"), "a\2b\n");
    assert_string_equal(write_string(text, "\xEF\xBB\xBFx"), "\xEF\xBB\xBFx\n");
    assert_string_equal(write_string(text, "BZh91AY&SY"), "BZh91AY&SY\n");
    text_table_set(text, "serialization.last.column.takes.rest", "true");
    assert_string_equal(write_string(text, "a,b"), "a,b\n");
    text_table_set(text, "escape.delim", "\\");
    assert_string_equal(write_string(text, "\\N"), "\\N\n");
    assert_non_null(strstr(write_string(text, "a\nb"), "holds the line break"));
    text_table_set(text, "serialization.encoding", "latin1");
    assert_non_null(strstr(write_string(text, "中"), "no character"));
    text_table_set(text, "textinputformat.record.delimiter", "##");
    assert_non_null(strstr(write_string(text, "a#"), "record delimiter"));
}

static void many_partitions_each_get_one_file(void **state) {
    enum {
        PARTITION_COUNT = 200,
        BATCH_COUNT = 25,
        ROW_COUNT = BATCH_COUNT * BATCH_ROWS
    };
    Arena *arena = *state;
    TextTable *text = text_table_create(arena);
    text->context->memory_limit_bytes = 1 << 20;
    text_table_add_column(text, type_of(TYPE_INT));
    LIST_PUSH(arena, text->table.partition_columns, {.name = "p", .type = type_of(TYPE_INT)});
    Batch batches[BATCH_COUNT];
    for (size_t i = 0; i < BATCH_COUNT; i++) {
        Column *columns[] = {column_create(arena, type_of(TYPE_INT), BATCH_ROWS),
                             column_create(arena, type_of(TYPE_INT), BATCH_ROWS)};
        for (size_t row = 0; row < BATCH_ROWS; row++) {
            column_set_integer(columns[0], row, i * BATCH_ROWS + row);
            column_set_integer(columns[1], row, (i * BATCH_ROWS + row) % PARTITION_COUNT);
        }
        batches[i] = (Batch){BATCH_ROWS, 2, arena_copy(arena, columns, sizeof columns)};
    }
    StagedFileList files = {0};
    assert_string_equal(text_table_write(text, batches, BATCH_COUNT, &files), "");
    assert_int_equal(files.count, PARTITION_COUNT);
    Buffer *expected = buffer_create(arena);
    for (size_t i = 0; i < files.count; i++) {
        assert_int_equal(files.items[i].row_count, ROW_COUNT / PARTITION_COUNT);
        Partition partition = {.storage = text->table.storage};
        partition.storage.location =
            arena_format(arena, "%s/p=%zu/000000_0", partition.storage.location, i);
        assert_true(partition_parse_name(arena, &text->table.partition_columns,
                                         bytes_of(files.items[i].partition), &partition.values));
        LIST_PUSH(arena, text->partitions, partition);
        for (size_t row = i; row < ROW_COUNT; row += PARTITION_COUNT)
            buffer_format(expected, "%zu\t%zu\n", row, i);
    }
    assert_string_equal(text_table_read(text, 2), buffer_text(expected));
    text_table_set(text, "hive.exec.max.dynamic.partitions", "199");
    assert_non_null(strstr(text_table_write(text, batches, 1, &files), "more than 199 partitions"));
}

int main(void) {
    const struct CMUnitTest tests[] = {ARENA_TEST(what_is_written_is_read),
                                       ARENA_TEST(what_could_not_be_read_is_refused),
                                       ARENA_TEST(many_partitions_each_get_one_file)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
