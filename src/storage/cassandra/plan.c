// Chooses how to find a scan's rows: partition by partition, or over ranges of tokens.
#include "storage/cassandra/conditions.h"
#include "storage/cassandra/read_plan.h"

enum {
    GUESSED_LOOKUPS = 10000,
    LEAST_LOOKUPS = 2000,
    MOST_LOOKUPS = 1000000,
    ROWS_PER_LOOKUP = 10, // that a scan reads in the same time
    MOST_TOKEN_RANGES = 100000,
    RANGES_IN_FLIGHT = 2,
    LOOKUPS_IN_FLIGHT = 64,
    LOOKUPS_PER_SPLIT = 512,
    SPLITS_PER_THREAD = 4,
};

typedef struct Planner {
    Scan *scan;
    Arena *arena;
    const Mapping *mapping;
    const Schema *schema;
    Pushdown pushdown;
    ReadPlan plan;
    TextList selected;
    const char *selection;
    Map query_numbers; // by WHERE clause
    size_t requests_per_split;
    size_t request_count;
    Buffer *split;
} Planner;

static size_t select_column(Planner *planner, const char *selector) {
    LIST_PUSH(planner->arena, planner->selected, selector);
    return planner->selected.count - 1;
}

static void select_cells(Planner *planner, const Binding *name) {
    Domain names =
        predicate_domain(planner->arena, planner->pushdown.predicate,
                         mapping_place(planner->mapping, name), (Path){0}, name->field->type);
    FOR_EACH (column, planner->schema->columns)
        if (column->role == ROLE_REGULAR &&
            (names.type->kind != TYPE_STRING ||
             domain_contains(&names, (Scalar){.bytes = bytes_of(column->name)})))
            select_column(planner, column->quoted_name);
    planner->plan.cell_count = planner->selected.count;
}

static size_t select_binding(Planner *planner, const Binding *binding) {
    if (binding->origin >= ORIGIN_CELL_NAME)
        return binding->origin == ORIGIN_CELL_NAME ? FROM_CELL_NAME : FROM_CELL_VALUE;
    const char *name = binding->column->quoted_name;
    if (binding->origin != ORIGIN_COLUMN)
        name = arena_format(planner->arena, "%s(%s)",
                            binding->origin == ORIGIN_TTL ? "ttl" : "writetime", name);
    return select_column(planner, name);
}

// False if no cell is wanted.
static bool select_columns(Planner *planner) {
    const Mapping *mapping = planner->mapping;
    const Binding *cell_name = mapping_find(mapping, ORIGIN_CELL_NAME, NULL);
    if (cell_name)
        select_cells(planner, cell_name);
    size_t count = mapping->bindings.count;
    planner->plan.sources = (IndexList){ARENA_ARRAY(planner->arena, size_t, count), count, count};
    FOR_EACH (column, planner->scan->columns)
        planner->plan.sources.items[*column] =
            select_binding(planner, &mapping->bindings.items[*column]);
    if (!planner->selected.count)
        select_column(planner, planner->schema->columns.items[0].quoted_name);
    Buffer *selection = buffer_create(planner->arena);
    FOR_EACH (selector, planner->selected)
        buffer_format(selection, "%s%s", selection->length ? ", " : "", *selector);
    planner->selection = buffer_text(selection);
    return !cell_name || planner->plan.cell_count;
}

static size_t query_number(Planner *planner, const char *where, bool filters) {
    const size_t *known = map_get(&planner->query_numbers, bytes_of(where));
    if (known)
        return *known;
    size_t number = planner->plan.queries.count;
    LIST_PUSH(planner->arena, planner->plan.queries,
              arena_format(planner->arena, "SELECT %s FROM %s%s%s%s", planner->selection,
                           planner->schema->quoted_name, *where ? " WHERE " : "", where,
                           filters ? " ALLOW FILTERING" : ""));
    map_put(planner->arena, &planner->query_numbers, bytes_of(where),
            ARENA_MAKE(planner->arena, size_t, number));
    return number;
}

static void add_request(Planner *planner, Token token, Condition condition, bool filters) {
    ReadRequest request = {query_number(planner, condition.text, filters), token,
                           condition.value_count, condition.values};
    BytesList *splits = &planner->scan->splits;
    if (planner->request_count++ % planner->requests_per_split == 0) {
        planner->split = buffer_create(planner->arena);
        LIST_PUSH(planner->arena, *splits, {0});
    }
    read_request_encode(&request, planner->split);
    LIST_LAST(*splits) = buffer_bytes(planner->split);
}

