// The search behind matchpath, over the rows of one partition.
#include "functions/nested/nested.h"
#include "functions/tables.h"

// The fields of each element of the first argument.
enum {
    FIELD_PLACE,
    FIELD_ROW,
    FIELD_MARKS, // for each step of the pattern, a 1 if the row is of its symbol
    FIELD_COUNT
};

typedef struct Search {
    const Column *marks;
    Bytes repeats; // for each step: "*", "+" or a space
    size_t end;
    size_t *run_ends; // for each step, how far its symbol is known to hold
} Search;

static bool is_of_symbol(const Search *search, size_t element, size_t step) {
    if (element == search->end || column_is_null(search->marks, element))
        return false;
    Bytes marks = column_bytes(search->marks, element);
    return step < marks.length && marks.data[step] == '1';
}

// Moves `next` past the path. A step that repeats takes all the rows it can, and gives none back.
static bool follow_path(const Search *search, size_t *next) {
    for (size_t step = 0; step < search->repeats.length; step++) {
        char repeat = search->repeats.data[step];
        if (repeat != '*' && !is_of_symbol(search, *next, step))
            return false;
        if (repeat == ' ') {
            ++*next;
            continue;
        }
        *next = max_size(*next, search->run_ends[step]);
        while (is_of_symbol(search, *next, step))
            ++*next;
        search->run_ends[step] = *next;
    }
    return true;
}

// The paths share the rows of the argument.
static bool match_paths(Row *row) {
    Column *const *fields = row->arguments[0]->children[0]->children;
    Column *const *columns = row->result->children[0]->children;
    ListEntry list = row_list(row, 0);
    Search search = {fields[FIELD_MARKS], row_text(row, 1), list.offset + list.length,
                     ARENA_ARRAY(row->invocation->arena, size_t, row_text(row, 1).length)};
    columns[1]->children[0] = fields[FIELD_ROW];
    row_start_list(row);
    for (size_t first = list.offset; first < search.end; first++) {
        size_t next = first;
        if (!follow_path(&search, &next))
            continue;
        size_t match = row_add_element(row);
        column_set_from(columns[0], match, fields[FIELD_ROW], first);
        ((ListEntry *)columns[1]->values)[match] = (ListEntry){first, next - first};
    }
    return true;
}

static bool refine_paths(Call *call, Error *error) {
    const Type *element = type_child(call->argument_types[0], 0);
    if (element->kind != TYPE_STRUCT || element->children.count != FIELD_COUNT ||
        !type_is_text(type_child(element, FIELD_MARKS)))
        return call_refuses(call, 0, "the marked rows of a partition", error);
    const Type *row = type_child(element, FIELD_ROW);
    FieldList columns = {0};
    LIST_PUSH(call->arena, columns, {.name = "$start", .type = row});
    LIST_PUSH(call->arena, columns, {.name = "tpath", .type = type_array(call->arena, row)});
    call->result_type = type_of_rows(call->arena, columns);
    return true;
}

const Function path_functions[] = {
    SIGNED(FUNCTION_TABLE, "$match_paths", "$match_paths(marked rows, repeats)",
           "Each row that starts a path, and the path.", "array string", match_paths,
           .refine = refine_paths),
    {0},
};
