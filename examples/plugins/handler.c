// A read-only storage handler: a table (n BIGINT, square BIGINT) of the numbers below a billion.
// A condition on n is pushed down, so that only the rows in its ranges are made.
#include <osmia/plugin.h>

enum {
    LAST_NUMBER = 999999999
};

// A split, and also how far its reader has come.
typedef struct Numbers {
    int64_t next;
    int64_t last;
    int64_t first_in_batch;
} Numbers;

static bool check(UNUSED const Context *context, const Table *table, Arena *arena, Error *error) {
    const FieldList *columns = &table->storage.columns;
    return (columns->count == 2 && columns->items[0].type->kind == TYPE_BIGINT &&
            columns->items[1].type->kind == TYPE_BIGINT) ||
           error_set(error, "a table of squares has two BIGINT columns, not %s",
                     type_name(arena, type_struct(arena, *columns)));
}

// Osmia checks the conditions again, so a handler may give too many rows, but never too few.
static bool plan_scan(Scan *scan, UNUSED Error *error) {
    Domain wanted =
        predicate_domain(scan->arena, scan->predicate, 0, (Path){0}, type_of(TYPE_BIGINT));
    FOR_EACH (range, wanted.ranges) {
        Numbers *split = ARENA_MAKE(scan->arena, Numbers, .next = 0, .last = LAST_NUMBER);
        if (range->low.kind != BOUND_NONE && range->low.value.integer > split->next)
            split->next = (int64_t)range->low.value.integer;
        if (range->high.kind != BOUND_NONE && range->high.value.integer < split->last)
            split->last = (int64_t)range->high.value.integer;
        LIST_PUSH(scan->arena, scan->splits, {(const char *)split, sizeof *split});
        LIST_PUSH(scan->arena, scan->explanation,
                  arena_format(scan->arena, "from %lld to %lld", (long long)split->next,
                               (long long)split->last));
    }
    return true;
}

static void *open_reader(UNUSED const Scan *scan, Arena *arena, UNUSED Error *error) {
    return ARENA_NEW(arena, Numbers);
}

static bool start_split(void *reader, Bytes split, UNUSED Error *error) {
    memcpy(reader, split.data, sizeof(Numbers));
    return true;
}

static bool next_batch(void *reader, size_t *row_count, UNUSED Error *error) {
    Numbers *numbers = reader;
    bool has_more = numbers->next <= numbers->last;
    *row_count = has_more ? min_size((size_t)(numbers->last - numbers->next) + 1, BATCH_ROWS) : 0;
    numbers->first_in_batch = numbers->next;
    numbers->next += (int64_t)*row_count;
    return true;
}

static const Column *read_column(void *reader, size_t column, Selection rows, Arena *arena,
                                 UNUSED Error *error) {
    Column *values = column_create(arena, type_of(TYPE_BIGINT), rows.count);
    for (size_t i = 0; i < rows.count; i++) {
        Int128 number = ((const Numbers *)reader)->first_in_batch + selection_row(rows, i);
        column_set_integer(values, i, column == 0 ? number : number * number);
    }
    return values;
}

static const Handler handler = {
    .name = "Squares",
    .check = check,
    .plan_scan = plan_scan,
    .reader = &(const ReaderMethods){open_reader, start_split, next_batch, read_column},
};

static void add_to(Arena *arena, Registry *registry) {
    registry_add(arena, registry, REGISTRY_HANDLER, "example.Squares", &handler);
}

const OsmiaPlugin osmia_plugin = {OSMIA_PLUGIN_VERSION, "handler", add_to};