// With the separator after each name but the last, and `end` after that.
static const char *key_names(const Planner *planner, const char *separator, const char *end) {
    Buffer *text = buffer_create(planner->arena);
    for (size_t i = 0; i < planner->schema->partition_count; i++)
        buffer_format(text, "%s%s", planner->schema->columns.items[i].quoted_name,
                      i + 1 < planner->schema->partition_count ? separator : end);
    return buffer_text(text);
}

// For each column of the partition key. NULL if they make more than `most` keys, or cannot be
// listed.
static BytesList *list_key_values(Planner *planner, size_t most, size_t *key_count) {
    BytesList *lists = ARENA_ARRAY(planner->arena, BytesList, planner->schema->partition_count);
    *key_count = 1;
    for (size_t i = 0; i < planner->schema->partition_count; i++) {
        if (!pushdown_values(&planner->pushdown, &planner->schema->columns.items[i],
                             most / max_size(*key_count, 1), &lists[i]))
            return NULL;
        *key_count *= lists[i].count;
    }
    return lists;
}

static void plan_lookups(Planner *planner, const BytesList *lists, size_t key_count) {
    size_t part_count = planner->schema->partition_count;
    ConditionList slices = pushdown_clustering(&planner->pushdown, false);
    Condition key = {.text = key_names(planner, " = ? AND ", " = ?"), .value_count = part_count};
    Bytes *parts = ARENA_ARRAY(planner->arena, Bytes, part_count);
    Buffer *values = buffer_create(planner->arena);
    Buffer *whole = buffer_create(planner->arena);
    Arena *arena = arena_create_child(planner->arena);
    planner->plan.calls_in_flight = LOOKUPS_IN_FLIGHT;
    planner->requests_per_split = LOOKUPS_PER_SPLIT;
    for (size_t number = 0; number < key_count; number++) {
        values->length = 0;
        for (size_t i = 0, rest = number; i < part_count; rest /= lists[i++].count) {
            parts[i] = lists[i].items[rest % lists[i].count];
            cql_write_value(values, parts[i]);
        }
        key.values = buffer_bytes(values);
        Token token =
            token_of_key(planner->mapping->client->ring.partitioner, parts, part_count, whole);
        // Cassandra refuses even to look for a key that is empty or too long.
        if (part_count == 1 ? !parts[0].length : whole->length > UINT16_MAX)
            continue;
        arena_reset(arena);
        FOR_EACH (slice, slices)
            add_request(planner, token, condition_both(arena, key, *slice), false);
    }
    planner->scan->estimated_rows = key_count;
    LIST_PUSH(planner->arena, planner->scan->explanation,
              arena_format(planner->arena, "partitions: %zu", key_count));
}

typedef LIST(Token) TokenList;

// Cuts where the ring's ranges meet, so that each piece has one set of replicas, and at even steps.
static TokenList cut_ring(const Planner *planner, size_t wanted_count) {
    const Ring *ring = &planner->mapping->client->ring;
    Token largest = token_largest(ring->partitioner);
    Token step = largest / wanted_count;
    TokenList cuts = {0};
    Token last = 0;
    bool has_one_node = true;
    FOR_EACH (entry, ring->entries)
        has_one_node &= entry->node == ring->entries.items[0].node;
    for (size_t i = has_one_node ? ring->entries.count : 0; i <= ring->entries.count; i++) {
        Token end = i < ring->entries.count ? ring->entries.items[i].token : largest;
        while (end - last > step && end - last - step > step / 2)
            LIST_PUSH(planner->arena, cuts, last += step);
        if (end > last && end < largest)
            LIST_PUSH(planner->arena, cuts, last = end);
    }
    return cuts;
}

static TokenList choose_cuts(const Planner *planner, bool has_filter) {
    const Scan *scan = planner->scan;
    if (!planner->mapping->client->ring.partitioner ||
        (scan->limit <= BATCH_ROWS && !scan->order.has_column && !has_filter))
        return (TokenList){0};
    size_t by_size = scan->estimated_rows / (uint64_t)planner->mapping->table->split_rows;
    return cut_ring(planner, min_size(max_size(by_size, scan->context->thread_count *
                                                            SPLITS_PER_THREAD * RANGES_IN_FLIGHT),
                                      MOST_TOKEN_RANGES));
}

static Condition token_bound(Planner *planner, const char *token, const char *sign, Token value) {
    Buffer *values = buffer_create(planner->arena);
    token_write_value(planner->mapping->client->ring.partitioner, value, values);
    return (Condition){arena_format(planner->arena, "token(%s %s ?", token, sign), 1,
                       buffer_bytes(values)};
}

