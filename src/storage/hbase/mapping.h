// Where a table's columns are in an HBase row.
#pragma once

#include "clients/hbase/cell.h"
#include "serde/serde.h"
#include "storage/handler.h"
#include "storage/hbase/values.h"

#define HBASE_HANDLER_CLASS "org.apache.hadoop.hive.hbase.HBaseStorageHandler"
#define HBASE_MAPPING_PROPERTY "hbase.columns.mapping"

typedef enum SlotKind {
    SLOT_KEY,
    SLOT_TIMESTAMP,
    SLOT_CELL,
    SLOT_MAP, // the cells of a family whose qualifiers start with a prefix
} SlotKind;

// A place in a row, and the columns that it holds.
typedef struct Slot {
    SlotKind kind;
    Bytes family;
    Bytes qualifier; // or a map's prefix
    bool hides_prefix;
    IndexList columns;
    ValueFormat value;
    ValueFormat map_key;
    const RowSchema *packing; // if set, its SerDe makes one value of all the columns
    size_t number;            // among the mapping's `stored`
} Slot;

// A whole key, a field of a STRUCT key, or one of several key columns.
typedef struct KeyPart {
    size_t column;
    Path path;
    ValueFormat format;
} KeyPart;

typedef struct KeyShape {
    LIST(KeyPart) parts; // none if only a SerDe understands the key
    Bytes delimiter;     // one byte, unless the parts are padded
    bool is_padded;
    bool ignores_extra_parts; // otherwise the last part takes all the rest
    size_t salt_buckets;      // if not 0, a byte for its bucket comes before each key
} KeyShape;

typedef struct Mapping {
    const Table *table;
    Slot *key;
    KeyShape shape;
    const Slot *timestamp; // or NULL
    LIST(Slot *) stored;   // the cells and maps, in HBase's order
    Slot **by_column;
} Mapping;

const Mapping *mapping_read(const Context *context, const Table *table, Arena *arena, Error *error);
TextList mapping_families(const Mapping *mapping, Arena *arena);

static inline bool slot_holds(const Slot *slot, const Cell *cell) {
    return bytes_equal(slot->family, cell->family) &&
           (slot->kind == SLOT_MAP ? bytes_start_with(cell->qualifier, slot->qualifier)
                                   : bytes_equal(cell->qualifier, slot->qualifier));
}

// The bucket of a key that has no salt yet.
char key_salt(const KeyShape *shape, Bytes key);
// Whether the parts are several columns, which no one decoder reads together.
bool key_has_columns(const Mapping *mapping);
// Cuts the next part off the rest of a key. Its `data` is NULL if the key has ended.
Bytes key_take_part(const KeyShape *shape, size_t part, Bytes *rest);

// For the two syntaxes, in mapping_entries.c and row_serde.c.

typedef struct MappingDraft {
    const Context *context;
    Properties options;
    const LazyCodec *text;
    Mapping *mapping;
    Arena *arena;
    Error *error;
} MappingDraft;

MUST_CHECK bool mapping_read_entries(MappingDraft *draft);
MUST_CHECK bool mapping_read_row_serde(MappingDraft *draft);
bool mapping_uses_row_serde(const Table *table, const Properties *options);

// Fails if one of its columns has a slot already.
Slot *mapping_add_slot(MappingDraft *draft, Slot slot);
// In binary if that is asked for and the type has such a form, and otherwise as text.
ValueFormat mapping_format(const MappingDraft *draft, const Type *type, bool is_binary,
                           size_t level);
// The formats of a slot that holds one column.
MUST_CHECK bool mapping_set_formats(MappingDraft *draft, Slot *slot, bool has_binary_keys,
                                    bool has_binary_values);
