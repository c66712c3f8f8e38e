#include "storage/hbase/snapshot/store.h"

#include <stdlib.h>

// HBase renames a file that it adopts to end in "_SeqId_N_", and gives all its cells that number.
bool store_add_file(Store *store, Bytes path, Arena *arena, Error *error) {
    static const char mark[] = "_SeqId_";
    HFileReader *reader = store_file_open(store->context, store->root, path, arena, error);
    if (!reader)
        return false;
    const char *number = strstr(fs_name(arena_copy_text(arena, path)), mark);
    LIST_PUSH(arena, store->cursors,
              {reader, path, arena,
               number ? strtoll(number + strlen(mark), NULL, 10) : reader->last_sequence,
               number || reader->was_bulk_loaded});
    return true;
}

bool store_name_file(const Store *store, Error *error) {
    return error_prefix(error, "the HFile %.*s", BYTES_FORMAT(store->cursors.items[0].path));
}

static int64_t sequence_of(const StoreCursor *cursor) {
    return cursor->was_bulk_loaded ? cursor->sequence : cursor->reader->cell.sequence;
}

// After the row and the qualifier, the later comes first.
static bool comes_before(const StoreCursor *left_cursor, const StoreCursor *right_cursor) {
    const FileCell *left = &left_cursor->reader->cell;
    const FileCell *right = &right_cursor->reader->cell;
    int order = bytes_compare(left->row, right->row);
    order = order ? order : bytes_compare(left->qualifier, right->qualifier);
    if (order)
        return order < 0;
    if (left->timestamp != right->timestamp)
        return left->timestamp > right->timestamp;
    if (left->kind != right->kind)
        return left->kind > right->kind;
    if (sequence_of(left_cursor) != sequence_of(right_cursor))
        return sequence_of(left_cursor) > sequence_of(right_cursor);
    return left_cursor->sequence > right_cursor->sequence;
}

// Moves a cursor among the sorted ones after it, or drops it if it has ended.
static void place(Store *store, size_t index) {
    StoreCursor *cursors = store->cursors.items;
    StoreCursor moved = cursors[index];
    bool has_ended = !moved.reader->cell.whole.data;
    for (; index + 1 < store->cursors.count &&
           (has_ended || comes_before(&cursors[index + 1], &moved));
         index++)
        cursors[index] = cursors[index + 1];
    cursors[index] = moved;
    store->cursors.count -= has_ended;
    store->cell = store->cursors.count ? &cursors[0].reader->cell : NULL;
}

bool store_seek(Store *store, Bytes row, Error *error) {
    for (size_t i = store->cursors.count; i-- > 0;) {
        const StoreCursor *cursor = &store->cursors.items[i];
        if (!hfile_seek(cursor->reader, row, error))
            return error_prefix(error, "the HFile %.*s", BYTES_FORMAT(cursor->path));
        place(store, i);
    }
    return true;
}

// A compaction may move the file to the archive while it is read, which a remote reader notices.
static bool read_block(Store *store, StoreCursor *cursor, Error *error) {
    if (store->held_qualifier.data != store->copy->data) {
        store->copy->length = 0;
        buffer_append(store->copy, store->held_qualifier);
        store->held_qualifier = buffer_bytes(store->copy);
    }
    uint64_t offset = hfile_next_offset(cursor->reader);
    if (hfile_next(cursor->reader, error))
        return context_continues(store->context, error);
    Error cause = *error;
    HFileReader *reader =
        store_file_open(store->context, store->root, cursor->path, cursor->arena, error);
    if (reader && hfile_resume(reader, offset, error)) {
        cursor->reader = reader;
        return true;
    }
    *error = cause;
    return false;
}

bool store_advance_slowly(Store *store, Error *error) {
    StoreCursor *first = store->cursors.items;
    if (!(first->reader->rest.length ? hfile_next(first->reader, error)
                                     : read_block(store, first, error)))
        return store_name_file(store, error);
    place(store, 0);
    return true;
}
