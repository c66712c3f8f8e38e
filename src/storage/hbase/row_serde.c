// The syntax of HBaseRowSerDe's properties, for STORED AS HBASETABLE.
#include "storage/hbase/mapping.h"
#include "storage/store.h"
#include "types/text_parse.h"

#define PACKAGE "org.apache.hadoop.hive.serde2.hbase."

bool mapping_uses_row_serde(const Table *table, const Properties *options) {
    return properties_find(options, "rowkey.columns") ||
           (table->storage.serde && text_equal(table->storage.serde, PACKAGE "HBaseRowSerDe"));
}

static bool is_class(const char *name, const char *short_name) {
    return text_equal(
        name + (bytes_start_with(bytes_of(name), bytes_of(PACKAGE)) ? strlen(PACKAGE) : 0),
        short_name);
}

static const char *require(const MappingDraft *draft, const char *key, const char *example) {
    const char *value = properties_get(&draft->options, key, NULL);
    if (!value) {
        error_format(draft->error, "table \"%s\" needs the SerDe property %s",
                     draft->mapping->table->name, key);
        error_format_hint(draft->error, "write it as in \"%s\".", example);
    }
    return value;
}

static bool find_columns(const MappingDraft *draft, const char *key, Bytes list,
                         IndexList *columns) {
    TextList names = store_entries(draft->arena, arena_copy_text(draft->arena, list));
    FOR_EACH (name, names) {
        size_t column;
        if (!fields_find(&draft->mapping->table->storage.columns, *name, &column))
            return error_set(draft->error, "%s names \"%s\", which is not a column", key, *name);
        LIST_PUSH(draft->arena, *columns, column);
    }
    return names.count || error_set(draft->error, "%s has a list of no columns", key);
}

static const Field *field_of(const MappingDraft *draft, size_t column) {
    return &draft->mapping->table->storage.columns.items[column];
}

static bool pack(MappingDraft *draft, Slot *slot, const char *serde_class, Properties options) {
    RowSchema *schema = ARENA_MAKE(draft->arena, RowSchema, .context = draft->context,
                                   .table_name = draft->mapping->table->name, .options = options,
                                   .serde = serde_class);
    FOR_EACH (column, slot->columns)
        LIST_PUSH(draft->arena, schema->columns, *field_of(draft, *column));
    slot->packing = schema;
    const Serde *serde = serde_find(schema, draft->error);
    return serde && serde->open(schema, draft->arena, draft->error);
}

static bool read_width(const MappingDraft *draft, const char *text, KeyPart *part) {
    const Field *field = field_of(draft, part->column);
    if (!type_has_padded_form(field->type)) {
        error_format(draft->error, "key column \"%s\" is a %s, whose text does not sort as it does",
                     field->name, type_name(draft->arena, field->type));
        return error_hint(draft->error, "make it a DECIMAL, an integer, a STRING or a TIMESTAMP.");
    }
    int64_t least = field->type->scale ? field->type->scale + 2 : 1;
    int64_t width;
    if (!text_parse_integer(bytes_of(text), least, HBASE_MAX_KEY_BYTES, &width))
        return error_set(draft->error,
                         "rowkey.column.lengths gives column \"%s\" \"%s\", which is not a number "
                         "from %d to %d",
                         field->name, text, (int)least, HBASE_MAX_KEY_BYTES);
    part->format.encoding = ENCODING_PADDED;
    part->format.width = (size_t)width;
    return true;
}

static bool describe_key(MappingDraft *draft, Slot *key) {
    KeyShape *shape = &draft->mapping->shape;
    TextList widths =
        store_entries(draft->arena, properties_get(&draft->options, "rowkey.column.lengths", ""));
    const Property *delimiter = properties_find(&draft->options, "rowkey.column.delimiter");
    shape->delimiter = delimiter ? delimiter->value : bytes_of("");
    shape->is_padded = widths.count > 0;
    if (widths.count && widths.count != key->columns.count)
        return error_set(draft->error,
                         "rowkey.columns has %zu columns, but "
                         "rowkey.column.lengths has %zu lengths",
                         key->columns.count, widths.count);
    if (!widths.count && key->columns.count > 1 && shape->delimiter.length != 1)
        return error_set(draft->error, "a row key of several columns needs rowkey.column.lengths, "
                                       "or a rowkey.column.delimiter of one byte");
    for (size_t i = 0; i < key->columns.count; i++) {
        const Field *field = field_of(draft, key->columns.items[i]);
        KeyPart part = {.column = key->columns.items[i],
                        .format = mapping_format(draft, field->type, false, LAZY_COLUMN_LEVEL)};
        if (!lazy_check_depth(draft->text, field, LAZY_COLUMN_LEVEL, draft->error) ||
            (widths.count && !read_width(draft, widths.items[i], &part)))
            return false;
        LIST_PUSH(draft->arena, shape->parts, part);
        key->value = part.format;
    }
    return true;
}

