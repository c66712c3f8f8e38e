// The syntax of hbase.columns.mapping.
#include "storage/hbase/mapping.h"
#include "storage/store.h"

typedef struct EntryRules {
    bool is_binary; // unless an entry says otherwise
    bool has_prefixes;
    bool hides_prefixes;
} EntryRules;

static bool read_rules(const MappingDraft *draft, EntryRules *rules) {
    const char *storage = properties_get(&draft->options, "hbase.table.default.storage.type", "");
    *rules = (EntryRules){.is_binary = text_equal(storage, "binary"), .has_prefixes = true};
    if (*storage && !rules->is_binary && !text_equal(storage, "string"))
        return error_set(draft->error,
                         "hbase.table.default.storage.type is \"%s\", but must be string or binary",
                         storage);
    return properties_read_boolean(&draft->options, HBASE_MAPPING_PROPERTY ".regex.matching",
                                   &rules->has_prefixes, draft->error) &&
           properties_read_boolean(&draft->options, HBASE_MAPPING_PROPERTY ".prefix.hide",
                                   &rules->hides_prefixes, draft->error);
}

static bool refuse_struct_class(const MappingDraft *draft) {
    const char *name = properties_get(&draft->options, "hbase.struct.serialization.class", "");
    return !*name ||
           error_set(
               draft->error,
               "hbase.struct.serialization.class names the Java class %s, which cannot be run",
               name);
}

// Hive's own handler makes the factory, from the properties of the whole table.
static bool use_key_factory(MappingDraft *draft) {
    const char *factory = properties_get(&draft->options, "hbase.composite.key.factory", "");
    if (!*properties_get(&draft->options, "hbase.composite.key.class", "") &&
        (!*factory || text_equal(factory, "org.apache.hadoop.hive.hbase.DefaultHBaseKeyFactory")))
        return false;
    const Table *table = draft->mapping->table;
    Slot *key = draft->mapping->key;
    RowSchema *schema =
        ARENA_MAKE(draft->arena, RowSchema, .context = draft->context, .table_name = table->name,
                   .serde = "org.apache.hadoop.hive.hbase.HBaseKeyFactory");
    Buffer *names = buffer_create(draft->arena);
    Buffer *types = buffer_create(draft->arena);
    FOR_EACH (column, table->storage.columns) {
        buffer_format(names, "%s%s", names->length ? "," : "", column->name);
        buffer_format(types, "%s%s", types->length ? ":" : "",
                      type_name(draft->arena, column->type));
    }
    properties_set_all(draft->arena, &schema->options, &draft->options);
    properties_set(draft->arena, &schema->options, "columns", buffer_bytes(names));
    properties_set(draft->arena, &schema->options, "columns.types", buffer_bytes(types));
    LIST_PUSH(draft->arena, schema->columns, table->storage.columns.items[key->columns.items[0]]);
    key->packing = schema;
    return true;
}

// "-", or the start of "string" or "binary".
static bool read_storage(Bytes word, const EntryRules *rules, bool *is_binary) {
    bool is_default = bytes_equal(word, bytes_of("-"));
    *is_binary = is_default ? rules->is_binary : bytes_start_with(bytes_of("binary"), word);
    return word.length && (is_default || *is_binary || bytes_start_with(bytes_of("string"), word));
}

static bool read_suffix(MappingDraft *draft, const EntryRules *rules, Bytes suffix, Slot *slot) {
    const Field *field = &draft->mapping->table->storage.columns.items[slot->columns.items[0]];
    bool is_binary[2] = {rules->is_binary, rules->is_binary};
    bool is_map = field->type->kind == TYPE_MAP;
    Bytes word;
    bool is_valid = true;
    for (size_t i = !is_map; suffix.length && i < 2; i++)
        is_valid &= bytes_next_part(&suffix, ':', &word) &&
                    read_storage(bytes_trim(word), rules, &is_binary[i]) &&
                    (i == 1) == !suffix.length;
    if (is_valid)
        return mapping_set_formats(draft, slot, is_binary[0], is_binary[1]);
    error_format(draft->error, "the mapping of column \"%s\" has a wrong suffix", field->name);
    return error_hint(draft->error, is_map ? "a MAP takes one for its keys and one for its values, "
                                             "as in #s:b."
                                           : "write #b for binary, or #s for text.");
}

static bool read_place(const MappingDraft *draft, const EntryRules *rules, Bytes place,
                       Slot *slot) {
    const char *colon = memchr(place.data, ':', place.length);
    if (bytes_equal(place, bytes_of(":key")) || bytes_equal(place, bytes_of(":timestamp"))) {
        slot->kind = place.data[1] == 'k' ? SLOT_KEY : SLOT_TIMESTAMP;
        return !(slot->kind == SLOT_KEY ? draft->mapping->key : draft->mapping->timestamp);
    }
    if (!colon || colon == place.data)
        return false;
    slot->family = bytes_between(place.data, colon);
    slot->qualifier = bytes_after(place, slot->family.length + 1);
    bool is_prefix = rules->has_prefixes && slot->qualifier.length >= 2 &&
                     bytes_equal(bytes_after(place, place.length - 2), bytes_of(".*"));
    slot->kind = is_prefix || !slot->qualifier.length ? SLOT_MAP : SLOT_CELL;
    slot->qualifier.length -= is_prefix ? 2 : 0;
    slot->hides_prefix = is_prefix && rules->hides_prefixes;
    return true;
}

