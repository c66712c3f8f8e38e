#include "text_table.h"

#include <isa-l/igzip_lib.h>

static TextTable *table_of_strings(Arena *arena, size_t column_count) {
    TextTable *text = text_table_create(arena);
    for (size_t i = 0; i < column_count; i++)
        text_table_add_column(text, type_of(TYPE_STRING));
    return text;
}

static void append_compressed(Arena *arena, Buffer *file, Bytes bytes, uint16_t wrapping) {
    struct isal_zstream *stream = ARENA_NEW(arena, struct isal_zstream);
    isal_deflate_init(stream);
    stream->gzip_flag = wrapping;
    stream->end_of_stream = 1;
    stream->next_in = (uint8_t *)bytes.data;
    stream->avail_in = (uint32_t)bytes.length;
    stream->avail_out = stream->avail_in * 2 + 1024;
    stream->next_out = (uint8_t *)buffer_reserve(file, stream->avail_out);
    assert_int_equal(isal_deflate(stream), COMP_OK);
    file->length += stream->total_out;
}

// A file of ragged rows, with what two columns of it and a count of it must give.
typedef struct Sample {
    Buffer *file;
    Buffer *rows;
    Buffer *count;
} Sample;

static void append_row(Sample sample, uint64_t *seed, size_t longest, bool is_kept) {
    size_t field_count = 1 + test_random(seed) % 3;
    for (size_t field = 0; field < field_count; field++) {
        if (field)
            buffer_append_byte(sample.file, ',');
        size_t length = test_random(seed) % longest;
        memset(buffer_reserve(sample.file, length), 'a' + (int)(test_random(seed) % 26), length);
        if (is_kept && field < 2)
            buffer_format(sample.rows, "%.*s%c", (int)length,
                          sample.file->data + sample.file->length, "\t\n"[field]);
        sample.file->length += length;
    }
    if (is_kept) {
        buffer_append_text(sample.rows, field_count == 1 ? "NULL\n" : "");
        buffer_append_byte(sample.count, '\n');
    }
}

static Sample make_sample(TextTable *text, uint64_t *seed, size_t row_count, size_t longest) {
    static const char *const ends[] = {"\n", "\r\n", "\r", "<>\n", "##"};
    Arena *arena = text->arena;
    Sample sample = {buffer_create(arena), buffer_create(arena), buffer_create(arena)};
    size_t header = test_random(seed) % 2 * (test_random(seed) % 4);
    size_t footer = test_random(seed) % 2 * (test_random(seed) % 4);
    size_t style = test_random(seed) % (COUNT_OF(ends) + 1); // the last mixes LF and CRLF
    text_table_set(text, "skip.header.line.count", arena_format(arena, "%zu", header));
    text_table_set(text, "skip.footer.line.count", arena_format(arena, "%zu", footer));
    text_table_set(text, "textinputformat.record.delimiter",
                   style == 3 || style == 4 ? ends[style] : "");
    buffer_append_text(sample.file, test_random(seed) % 3 ? "" : "\xEF\xBB\xBF");
    for (size_t row = 0; row < row_count; row++) {
        size_t start = sample.file->length;
        append_row(sample, seed, longest, row >= header && row + footer < row_count);
        if (row + 1 < row_count || sample.file->length == start || test_random(seed) % 2)
            buffer_append_text(sample.file,
                               ends[style < COUNT_OF(ends) ? style : test_random(seed) % 2]);
    }
    return sample;
}

static void check_sample(TextTable *text, Sample sample) {
    assert_string_equal(text_table_read(text, 2), buffer_text(sample.rows));
    assert_string_equal(text_table_read(text, 0), buffer_text(sample.count));
}

static void splits_give_each_row_once(void **state) {
    uint64_t seed = 4;
    for (size_t round = 0; round < 1000; round++) {
        TextTable *text = table_of_strings(*state, 2);
        Sample sample =
            make_sample(text, &seed, test_random(&seed) % 20, 1 + test_random(&seed) % 8);
        text_table_put(text, "rows", buffer_bytes(sample.file));
        text_table_set(text, "osmia.split.bytes", arena_format(*state, "%zu", 1 + round % 37));
        check_sample(text, sample);
        arena_reset(*state);
    }
}

static void rows_cross_blocks(void **state) {
    static const size_t shapes[][2] = {{60000, 3}, {4000, 200}, {200, 5000}, {5, 500000}};
    uint64_t seed = 5;
    for (size_t round = 0; round < 48; round++) {
        TextTable *text = table_of_strings(*state, 2);
        Sample sample = make_sample(text, &seed, shapes[round % 4][0], shapes[round % 4][1]);
        text_table_set(text, "osmia.split.bytes", round % 3 ? "500000" : "70001");
        text_table_put(text, "rows", buffer_bytes(sample.file));
        check_sample(text, sample);

        // In members that are cut anywhere.
        Buffer *file = buffer_create(*state);
        for (Bytes rest = buffer_bytes(sample.file); rest.length;) {
            size_t length = min_size(test_random(&seed) % 300000, rest.length);
            append_compressed(*state, file, (Bytes){rest.data, length},
                              round % 5 ? IGZIP_GZIP : IGZIP_ZLIB);
            rest = bytes_after(rest, length);
        }
        text_table_put(text, "rows", bytes_of(""));
        text_table_put(text, round % 5 ? "rows.gz" : "rows.deflate", buffer_bytes(file));
        check_sample(text, sample);
        arena_reset(*state);
    }
}

