// Rows for people to read. A table fits the terminal by wrapping its widest columns, so nothing is
// left out; one that cannot fit is shown a row at a time.
#include "cli/output.h"

#include <utf8proc.h>

enum {
    MEASURED_ROWS = 1000,
    NARROWEST_WRAPPED = 8,
    FRAME_WIDTH = 3, // for each column: a line and two spaces
};

static Bytes or_null(Bytes cell) {
    return cell.data ? cell : bytes_of("NULL");
}

// Takes one line of at most `room` columns off the text, and returns its width. What a terminal
// would act on is replaced.
static size_t take_line(Bytes *text, size_t room, Buffer *shown) {
    size_t width = 0;
    while (text->length) {
        int32_t code;
        utf8proc_ssize_t length =
            utf8proc_iterate((const uint8_t *)text->data, (utf8proc_ssize_t)text->length, &code);
        bool is_shown = length > 0 && utf8proc_category(code) != UTF8PROC_CATEGORY_CC;
        size_t own_width = is_shown ? (size_t)utf8proc_charwidth(code) : 1;
        if (code != '\n' && width && width + own_width > room)
            break;
        Bytes character = {text->data, length > 0 ? (size_t)length : 1};
        *text = bytes_after(*text, character.length);
        if (code == '\n')
            break;
        if (shown)
            buffer_append(shown, is_shown ? character : bytes_of(code == '\t' ? " " : "\uFFFD"));
        width += own_width;
    }
    return width;
}

static size_t width_of(Bytes text) {
    size_t width = 0;
    while (text.length)
        width = max_size(width, take_line(&text, SIZE_MAX, NULL));
    return width;
}

static void append_times(Buffer *text, const char *piece, size_t count) {
    while (count--)
        buffer_append_text(text, piece);
}

static void add_rule(Output *output, const char *left, const char *middle, const char *right) {
    FOR_EACH (column, output->columns) {
        buffer_append_text(output->text, column == output->columns.items ? left : middle);
        append_times(output->text, "─", column->width + 2);
    }
    buffer_format(output->text, "%s\n", right);
}

// It uses up the cells.
static void add_lines(Output *output, Bytes *cells) {
    Buffer line = {0};
    for (bool has_more = true; has_more;) {
        has_more = false;
        for (size_t i = 0; i < output->columns.count; i++) {
            const OutputColumn *column = &output->columns.items[i];
            line.length = 0;
            size_t padding =
                column->width - min_size(column->width, take_line(&cells[i], column->width, &line));
            size_t before = output_is_number(column) ? padding : 0;
            buffer_append_text(output->text, "│ ");
            append_times(output->text, " ", before);
            buffer_append(output->text, buffer_bytes(&line));
            append_times(output->text, " ", padding - before + 1);
            has_more |= cells[i].length > 0;
        }
        buffer_append_text(output->text, "│\n");
    }
    buffer_free(&line);
}

// Numbers are never narrowed.
static size_t total_width(const Output *output, size_t widest) {
    size_t total = 1;
    FOR_EACH (column, output->columns)
        total += (output_is_number(column) ? column->width : min_size(column->width, widest)) +
                 FRAME_WIDTH;
    return total;
}

static bool fit_columns(Output *output) {
    size_t count = output->columns.count;
    FOR_EACH (column, output->columns)
        column->width = max_size(width_of(bytes_of(column->name)), 1);
    for (size_t i = 0; i < output->held.count; i++) {
        OutputColumn *column = &output->columns.items[i % count];
        column->width = max_size(column->width, width_of(or_null(output->held.items[i])));
    }
    // Later rows may have longer numbers.
    FOR_EACH (column, output->columns)
        column->width +=
            output->held.count == MEASURED_ROWS * count && output_is_number(column) ? 4 : 0;
    size_t widest = output->most_width;
    while (widest >= NARROWEST_WRAPPED && total_width(output, widest) > output->most_width)
        widest--;
    FOR_EACH (column, output->columns)
        column->width = output_is_number(column) ? column->width : min_size(column->width, widest);
    return widest >= NARROWEST_WRAPPED;
}

static void add_row(Output *output, const Bytes *cells) {
    Arena *arena = arena_create();
    Bytes *rests = ARENA_ARRAY(arena, Bytes, output->columns.count);
    for (size_t i = 0; i < output->columns.count; i++)
        rests[i] = cells ? or_null(cells[i]) : bytes_of(output->columns.items[i].name);
    add_lines(output, rests);
    arena_destroy(arena);
}

static void add_held_rows(Output *output) {
    output->is_measured = true;
    if (fit_columns(output)) {
        add_rule(output, "┌", "┬", "┐");
        add_row(output, NULL);
        add_rule(output, "├", "┼", "┤");
    } else {
        output->format = OUTPUT_VERTICAL;
    }
    for (size_t i = 0; i < output->held.count; i += output->columns.count)
        (output->format == OUTPUT_TABLE ? add_row : vertical_add_row)(output,
                                                                      &output->held.items[i]);
}

void table_add_row(Output *output, const Bytes *cells) {
    if (output->is_measured) {
        add_row(output, cells);
        return;
    }
    for (size_t i = 0; i < output->columns.count; i++)
        LIST_PUSH(output->arena, output->held,
                  cells[i].data ? arena_copy_bytes(output->arena, cells[i]) : cells[i]);
    if (output->held.count == MEASURED_ROWS * output->columns.count)
        add_held_rows(output);
}

void table_finish(Output *output) {
    if (!output->is_measured)
        add_held_rows(output);
    if (output->format == OUTPUT_TABLE)
        add_rule(output, "└", "┴", "┘");
}

void vertical_add_row(Output *output, const Bytes *cells) {
    size_t name_width = 0;
    FOR_EACH (column, output->columns)
        name_width = max_size(name_width, width_of(bytes_of(column->name)));
    buffer_format(output->text, "── row %zu ──\n", ++output->row_count);
    for (size_t i = 0; i < output->columns.count; i++) {
        Bytes name = bytes_of(output->columns.items[i].name);
        Bytes rest = or_null(cells[i]);
        do {
            append_times(output->text, " ",
                         name_width + 2 - take_line(&name, SIZE_MAX, output->text));
            take_line(&rest, SIZE_MAX, output->text);
            buffer_append_byte(output->text, '\n');
        } while (rest.length);
    }
}