static bool read_key(MappingDraft *draft) {
    const char *list = require(draft, "rowkey.columns", "site,day");
    Slot parts = {.kind = SLOT_KEY};
    Slot *key = list && find_columns(draft, "rowkey.columns", bytes_of(list), &parts.columns)
                    ? mapping_add_slot(draft, parts)
                    : NULL;
    const char *serde = properties_get(&draft->options, "rowkey.serde.class", "SimpleRowkeySerDe");
    return key && (is_class(serde, "SimpleRowkeySerDe") ? describe_key(draft, key)
                                                        : pack(draft, key, serde, draft->options));
}

// Cuts the next "family:rest" off a list with semicolons.
static bool next_family(Bytes *list, Bytes *family, Bytes *rest) {
    do {
        if (!bytes_next_part(list, ';', rest))
            return false;
    } while (!bytes_trim(*rest).length);
    const char *colon = memchr(rest->data, ':', rest->length);
    size_t length = colon ? (size_t)(colon - rest->data) : rest->length;
    *family = bytes_trim((Bytes){rest->data, length});
    *rest = bytes_trim(bytes_after(*rest, length + (colon != NULL)));
    return true;
}

static const char *serde_of_family(const MappingDraft *draft, Bytes wanted, const char *fallback) {
    Bytes list = bytes_of(properties_get(&draft->options, "column.family.serde.class", ""));
    Bytes family;
    for (Bytes name; next_family(&list, &family, &name);) {
        if (bytes_equal(family, wanted))
            return arena_copy_text(draft->arena, name);
    }
    return fallback;
}

// SimpleColumnSerDe is delimited text with escapes, so a value may hold the delimiter.
static bool pack_family(MappingDraft *draft, Slot *slot, const char *serde) {
    Arena *arena = draft->arena;
    Properties options = {0};
    properties_set_all(arena, &options, &draft->options);
    const char *key =
        arena_format(arena, "column.family.%.*s.delimiter", BYTES_FORMAT(slot->family));
    const Property *delimiter = properties_find(&draft->options, key);
    if (!is_class(serde, "SimpleColumnSerDe")) {
        if (delimiter)
            properties_set(arena, &options, "field.delim", delimiter->value);
        return pack(draft, slot, serde, options);
    }
    Bytes separator = delimiter ? delimiter->value : bytes_of("\1");
    if (separator.length != 1 || separator.data[0] == '\\')
        return error_set(draft->error, "%s must be one byte, other than a backslash", key);
    properties_set(arena, &options, "field.delim",
                   bytes_of(arena_format(arena, "%d", (int8_t)separator.data[0])));
    properties_set(arena, &options, "escape.delim", bytes_of("\\"));
    return pack(draft, slot, LAZY_SIMPLE_SERDE_CLASS, options);
}

static bool read_family(MappingDraft *draft, Bytes family, Bytes content) {
    bool is_map = bytes_start_with(content, bytes_of("="));
    bool is_list =
        content.length > 1 && content.data[0] == '(' && content.data[content.length - 1] == ')';
    if (!is_map && !is_list) {
        error_format(draft->error, "column.families cannot give family \"%.*s\" as \"%.*s\"",
                     BYTES_FORMAT(family), BYTES_FORMAT(content));
        return error_hint(draft->error, "write it as in \"cf1:(a,b); cf2:=m\".");
    }
    Slot parts = {.kind = is_map ? SLOT_MAP : SLOT_CELL, .family = family, .qualifier = {"", 0}};
    FOR_EACH (other, draft->mapping->stored) {
        if (bytes_equal((*other)->family, family))
            return error_set(draft->error, "column.families has family \"%.*s\" twice",
                             BYTES_FORMAT(family));
    }
    Bytes names = {content.data + 1, content.length - 1 - is_list};
    Slot *slot = find_columns(draft, "column.families", names, &parts.columns)
                     ? mapping_add_slot(draft, parts)
                     : NULL;
    if (!slot || is_list)
        return slot &&
               pack_family(draft, slot, serde_of_family(draft, family, "SimpleColumnSerDe"));
    const char *serde = serde_of_family(draft, family, "QualiferColumnSerDe");
    if (slot->columns.count > 1 ||
        !(is_class(serde, "QualiferColumnSerDe") || is_class(serde, "QualifierColumnSerDe")))
        return error_set(draft->error,
                         "family \"%.*s\" is mapped with \"=\", so it takes one MAP column and "
                         "QualiferColumnSerDe",
                         BYTES_FORMAT(family));
    return mapping_set_formats(draft, slot, false, false);
}

bool mapping_read_row_serde(MappingDraft *draft) {
    const char *families = require(draft, "column.families", "cf1:(a,b); cf2:=m");
    if (!families || !read_key(draft))
        return false;
    Bytes list = bytes_of(families);
    Bytes family;
    for (Bytes content; next_family(&list, &family, &content);) {
        if (!read_family(draft, family, content))
            return false;
    }
    for (size_t i = 0; i < draft->mapping->table->storage.columns.count; i++) {
        if (!draft->mapping->by_column[i])
            return error_set(draft->error,
                             "column \"%s\" is in neither rowkey.columns nor column.families",
                             field_of(draft, i)->name);
    }
    return true;
}
