#include "storage/cassandra/write_plan.h"

#include "clients/http/http.h"

typedef struct Drafter {
    const Write *write;
    const Mapping *mapping;
    bool is_for_statics;
    RowStatement *statement;
    Buffer *text;
} Drafter;

// DataStax's cql3.update.columns lists the columns that an INSERT writes besides the key.
static bool is_written(const Drafter *drafter, const Binding *binding) {
    const Write *write = drafter->write;
    FOR_EACH (column, write->assigned)
        if (*column == mapping_place(drafter->mapping, binding))
            return true;
    TextList listed = store_entries(
        write->arena, properties_get(&drafter->mapping->table->own, "cql3.update.columns", ""));
    bool is_listed = !listed.count || binding->origin != ORIGIN_COLUMN;
    FOR_EACH (name, listed)
        is_listed |= schema_column(drafter->mapping->schema, *name) == binding->column;
    return write->kind == WRITE_INSERT && is_listed;
}

static void add_slot(Drafter *drafter, SlotKind kind, const Binding *binding,
                     const StoredColumn *column) {
    LIST_PUSH(drafter->write->arena, drafter->statement->slots, {kind, binding, column});
}

static const Binding *written_time(const Drafter *drafter, Origin origin) {
    FOR_EACH (binding, drafter->mapping->bindings)
        if (binding->origin == origin && is_written(drafter, binding))
            return binding;
    return NULL;
}

static void append_using(Drafter *drafter) {
    const Binding *ttl = written_time(drafter, ORIGIN_TTL);
    buffer_append_text(drafter->text, " USING TIMESTAMP ?");
    add_slot(drafter, SLOT_WRITE_TIME, written_time(drafter, ORIGIN_WRITE_TIME), NULL);
    if (drafter->write->kind != WRITE_DELETE &&
        (ttl || drafter->mapping->table->ttl_seconds != NOT_STATED)) {
        buffer_append_text(drafter->text, " AND TTL ?");
        add_slot(drafter, SLOT_TTL, ttl, NULL);
    }
}

static bool is_in_key(const Drafter *drafter, const StoredColumn *column) {
    return column->role == ROLE_PARTITION ||
           (column->role == ROLE_CLUSTERING && !drafter->is_for_statics);
}

static void append_where(Drafter *drafter) {
    FOR_EACH (column, drafter->mapping->schema->columns) {
        if (!is_in_key(drafter, column))
            continue;
        buffer_format(drafter->text, " %s %s = ?",
                      column == drafter->mapping->schema->columns.items ? "WHERE" : "AND",
                      column->quoted_name);
        add_slot(drafter, SLOT_KEY, mapping_find(drafter->mapping, ORIGIN_COLUMN, column), column);
    }
}

// An UPDATE is sent as this too, since CQL's own would let a row vanish with its last value.
static void draft_insert(Drafter *drafter) {
    buffer_format(drafter->text, "INSERT INTO %s (", drafter->mapping->schema->quoted_name);
    FOR_EACH (column, drafter->mapping->schema->columns) {
        const Binding *binding = mapping_find(drafter->mapping, ORIGIN_COLUMN, column);
        bool is_key = is_in_key(drafter, column);
        if (!is_key && (!binding || !is_written(drafter, binding) ||
                        (drafter->is_for_statics && column->role != ROLE_STATIC)))
            continue;
        buffer_format(drafter->text, "%s%s", drafter->statement->slots.count ? ", " : "",
                      column->quoted_name);
        add_slot(drafter, is_key ? SLOT_KEY : SLOT_VALUE, binding, column);
    }
    for (size_t i = 0; i < drafter->statement->slots.count; i++)
        buffer_append_text(drafter->text, i ? ", ?" : ") VALUES (?");
    buffer_append_byte(drafter->text, ')');
    append_using(drafter);
}