static bool read_entry(MappingDraft *draft, const EntryRules *rules, const char *entry,
                       size_t column) {
    const Field *field = &draft->mapping->table->storage.columns.items[column];
    Bytes place = {entry, strcspn(entry, "#")};
    Slot parts = {0};
    LIST_PUSH(draft->arena, parts.columns, column);
    if (!read_place(draft, rules, bytes_trim(place), &parts)) {
        error_format(draft->error, "column \"%s\" cannot be mapped to \"%s\"", field->name, entry);
        return error_hint(draft->error, "write family:qualifier, family: for a MAP, or :key or "
                                        ":timestamp, each at most once.");
    }
    if (parts.kind == SLOT_TIMESTAMP && field->type->kind != TYPE_BIGINT &&
        field->type->kind != TYPE_TIMESTAMP)
        return error_set(draft->error,
                         "column \"%s\" is mapped to :timestamp, so it must be a BIGINT or a "
                         "TIMESTAMP",
                         field->name);
    Slot *slot = mapping_add_slot(draft, parts);
    Bytes suffix = bytes_of(entry + place.length + (entry[place.length] == '#'));
    return slot && read_suffix(draft, rules, suffix, slot);
}

static TextList with_key(Arena *arena, TextList entries) {
    TextList all = {0};
    LIST_PUSH(arena, all, ":key");
    FOR_EACH (entry, entries) {
        if (bytes_equal(bytes_trim((Bytes){*entry, strcspn(*entry, "#")}), bytes_of(":key")))
            return entries;
        LIST_PUSH(arena, all, *entry);
    }
    return all;
}

static bool check_count(const MappingDraft *draft, TextList entries, size_t written_count) {
    const Table *table = draft->mapping->table;
    const FieldList *columns = &table->storage.columns;
    if (entries.count == columns->count)
        return true;
    error_format(draft->error, "table \"%s\" has %zu columns, but %s has %zu entries%s",
                 table->name, columns->count, HBASE_MAPPING_PROPERTY, entries.count,
                 entries.count > written_count ? ", counting the :key that it leaves out" : "");
    if (entries.count > columns->count)
        return error_hint(draft->error, "add a column for \"%s\".", entries.items[columns->count]);
    const char *last = LIST_LAST(entries);
    Bytes family = *last == ':' ? bytes_of("cf") : (Bytes){last, strcspn(last, ":")};
    const char *name = columns->items[entries.count].name;
    return error_hint(draft->error, "add an entry such as \"%.*s:%s\" for column \"%s\".",
                      BYTES_FORMAT(family), name, name);
}

static void describe_key(MappingDraft *draft) {
    const Slot *key = draft->mapping->key;
    KeyShape *shape = &draft->mapping->shape;
    size_t column = key->columns.items[0];
    const Type *type = key->value.type;
    if (!type_is_nested(type))
        LIST_PUSH(draft->arena, shape->parts, {.column = column, .format = key->value});
    if (type->kind != TYPE_STRUCT || draft->text->has_escape)
        return;
    shape->delimiter = (Bytes){&draft->text->separators[LAZY_COLUMN_LEVEL], 1};
    shape->ignores_extra_parts = true;
    for (size_t i = 0; i < type->children.count; i++) {
        KeyPart part = {
            .column = column,
            .format = mapping_format(draft, type_child(type, i), false, LAZY_COLUMN_LEVEL + 1)};
        LIST_PUSH(draft->arena, part.path, {.field = i});
        LIST_PUSH(draft->arena, shape->parts, part);
    }
}

bool mapping_read_entries(MappingDraft *draft) {
    const char *list = properties_get(&draft->options, HBASE_MAPPING_PROPERTY, NULL);
    if (!list) {
        error_format(draft->error, "table \"%s\" needs the property " HBASE_MAPPING_PROPERTY,
                     draft->mapping->table->name);
        return error_hint(draft->error, "list a place for each column, as in \":key,cf:value\".");
    }
    TextList written = store_entries(draft->arena, list);
    TextList entries = with_key(draft->arena, written);
    EntryRules rules;
    if (!refuse_struct_class(draft) || !read_rules(draft, &rules) ||
        !check_count(draft, entries, written.count))
        return false;
    for (size_t i = 0; i < entries.count; i++) {
        if (!read_entry(draft, &rules, entries.items[i], i))
            return false;
    }
    if (!use_key_factory(draft))
        describe_key(draft);
    return true;
}
