// The cells of one family in a region, merged from its files in HBase's order.
#pragma once

#include "storage/hbase/snapshot/manifest.h"

typedef struct StoreCursor {
    HFileReader *reader;
    Bytes path;
    Arena *arena;
    int64_t sequence; // of the file's last write
    bool was_bulk_loaded;
} StoreCursor;

typedef struct Store {
    const Context *context;
    Bytes root;
    LIST(StoreCursor) cursors; // those that have cells left, the least first
    const FileCell *cell;      // the least, or NULL
    // The qualifier of a cell that it gave. The store keeps it from going with its block.
    Bytes held_qualifier;
    Buffer *copy;
} Store;

MUST_CHECK bool store_add_file(Store *store, Bytes path, Arena *arena, Error *error);
MUST_CHECK bool store_seek(Store *store, Bytes row, Error *error);
// What store_advance leaves to be done out of line.
MUST_CHECK bool store_advance_slowly(Store *store, Error *error);
bool store_name_file(const Store *store, Error *error);

MUST_CHECK static inline bool store_advance(Store *store, Error *error) {
    HFileReader *reader = store->cursors.items[0].reader;
    if (store->cursors.count > 1 || !reader->rest.length)
        return store_advance_slowly(store, error);
    return hfile_next(reader, error) || store_name_file(store, error);
}
