#include "storage/hbase/mapping.h"

#include "storage/hbase/avro_cells.h"

#include <stdlib.h>

enum {
    MOST_SALT_BUCKETS = 256,
    MAP_VALUE_LEVEL = LAZY_COLUMN_LEVEL + 2,
};

static bool check_family(Bytes family, Error *error) {
    bool is_valid =
        family.length && family.length <= HBASE_MAX_FAMILY_BYTES && family.data[0] != '.';
    for (size_t i = 0; i < family.length; i++)
        is_valid &= (uint8_t)family.data[i] >= ' ' && !strchr(":/\\", family.data[i]);
    return is_valid ||
           error_set(error, "\"%.*s\" cannot be the name of a column family", BYTES_FORMAT(family));
}

Slot *mapping_add_slot(MappingDraft *draft, Slot slot) {
    Mapping *mapping = draft->mapping;
    Slot *added = arena_copy(draft->arena, &slot, sizeof slot);
    FOR_EACH (column, slot.columns) {
        if (mapping->by_column[*column]) {
            error_format(draft->error, "column \"%s\" is mapped twice",
                         mapping->table->storage.columns.items[*column].name);
            return NULL;
        }
        mapping->by_column[*column] = added;
    }
    if (slot.kind == SLOT_KEY)
        mapping->key = added;
    else if (slot.kind == SLOT_TIMESTAMP)
        mapping->timestamp = added;
    else if (!check_family(slot.family, draft->error))
        return NULL;
    else
        LIST_PUSH(draft->arena, mapping->stored, added);
    return added;
}

ValueFormat mapping_format(const MappingDraft *draft, const Type *type, bool is_binary,
                           size_t level) {
    return (ValueFormat){.type = type,
                         .encoding = is_binary && type_has_binary_form(type) ? ENCODING_BINARY
                                                                             : ENCODING_TEXT,
                         .text = draft->text,
                         .level = level};
}

bool mapping_set_formats(MappingDraft *draft, Slot *slot, bool has_binary_keys,
                         bool has_binary_values) {
    const Field *field = &draft->mapping->table->storage.columns.items[slot->columns.items[0]];
    bool is_map = slot->kind == SLOT_MAP;
    if (is_map && field->type->kind != TYPE_MAP)
        return error_set(draft->error,
                         "column \"%s\" is mapped to many cells of family \"%.*s\", so it must "
                         "be a MAP, not %s",
                         field->name, BYTES_FORMAT(slot->family),
                         type_name(draft->arena, field->type));
    if (is_map)
        slot->map_key =
            mapping_format(draft, type_map_key(field->type), has_binary_keys, MAP_VALUE_LEVEL);
    slot->value = mapping_format(draft, is_map ? type_map_value(field->type) : field->type,
                                 has_binary_values, is_map ? MAP_VALUE_LEVEL : LAZY_COLUMN_LEVEL);
    if (slot->kind >= SLOT_CELL &&
        !avro_cells_find(draft->context, &draft->options, slot->family, slot->qualifier,
                         slot->value.type, draft->arena, &slot->value.avro, draft->error))
        return false;
    if (slot->value.avro)
        slot->value.encoding = ENCODING_AVRO;
    return slot->value.avro ||
           lazy_check_depth(draft->text, field, LAZY_COLUMN_LEVEL, draft->error);
}

static int compare_slots(const void *left_place, const void *right_place) {
    const Slot *left = *(Slot *const *)left_place;
    const Slot *right = *(Slot *const *)right_place;
    int order = bytes_compare(left->family, right->family);
    order = order ? order : bytes_compare(left->qualifier, right->qualifier);
    return order ? order : (int)left->columns.items[0] - (int)right->columns.items[0];
}

static bool finish(MappingDraft *draft) {
    Mapping *mapping = draft->mapping;
    if (!mapping->stored.count)
        return error_set(draft->error,
                         "table \"%s\" maps no cell, and HBase has no row without one",
                         mapping->table->name);
    qsort(mapping->stored.items, mapping->stored.count, sizeof(Slot *), compare_slots);
    for (size_t i = 0; i < mapping->stored.count; i++)
        mapping->stored.items[i]->number = i;
    int64_t buckets = 0;
    if (!properties_read_integer(&draft->options, "hbase.salt.buckets", 0, MOST_SALT_BUCKETS,
                                 &buckets, draft->error))
        return false;
    mapping->shape.salt_buckets = (size_t)buckets;
    return true;
}

const Mapping *mapping_read(const Context *context, const Table *table, Arena *arena,
                            Error *error) {
    MappingDraft draft = {.context = context,
                          .options = table_options(arena, table, &table->storage),
                          .mapping = ARENA_MAKE(arena, Mapping, .table = table,
                                                .by_column = ARENA_ARRAY(
                                                    arena, Slot *, table->storage.columns.count)),
                          .arena = arena,
                          .error = error};
    draft.text = lazy_codec_create(context, &draft.options, arena, error);
    bool is_read = draft.text &&
                   (mapping_uses_row_serde(table, &draft.options) ? mapping_read_row_serde(&draft)
                                                                  : mapping_read_entries(&draft));
    return is_read && finish(&draft) ? draft.mapping : NULL;
}

TextList mapping_families(const Mapping *mapping, Arena *arena) {
    TextList families = {0};
    FOR_EACH (slot, mapping->stored) {
        if (slot == mapping->stored.items || !bytes_equal(slot[-1]->family, (*slot)->family))
            LIST_PUSH(arena, families, arena_copy_text(arena, (*slot)->family));
    }
    return families;
}

// Java's Arrays.hashCode, as Phoenix uses it.
char key_salt(const KeyShape *shape, Bytes key) {
    uint32_t hash = 1;
    for (size_t i = 0; i < key.length; i++)
        hash = hash * 31 + (uint32_t)(int8_t)key.data[i];
    return (char)abs((int32_t)hash % (int32_t)shape->salt_buckets);
}

bool key_has_columns(const Mapping *mapping) {
    return mapping->shape.is_padded || (mapping->key->columns.count > 1 && !mapping->key->packing);
}

Bytes key_take_part(const KeyShape *shape, size_t part, Bytes *rest) {
    Bytes whole = *rest;
    *rest = (Bytes){0};
    if (!whole.data || (part + 1 == shape->parts.count && !shape->ignores_extra_parts))
        return whole;
    size_t length = shape->parts.items[part].format.width;
    if (!shape->is_padded) {
        const char *end = memchr(whole.data, shape->delimiter.data[0], whole.length);
        length = end ? (size_t)(end - whole.data) : whole.length;
    }
    if (length + shape->delimiter.length > whole.length)
        return whole;
    *rest = bytes_after(whole, length + shape->delimiter.length);
    return (Bytes){whole.data, length};
}