static void draft_delete(Drafter *drafter) {
    const char *separator = " ";
    buffer_append_text(drafter->text, "DELETE");
    FOR_EACH (column, drafter->mapping->schema->columns) {
        if (drafter->is_for_statics && column->role == ROLE_STATIC) {
            buffer_format(drafter->text, "%s%s", separator, column->quoted_name);
            separator = ", ";
        }
    }
    buffer_format(drafter->text, " FROM %s", drafter->mapping->schema->quoted_name);
    append_using(drafter);
    append_where(drafter);
}

static void draft_cell_change(Drafter *drafter) {
    const char *separator = " SET ";
    buffer_format(drafter->text, "UPDATE %s", drafter->mapping->schema->quoted_name);
    append_using(drafter);
    FOR_EACH (column, drafter->mapping->schema->columns) {
        if (column->role != ROLE_REGULAR)
            continue;
        buffer_format(drafter->text, "%s%s = ?", separator, column->quoted_name);
        add_slot(drafter, SLOT_CELL, mapping_find(drafter->mapping, ORIGIN_CELL_VALUE, NULL),
                 column);
        separator = ", ";
    }
    append_where(drafter);
}

// Older releases of DataStax's handler took the query only as part of a URL.
static void draft_users_own(Drafter *drafter, const char *query) {
    buffer_append_text(drafter->text,
                       strchr(query, '?') ? query : url_unescape(drafter->write->arena, query));
    FOR_EACH (binding, drafter->mapping->bindings)
        add_slot(drafter, SLOT_VALUE, binding, NULL);
}

static bool check_times(const Drafter *drafter, Error *error) {
    size_t value_count = 0;
    FOR_EACH (binding, drafter->mapping->bindings) {
        bool is_time = binding->origin == ORIGIN_TTL || binding->origin == ORIGIN_WRITE_TIME;
        value_count += !is_time && is_written(drafter, binding);
        if (is_time && is_written(drafter, binding) &&
            written_time(drafter, binding->origin) != binding)
            return error_set(
                error,
                "a row is written with one TTL and one write time, and column \"%s\" is a second",
                binding->field->name);
    }
    if (value_count || drafter->write->kind != WRITE_UPDATE)
        return true;
    error_format(error, "a TTL or a write time goes only with the values that are written");
    return error_hint(error, "also set each column that is to have it, to itself.");
}

static bool check_target(const Write *write, const WritePlan *plan, Error *error) {
    const Mapping *mapping = plan->mapping;
    if (mapping->schema->has_counter)
        return error_set(
            error, "it has counters, which can only be added to, and a retry would add twice");
    return plan->is_users_own ||
           (mapping_check_key(mapping, mapping->schema->key_count, error) &&
            check_times(&(Drafter){.write = write, .mapping = mapping}, error));
}

WritePlan *write_plan_create(const Write *write, Error *error) {
    const Mapping *mapping = mapping_open(write->context, write->table, write->arena, error);
    if (!mapping)
        return NULL;
    const char *own_query = write->kind == WRITE_INSERT
                                ? properties_get(&mapping->table->own, "cql3.output.query", NULL)
                                : NULL;
    bool has_cells = mapping_find(mapping, ORIGIN_CELL_NAME, NULL);
    WritePlan *plan =
        ARENA_MAKE(write->arena, WritePlan, mapping,
                   .writes_nulls = write->kind != WRITE_INSERT || mapping->table->writes_nulls,
                   .is_users_own = own_query != NULL);
    if (!check_target(write, plan, error)) {
        error_format_prefix(error, "cannot write to table \"%s\"", write->table->name);
        return NULL;
    }
    size_t count = mapping->schema->has_static && !has_cells && !own_query ? STATEMENT_COUNT : 1;
    for (size_t i = 0; i < count; i++) {
        Drafter drafter = {write, mapping, i == FOR_STATIC_CELLS, &plan->statements[i],
                           buffer_create(write->arena)};
        if (own_query)
            draft_users_own(&drafter, own_query);
        else
            (has_cells                     ? draft_cell_change
             : write->kind == WRITE_DELETE ? draft_delete
                                           : draft_insert)(&drafter);
        plan->statements[i].text = buffer_text(drafter.text);
    }
    return plan;
}
