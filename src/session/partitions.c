#include "session/partitions.h"

#include "types/calendar.h"
#include "types/compare.h"
#include "types/zone.h"

static const char *today(Run *run) {
    const Zone *zone = zone_find(run->arena, bytes_of(run->context.moment.zone_name));
    Int128 now = (Int128)run->context.moment.now_ms * 1000000;
    CivilDate date = calendar_date(timestamp_split(zone ? zone_to_local(zone, now) : now).days);
    return arena_format(run->arena, "%04d-%02d-%02d", date.year, date.month, date.day);
}

static const Column *typed_value(Run *run, const Table *table, size_t column, const char *text) {
    const char **texts = ARENA_ARRAY(run->arena, const char *, column + 1);
    texts[column] = text;
    Partition partition = {.values = {texts, column + 1, column + 1}};
    return partition_values(&run->context, run->arena, table, (PartitionList){&partition, 1, 1},
                            column);
}

static const char *spell_boolean(const char *text) {
    static const char *const words[] = {"no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (bytes_equal_ignoring_case(bytes_of(text), words[i]))
            return i % 2 ? "true" : "false";
    return text;
}

const char *partition_normal_value(Run *run, const Table *table, size_t column, const char *text) {
    const Field *field = &table->partition_columns.items[column];
    if (is_default_partition(&run->context, text))
        return text;
    if (field->type->kind == TYPE_BOOLEAN)
        text = spell_boolean(text);
    const Column *value = typed_value(run, table, column, text);
    if (*text && !column_is_null(value, 0))
        return partition_value_text(&run->context, run->arena, value, 0, &text, run->error) ? text
                                                                                            : NULL;
    if (*text)
        error_format(run->error,
                     "\"%s\" is not a value of partition column \"%s\", whose type is %s", text,
                     field->name, type_name(run->arena, field->type));
    else
        error_format(run->error, "the value of partition column \"%s\" cannot be empty",
                     field->name);
    return NULL;
}

// Sets `value` to NULL for a column that stands alone.
static bool read_term(Run *run, const Table *table, const PartitionTerm *term, size_t *column,
                      const char **value) {
    *value = NULL;
    if (!fields_find(&table->partition_columns, term->column.text, column)) {
        if (table->partition_columns.count)
            error_format(run->error, "\"%s\" is not a partition column of table \"%s\"",
                         term->column.text, table->name);
        else
            error_format(run->error, "table \"%s\" is not partitioned", table->name);
        return error_at(run->error, term->column.position);
    }
    if (!term->comparison)
        return true;
    *value = partition_normal_value(run, table, *column, term->value ? term->value : today(run));
    return *value || error_at(run->error, term->column.position);
}

bool partition_read_values(Run *run, const Table *table, const PartitionSyntax *syntax,
                           TextList *values) {
    size_t count = table->partition_columns.count;
    bool *is_named = ARENA_ARRAY(run->arena, bool, count);
    *values = (TextList){ARENA_ARRAY(run->arena, const char *, count), count, count};
    FOR_EACH (term, syntax->terms) {
        size_t column;
        const char *value;
        if (!read_term(run, table, term, &column, &value))
            return false;
        if (is_named[column]) {
            error_format(run->error, "partition column \"%s\" is named twice", term->column.text);
            return error_at(run->error, term->column.position);
        }
        is_named[column] = true;
        values->items[column] = value;
    }
    return true;
}

bool partition_read_all_values(Run *run, const Table *table, const PartitionSyntax *syntax,
                               TextList *values) {
    if (!partition_read_values(run, table, syntax, values))
        return false;
    for (size_t i = 0; i < values->count; i++) {
        const char *name = table->partition_columns.items[i].name;
        if (values->items[i])
            continue;
        error_format(run->error, "partition column \"%s\" of table \"%s\" needs a value here", name,
                     table->name);
        error_format_hint(run->error, "give each partition column one, as in PARTITION (%s = ...).",
                          name);
        return error_at(run->error, syntax->position);
    }
    return true;
}

static EntryKey key_of(Run *run, const Table *table, TextList values) {
    return partition_key(table, partition_name(run->arena, &table->partition_columns, values));
}

bool partition_lookup(Run *run, const Table *table, TextList values, const Partition **partition) {
    Catalog *catalog = table_catalog(run, table);
    const void *found = NULL;
    bool succeeded = catalog && catalog->find(catalog, key_of(run, table, values), run->arena,
                                              &found, run->error);
    *partition = found;
    return succeeded;
}

bool fail_missing_partition(Run *run, const Table *table, const PartitionSyntax *syntax) {
    error_format(run->error, "table \"%s\" has no such partition", table->name);
    error_format_hint(run->error, "SHOW PARTITIONS lists those that it has.");
    return error_at(run->error, syntax->position);
}

// After ALTER TABLE ... PARTITION COLUMN, a partition's name may spell a value in the old way.
static TextList values_as_written(Run *run, const Table *table, const PartitionSyntax *syntax,
                                  TextList values) {
    values.items = arena_copy(run->arena, values.items, values.count * sizeof *values.items);
    size_t column;
    FOR_EACH (term, syntax->terms)
        if (term->value && fields_find(&table->partition_columns, term->column.text, &column))
            values.items[column] = term->value;
    return values;
}

const Partition *partition_find(Run *run, const Table *table, const PartitionSyntax *syntax) {
    TextList values;
    const Partition *partition = NULL;
    if (partition_read_all_values(run, table, syntax, &values) &&
        partition_lookup(run, table, values, &partition) && !partition &&
        partition_lookup(run, table, values_as_written(run, table, syntax, values), &partition) &&
        !partition)
        (void)!fail_missing_partition(run, table, syntax);
    return partition;
}

static bool list_with_prefix(Run *run, const Table *table, const char *prefix,
                             PartitionList *partitions) {
    Catalog *catalog = table_catalog(run, table);
    return catalog &&
           (!table->partition_columns.count ||
            catalog->list_partitions(catalog, table, prefix, run->arena, partitions, run->error));
}

bool partitions_list(Run *run, const Table *table, PartitionList *partitions) {
    return list_with_prefix(run, table, "", partitions) && partitions_load(run, table, *partitions);
}

static bool meets(const char *comparison, const Column *values, size_t row, const Column *wanted) {
    // The default partition is met only by its own name: `d <> 3` is unknown there.
    if (column_is_null(wanted, 0))
        return text_equal(comparison, column_is_null(values, row) ? "=" : "<>");
    if (column_is_null(values, row))
        return false;
    int order = compare_rows(values, row, wanted, 0);
    return strchr(comparison, order < 0 ? '<' : order > 0 ? '>' : '=') != NULL;
}

// What the names of the wanted partitions start with, from the first columns that must be equal.
static bool find_prefix(Run *run, const Table *table, const PartitionSyntax *syntax,
                        const char **prefix) {
    TextList values = {
        .items = ARENA_ARRAY(run->arena, const char *, table->partition_columns.count + 1)};
    FOR_EACH (term, syntax->terms) {
        size_t column;
        const char *value;
        if (!read_term(run, table, term, &column, &value))
            return false;
        if (value && text_equal(term->comparison, "="))
            values.items[column] = value;
    }
    while (values.items[values.count])
        values.count++;
    *prefix = partition_name(run->arena, &table->partition_columns, values);
    return true;
}

bool partitions_select_values(Run *run, const Table *table, const PartitionSyntax *syntax,
                              PartitionList *selected) {
    const char *prefix;
    *selected = (PartitionList){0};
    if (!find_prefix(run, table, syntax, &prefix) ||
        !list_with_prefix(run, table, prefix, selected))
        return false;
    FOR_EACH (term, syntax->terms) {
        size_t column;
        const char *value;
        if (!read_term(run, table, term, &column, &value))
            return false;
        if (!value)
            continue;
        const Column *wanted = typed_value(run, table, column, value);
        const Column *values =
            partition_values(&run->context, run->arena, table, *selected, column);
        selected->count = 0;
        for (size_t row = 0; row < values->count; row++)
            if (meets(term->comparison, values, row, wanted))
                selected->items[selected->count++] = selected->items[row];
    }
    return true;
}

bool partitions_select(Run *run, const Table *table, const PartitionSyntax *syntax,
                       PartitionList *selected) {
    return partitions_select_values(run, table, syntax, selected) &&
           partitions_load(run, table, *selected);
}

void commit_rewrite(Commit *commit, const Table *table, TextList values) {
    Run *run = commit->run;
    if (!table_is_temporary(table))
        LIST_PUSH(run->arena, commit->rewritten,
                  values.count ? key_of(run, table, values)
                               : table_key(table->database, table->name));
}

Partition *partition_create(Run *run, const Table *table, TextList values) {
    Partition *partition = ARENA_MAKE(run->arena, Partition, values, table->storage);
    partition->storage.location =
        fs_join(run->arena, table->storage.location, key_of(run, table, values).partition);
    return partition;
}

void commit_change_partition(Commit *commit, const Table *table, const Partition *before,
                             const Partition *after) {
    commit_change(commit, table,
                  key_of(commit->run, table, before ? before->values : after->values), before,
                  after);
}

bool commit_remove_partition_files(Commit *commit, const Table *table, const Partition *partition,
                                   bool purges) {
    Run *run = commit->run;
    const char *location = partition->storage.location;
    const char *root = table->storage.location;
    if (!table_owns_files(table))
        return true;
    bool is_own =
        text_equal(location, partition_create(run, table, partition->values)->storage.location);
    if (!commit_remove_folder(commit, location, is_own, purges || table_purges(table)))
        return false;
    for (const char *above = fs_parent(run->arena, location); is_own && !text_equal(above, root);
         above = fs_parent(run->arena, above))
        LIST_PUSH(run->arena, commit->emptied_folders, above);
    return true;
}
