// The rows that statements such as SHOW list.
#include "session/session.h"

void result_begin(Run *run, const char *names) {
    Result *result = &run->result;
    Bytes rest = bytes_of(names);
    Bytes name;
    while (bytes_next_part(&rest, ',', &name)) {
        LIST_PUSH(run->arena, result->headings, arena_copy_text(run->arena, name));
        LIST_PUSH(run->arena, result->fields,
                  {.name = LIST_LAST(result->headings), .type = type_of(TYPE_STRING)});
    }
    result->columns = ARENA_ARRAY(run->arena, Column *, result->fields.count);
    for (size_t i = 0; i < result->fields.count; i++)
        result->columns[i] = column_create(run->arena, type_of(TYPE_STRING), 0);
}

void result_add_row(Run *run, const char *const *cells) {
    for (size_t i = 0; i < run->result.fields.count; i++) {
        Column *column = run->result.columns[i];
        size_t row = column_extend(column, 1);
        if (cells[i])
            column_set_copy(column, row, bytes_of(cells[i]));
        else
            column_set_null(column, row);
    }
}

void result_add_lines(Run *run, Bytes text) {
    Column *column = run->result.columns[0];
    Bytes line;
    while (bytes_next_part(&text, '\n', &line))
        column_set_copy(column, column_extend(column, 1), line);
}