static void damaged_compression_is_an_error(void **state) {
    TextTable *text = table_of_strings(*state, 1);
    Buffer *file = buffer_create(*state);
    append_compressed(*state, file, bytes_of("one\ntwo\n"), IGZIP_GZIP);
    for (size_t length = 1; length < file->length; length++) {
        text_table_put(text, "a.gz", (Bytes){file->data, length});
        assert_non_null(strstr(text_table_read(text, 1), "truncated"));
    }
    file->data[file->length - 6] ^= 1;
    text_table_put(text, "a.gz", buffer_bytes(file));
    assert_non_null(strstr(text_table_read(text, 1), "checksum"));
    file->data[file->length - 6] ^= 1;
    buffer_append(file, (Bytes){"\0\0\0", 3});
    text_table_put(text, "a.gz", buffer_bytes(file));
    assert_string_equal(text_table_read(text, 1), "one\ntwo\n");
    buffer_append_text(file, "plain text after it");
    text_table_put(text, "a.gz", buffer_bytes(file));
    assert_non_null(strstr(text_table_read(text, 1), "header"));
}

static void other_kinds_of_file_are_refused(void **state) {
    static const struct {
        const char *name;
        Bytes bytes;
        const char *cause;
    } files[] = {{"a.bz2", {"x", 1}, "bzip2"},
                 {"a", {"\x1F\x8B\x08\0", 4}, "gzip"},
                 {"a", {"\xFF\xFEx\0", 4}, "UTF-16"}};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        TextTable *text = table_of_strings(*state, 1);
        text_table_put(text, files[i].name, files[i].bytes);
        assert_non_null(strstr(text_table_read(text, 0), files[i].cause));
    }
}

static void partitions_keep_their_own_storage(void **state) {
    TextTable *text = table_of_strings(*state, 2);
    LIST_PUSH(*state, text->table.partition_columns, {.name = "n", .type = type_of(TYPE_INT)});
    const char *values[] = {"07", DEFAULT_PARTITION_NAME};
    const char *folder = text->table.storage.location;
    for (size_t i = 0; i < 2; i++) {
        LIST_PUSH(*state, text->partitions, {{values + i, 1, 1}, text->table.storage});
        LIST_LAST(text->partitions).storage.location = arena_format(*state, "%s/%zu", folder, i);
    }
    text->partitions.items[1].storage.columns.count = 1;
    text->partitions.items[1].storage.serde_properties = (Properties){0};
    text_table_put(text, "0/inner/a", bytes_of("a,b\r\nc\r\n"));
    text_table_put(text, "0/_temporary/a", bytes_of("hidden"));
    text_table_put(text, "1/a", bytes_of("d,e\1f"));
    assert_string_equal(text_table_read(text, 5),
                        arena_format(*state,
                                     "a\tb\t7\tfile:%s/0/inner/a\t0\nc\tNULL\t7\tfile:%s/0/inner/"
                                     "a\t5\nd,e\tNULL\tNULL\tfile:%s/1/a\t0\n",
                                     folder, folder, folder));
}

static void unreadable_fields_are_counted(void **state) {
    TextTable *text = text_table_create(*state);
    text_table_add_column(text, type_array(*state, type_of(TYPE_INT)));
    text_table_put(text, "a", bytes_of("1\2x\2\2\\N\n\\N\ny\n"));
    assert_string_equal(text_table_read(text, 1), "[1,null,null,null]\nNULL\n[null]\n");
    TextList notices = notices_list(text->context->notices, *state);
    assert_int_equal(notices.count, 1);
    assert_non_null(strstr(notices.items[0], "2 values of column \"c0\""));
}

static void a_character_may_hold_the_separator(void **state) {
    TextTable *text = table_of_strings(*state, 2);
    text_table_set(text, "field.delim", "|");
    text_table_set(text, "serialization.encoding", "GBK");
    text_table_put(text, "a", bytes_of("\x96||\xD6\xD0\xFF\n"));
    assert_string_equal(text_table_read(text, 2), "東\t中\xEF\xBF\xBD\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ARENA_TEST(splits_give_each_row_once),          ARENA_TEST(rows_cross_blocks),
        ARENA_TEST(damaged_compression_is_an_error),    ARENA_TEST(other_kinds_of_file_are_refused),
        ARENA_TEST(partitions_keep_their_own_storage),  ARENA_TEST(unreadable_fields_are_counted),
        ARENA_TEST(a_character_may_hold_the_separator),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