// The first range has no start and the last no end, so that no token falls between them.
static void plan_ranges(Planner *planner) {
    Arena *arena = planner->arena;
    const Predicate *predicate = planner->pushdown.predicate;
    ConditionList slices = pushdown_clustering(&planner->pushdown, true);
    ConditionList indexed = pushdown_index(&planner->pushdown);
    TokenList cuts =
        choose_cuts(planner, predicate->kind != PREDICATE_AND || predicate->parts.count);
    const char *token = key_names(planner, ", ", ")");
    planner->plan.calls_in_flight = planner->requests_per_split = RANGES_IN_FLIGHT;
    for (size_t i = 0; slices.count && i <= cuts.count; i++) {
        Condition range =
            i ? token_bound(planner, token, ">", cuts.items[i - 1]) : (Condition){.text = ""};
        if (i < cuts.count)
            range = condition_both(arena, range, token_bound(planner, token, "<=", cuts.items[i]));
        FOR_EACH (alternative, indexed) {
            Condition filter = condition_both(arena, slices.items[0], *alternative);
            add_request(planner, i ? cuts.items[i - 1] + 1 : 0,
                        condition_both(arena, range, filter), *filter.text);
        }
    }
    LIST_PUSH(arena, planner->scan->explanation,
              arena_format(arena, "token ranges: %zu", cuts.count + 1));
}

// A join gives the values of one column, so the others of the key must be known already.
static void offer_lookups(Planner *planner) {
    Scan *scan = planner->scan;
    const StoredColumn *open = NULL;
    size_t key_count = 1;
    for (size_t i = 0; i < planner->schema->partition_count; i++) {
        const StoredColumn *column = &planner->schema->columns.items[i];
        const Binding *binding = mapping_find(planner->mapping, ORIGIN_COLUMN, column);
        BytesList values = {0};
        if (!binding || !pair_is_exact(column->type, binding->field->type))
            return;
        if (pushdown_values(&planner->pushdown, column, LEAST_LOOKUPS / key_count, &values))
            key_count *= max_size(values.count, 1);
        else
            open = column;
    }
    for (size_t i = 0; open && i < planner->schema->partition_count; i++)
        LIST_PUSH(
            planner->arena, scan->lookup_columns,
            mapping_place(planner->mapping, mapping_find(planner->mapping, ORIGIN_COLUMN,
                                                         &planner->schema->columns.items[i])));
    scan->lookup_limit /= key_count;
}

static bool plan_requests(Planner *planner, Error *error) {
    Scan *scan = planner->scan;
    const Mapping *mapping = planner->mapping;
    size_t key_count;
    const BytesList *lists = list_key_values(planner, LEAST_LOOKUPS, &key_count);
    if (!lists) {
        scan->estimated_rows = schema_estimate_partitions(mapping->client, mapping->schema);
        // With no estimate the table may be of any size.
        scan->lookup_limit =
            scan->estimated_rows
                ? min_size(max_size(scan->estimated_rows / ROWS_PER_LOOKUP, LEAST_LOOKUPS),
                           MOST_LOOKUPS)
                : GUESSED_LOOKUPS;
        lists = list_key_values(planner, scan->lookup_limit, &key_count);
    }
    if (lists) {
        plan_lookups(planner, lists, key_count);
        return true;
    }
    if (!schema_read_indexes(mapping->client, mapping->schema, error))
        return false;
    plan_ranges(planner);
    if (mapping->table->pushes_filters)
        offer_lookups(planner);
    return true;
}

static void explain(Planner *planner) {
    const TextList *queries = &planner->plan.queries;
    const char *longest = "";
    FOR_EACH (query, *queries)
        longest = strlen(*query) > strlen(longest) ? *query : longest;
    if (*longest)
        LIST_PUSH(planner->arena, planner->scan->explanation, longest);
    if (planner->plan.limit != SIZE_MAX)
        LIST_PUSH(planner->arena, planner->scan->explanation,
                  arena_format(planner->arena, "rows in the first page: %zu", planner->plan.limit));
}

bool cassandra_plan_scan(Scan *scan, Error *error) {
    static const Predicate any_row = {.kind = PREDICATE_AND};
    Arena *arena = scan->arena;
    const Mapping *mapping = mapping_open(scan->context, scan->table, arena, error);
    if (!mapping)
        return false;
    Planner planner = {scan,
                       arena,
                       mapping,
                       mapping->schema,
                       {arena, mapping, mapping->table->pushes_filters ? scan->predicate : &any_row,
                        converter_create(scan->context, arena)},
                       .plan.limit = scan->order.has_column ? SIZE_MAX : scan->limit};
    if (select_columns(&planner) && !plan_requests(&planner, error))
        return false;
    cql_client_rest(mapping->client);
    explain(&planner);
    scan->shared = read_plan_encode(&planner.plan, arena);
    return true;
}
