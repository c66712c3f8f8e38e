// A table function: SELECT divisors(6) gives the rows 1, 2, 3 and 6.
#include <osmia/plugin.h>

// The result for a row is a list of structs, one for each row that it becomes.
static bool divisors(Row *row) {
    int64_t number = row_integer(row, 0);
    Column *rows = row->result->children[0];
    size_t first = rows->count;
    for (int64_t divisor = 1; divisor <= number; divisor++) {
        if (number % divisor == 0)
            column_set_integer(rows->children[0], column_extend(rows, 1), divisor);
    }
    ((ListEntry *)row->result->values)[row->index] = (ListEntry){first, rows->count - first};
    return true;
}

static bool set_columns(Call *call, UNUSED Error *error) {
    FieldList columns = {0};
    LIST_PUSH(call->arena, columns, {.name = "divisor", .type = type_of(TYPE_BIGINT)});
    call->result_type = type_array(call->arena, type_struct(call->arena, columns));
    return true;
}

static const Function function =
    SIGNED(FUNCTION_TABLE, "divisors", "divisors(n)", "A row for each divisor.", "int", divisors,
           .refine = set_columns);

static void add_to(Arena *arena, Registry *registry) {
    registry_add(arena, registry, REGISTRY_FUNCTION, function.name, &function);
}

const OsmiaPlugin osmia_plugin = {OSMIA_PLUGIN_VERSION, "table function", add_to};
