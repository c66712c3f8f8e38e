// Matches a Parquet file's tree of columns to the table's types, and builds nested values from the
// levels of its leaves.
#pragma once

#include "formats/parquet/leaf.h"

typedef struct ParquetElement {
    const ThriftValue *fields;
    Bytes name;
    bool is_repeated;
    uint32_t definition; // the levels of an entry in which it is there
    uint32_t repetition;
    size_t ordinal; // of its first leaf
    LIST(const struct ParquetElement *) children;
} ParquetElement;

// A part of a table's column.
typedef struct ParquetNode {
    const Type *type;
    uint32_t definition;            // from which it is not NULL
    const ParquetElement *repeated; // of an ARRAY or MAP
    struct ParquetNode **children;  // NULL for one that the file lacks
    ParquetLeaf *leaf;              // its own, or one below it, whose levels give its shape
} ParquetNode;

typedef LIST(ParquetLeaf *) LeafList;

typedef struct ParquetMatcher {
    const ParquetTime *time;
    bool by_position;
    Arena *arena;
    LeafList leaves; // that have been matched
    Error *error;
} ParquetMatcher;

// From the footer's list of elements. NULL if that is corrupt.
const ParquetElement *parquet_read_schema(const ThriftValue *elements, size_t *leaf_count,
                                          Arena *arena);
// The child of a group for the field at a place in its struct, or NULL.
const ParquetElement *parquet_find_child(const ParquetMatcher *matcher, const ParquetElement *group,
                                         const Field *field, size_t place);
ParquetNode *parquet_match(ParquetMatcher *matcher, const ParquetElement *element,
                           const Type *type);
// From the runs that its leaves have read. The result may be a dictionary.
const Column *parquet_assemble(const ParquetNode *node, size_t row_count, Arena *arena,
                               Error *error);
