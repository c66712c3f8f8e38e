// Items in DynamoDB's JSON, where each value is wrapped in its kind, as in {"N":"1"}, and the
// columns that they map to.
#pragma once

#include "codec/json_tree.h"
#include "storage/store.h"

typedef enum AttributeKind {
    ATTRIBUTE_STRING,
    ATTRIBUTE_NUMBER,
    ATTRIBUTE_BINARY,
    ATTRIBUTE_STRING_SET,
    ATTRIBUTE_NUMBER_SET,
    ATTRIBUTE_BINARY_SET,
    ATTRIBUTE_BOOLEAN,
    ATTRIBUTE_NULL,
    ATTRIBUTE_LIST,
    ATTRIBUTE_MAP,
    ATTRIBUTE_UNKNOWN,
} AttributeKind;

typedef enum Spelling {
    SPELLING_DYNAMODB, // {"SS":[...]}
    SPELLING_EMR,      // {"sS":[...]}
} Spelling;

const char *attribute_kind_name(AttributeKind kind, Spelling spelling);
// From either spelling.
AttributeKind attribute_kind_named(Bytes name);
// The kind that a type is stored as, unless the table says otherwise.
AttributeKind attribute_kind_of(const Type *type);

static inline bool attribute_is_set(AttributeKind kind) {
    return kind >= ATTRIBUTE_STRING_SET && kind <= ATTRIBUTE_BINARY_SET;
}

static inline AttributeKind attribute_member_kind(AttributeKind set) {
    return (AttributeKind)(set - ATTRIBUTE_STRING_SET);
}

typedef struct MappedColumn {
    const char *name;
    const Type *type;
    const char *attribute; // NULL for the map that is the whole item
    AttributeKind kind;
    bool is_key; // then a value is never cut or rounded, which would make it another item's
} MappedColumn;

typedef struct ItemMapping {
    LIST(MappedColumn) columns;
    Map by_attribute;
    const MappedColumn *whole_item; // or NULL
    bool writes_nulls;
} ItemMapping;

// From a table's own properties.
ItemMapping *item_mapping_read(FieldList columns, const Properties *options, Arena *arena,
                               Error *error);

static inline MappedColumn *item_mapping_find(const ItemMapping *mapping, const char *attribute) {
    return attribute ? map_get(&mapping->by_attribute, bytes_of(attribute)) : NULL;
}

// Reading, in attributes_read.c.

// A batch of items, with each column's attribute found.
typedef struct ItemBatch {
    const Context *context;
    const char *table_name;
    const ItemMapping *mapping;
    ValueReader values;
    size_t count;
    const JsonNode **items;
    const JsonNode **cells; // by row, then column
} ItemBatch;

ItemBatch *item_batch_create(const Context *context, const char *table_name,
                             const ItemMapping *mapping, Arena *arena);
// The item must last as long as the batch's columns.
void item_batch_add(ItemBatch *batch, const JsonNode *item);
const Column *item_batch_column(ItemBatch *batch, size_t column, Selection rows, Arena *arena);

// Writing, in attributes_write.c.

// Writes a wrapped value again, perhaps in the other spelling. False if it is not one.
MUST_CHECK bool attribute_respell(Buffer *json, const JsonNode *wrapped, Spelling spelling);

typedef struct Attribute {
    Bytes name;
    Bytes value;                // wrapped; empty if the row has none
    const MappedColumn *column; // NULL for an entry of the whole item
} Attribute;

typedef LIST(Attribute) AttributeList;

typedef struct ItemEncoder {
    const ItemMapping *mapping;
    Spelling spelling;
    const Zone *zone;
    JsonParser *parser;
    Buffer *json;
    Buffer *text;
    Arena *row_arena;
} ItemEncoder;

ItemEncoder *item_encoder_create(const Context *context, const ItemMapping *mapping,
                                 Spelling spelling, Arena *arena);
// A value that is not NULL, wrapped, which lasts until the next row. Empty for an empty set.
MUST_CHECK bool item_encode_value(ItemEncoder *encoder, const MappedColumn *mapped,
                                  const Column *column, size_t row, Bytes *value, Error *error);
// The row's attributes, which last until the next row. `wanted` has a flag for each column, or is
// NULL for all. A mapped column beats an entry of the whole item.
MUST_CHECK bool item_encode_row(ItemEncoder *encoder, const Batch *batch, size_t row,
                                const bool *wanted, AttributeList *attributes, Error *error);
