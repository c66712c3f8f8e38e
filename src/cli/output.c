#include "cli/output.h"

#include "base/map.h"
#include "codec/json_tree.h"

bool output_format_find(const char *name, OutputFormat *format) {
    static const char *const names[] = {[OUTPUT_TSV] = "tsv",
                                        [OUTPUT_TABLE] = "table",
                                        [OUTPUT_CSV] = "csv",
                                        [OUTPUT_JSON] = "json",
                                        [OUTPUT_VERTICAL] = "vertical"};
    for (*format = OUTPUT_TSV; *format < COUNT_OF(names); ++*format) {
        if (text_equal(name, names[*format]))
            return true;
    }
    return false;
}

bool output_is_number(const OutputColumn *column) {
    static const char *const numbers[] = {"tinyint", "smallint", "int",    "bigint",
                                          "float",   "double",   "decimal"};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        if (bytes_equal((Bytes){column->type, strcspn(column->type, "(")}, bytes_of(numbers[i])))
            return true;
    }
    return false;
}

// NULL is nothing, and an empty string is two quotes.
static void add_csv_row(Output *output, const Bytes *cells) {
    Buffer *text = output->text;
    for (size_t i = 0; i < output->columns.count; i++) {
        Bytes cell = cells[i];
        bool is_quoted = cell.data && !cell.length;
        for (size_t j = 0; cell.data && j < cell.length; j++)
            is_quoted |= cell.data[j] == ',' || cell.data[j] == '"' || cell.data[j] == '\n' ||
                         cell.data[j] == '\r';
        buffer_append_text(text, is_quoted ? "\"" : "");
        for (Bytes part; bytes_next_part(&cell, '"', &part);) {
            buffer_append(text, part);
            buffer_append_text(text, cell.data ? "\"\"" : "");
        }
        buffer_append_text(text, is_quoted ? "\"" : "");
        buffer_append_byte(text, i + 1 < output->columns.count ? ',' : '\n');
    }
}

static void add_json_row(Output *output, const Bytes *cells) {
    Buffer *text = output->text;
    for (size_t i = 0; i < output->columns.count; i++) {
        buffer_append_byte(text, i ? ',' : '{');
        json_append_quoted(text, bytes_of(output->columns.items[i].name));
        buffer_append_byte(text, ':');
        buffer_append(text, cells[i].data ? cells[i] : bytes_of("null"));
    }
    buffer_append_text(text, "}\n");
}

// A table's name is kept only where it tells two columns apart.
static const char *shown_name(OsmiaConnection *connection, size_t index, const Map *repeated) {
    OsmiaColumn column = osmia_column(connection, index);
    return map_get(repeated, bytes_of(column.name)) ? column.heading : column.name;
}

Output output_start(OsmiaConnection *connection, OutputFormat format, size_t most_width,
                    Arena *arena) {
    Output output = {
        .format = format, .most_width = most_width, .arena = arena, .text = buffer_create(arena)};
    size_t count = osmia_column_count(connection);
    Map seen = {0};
    Map repeated = {0};
    for (size_t i = 0; i < count; i++) {
        Bytes name = bytes_of(osmia_column(connection, i).name);
        map_put(arena, map_get(&seen, name) ? &repeated : &seen, name, "");
    }
    Bytes *names = ARENA_ARRAY(arena, Bytes, count);
    for (size_t i = 0; i < count; i++) {
        names[i] = bytes_of(shown_name(connection, i, &repeated));
        LIST_PUSH(arena, output.columns,
                  {.name = names[i].data, .type = osmia_column(connection, i).type});
    }
    if (format == OUTPUT_CSV)
        add_csv_row(&output, names);
    return output;
}

static Bytes cell_of(const struct ArrowArray *array, size_t row) {
    const int64_t *offsets = array->buffers[1];
    const char *bytes = array->buffers[2];
    bool is_null =
        array->null_count && !(((const uint8_t *)array->buffers[0])[row / 8] >> row % 8 & 1);
    return is_null ? (Bytes){0} : bytes_between(bytes + offsets[row], bytes + offsets[row + 1]);
}

void output_add(Output *output, const struct ArrowArray *rows) {
    static void (*const adders[])(Output *, const Bytes *) = {[OUTPUT_TABLE] = table_add_row,
                                                              [OUTPUT_CSV] = add_csv_row,
                                                              [OUTPUT_JSON] = add_json_row,
                                                              [OUTPUT_VERTICAL] = vertical_add_row};
    Arena *arena = arena_create();
    Bytes *cells = ARENA_ARRAY(arena, Bytes, output->columns.count);
    for (size_t row = 0; row < (size_t)rows->length; row++) {
        for (size_t i = 0; i < output->columns.count; i++)
            cells[i] = cell_of(rows->children[i], row);
        adders[output->format](output, cells);
    }
    arena_destroy(arena);
}

void output_finish(Output *output) {
    if (output->format == OUTPUT_TABLE)
        table_finish(output);
}
