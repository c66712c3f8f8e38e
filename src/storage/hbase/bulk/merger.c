// Merges the parts of sorted runs that lie within a range of keys.
#include "storage/hbase/bulk/sorter.h"

enum {
    LENGTH_BYTES = 4,
    LEAST_READ_BYTES = 8 << 10,
    MOST_READ_BYTES = 128 << 10,
};

typedef struct RunCursor {
    const SortedRun *run;
    uint64_t offset; // of what is not yet in the buffer
    Buffer *buffer;
    size_t used_bytes;
    Bytes record; // empty at the end
    Bytes key;
} RunCursor;

struct Merger {
    KeyRange range;
    size_t read_bytes;
    LIST(RunCursor *) heap; // the least first
    bool has_started;
};

// Until it holds this many bytes that have not been used.
static bool fill(const Merger *merger, RunCursor *cursor, size_t size, Error *error) {
    Buffer *buffer = cursor->buffer;
    if (buffer->length - cursor->used_bytes >= size)
        return true;
    buffer->length -= cursor->used_bytes;
    if (buffer->length)
        memmove(buffer->data, buffer->data + cursor->used_bytes, buffer->length);
    cursor->used_bytes = 0;
    size_t wanted = min_size(max_size(size, merger->read_bytes), cursor->run->end - cursor->offset);
    cursor->offset += wanted;
    return scratch_file_read(cursor->run->file, cursor->offset - wanted, wanted, buffer, error);
}

static bool advance(const Merger *merger, RunCursor *cursor, Error *error) {
    const Buffer *buffer = cursor->buffer;
    cursor->record.length = 0;
    if (cursor->used_bytes == buffer->length && cursor->offset == cursor->run->end)
        return true;
    if (!fill(merger, cursor, LENGTH_BYTES, error) ||
        !fill(merger, cursor, LENGTH_BYTES + run_record(buffer->data + cursor->used_bytes).length,
              error))
        return false;
    Bytes record = run_record(buffer->data + cursor->used_bytes);
    cursor->used_bytes += LENGTH_BYTES + record.length;
    cursor->key = record_key(record);
    if (key_is_before(cursor->key, merger->range.stop))
        cursor->record = record;
    return true;
}

static bool comes_before(const RunCursor *left, const RunCursor *right) {
    int order = bytes_compare(left->key, right->key);
    return order ? order < 0 : left->run < right->run;
}

static void sift_down(Merger *merger, size_t place) {
    RunCursor **heap = merger->heap.items;
    for (size_t child; (child = 2 * place + 1) < merger->heap.count; place = child) {
        child += child + 1 < merger->heap.count && comes_before(heap[child + 1], heap[child]);
        if (!comes_before(heap[child], heap[place]))
            return;
        RunCursor *lesser = heap[child];
        heap[child] = heap[place];
        heap[place] = lesser;
    }
}

static bool seek(const Merger *merger, RunCursor *cursor, Error *error) {
    const Landmark *landmarks = cursor->run->landmarks.items;
    size_t low = 0;
    for (size_t high = cursor->run->landmarks.count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        *(bytes_compare(landmarks[middle].key, merger->range.start) < 0 ? &low : &high) = middle;
    }
    cursor->offset = landmarks[low].offset;
    do {
        if (!advance(merger, cursor, error))
            return false;
    } while (cursor->record.length && bytes_compare(cursor->key, merger->range.start) < 0);
    return true;
}

Merger *merger_create(const Context *context, SortedRunList runs, KeyRange range, Arena *arena,
                      Error *error) {
    size_t share =
        context->memory_limit_bytes / 8 / context->thread_count / max_size(runs.count, 1);
    Merger *merger =
        ARENA_MAKE(arena, Merger, range,
                   .read_bytes = max_size(min_size(share, MOST_READ_BYTES), LEAST_READ_BYTES));
    FOR_EACH (run, runs) {
        RunCursor *cursor = ARENA_MAKE(arena, RunCursor, run, .buffer = buffer_create(arena));
        if (!seek(merger, cursor, error))
            return NULL;
        if (cursor->record.length)
            LIST_PUSH(arena, merger->heap, cursor);
    }
    for (size_t place = merger->heap.count / 2; place-- > 0;)
        sift_down(merger, place);
    return merger;
}

bool merger_next(Merger *merger, Bytes *record, Error *error) {
    if (merger->has_started && merger->heap.count) {
        if (!advance(merger, merger->heap.items[0], error))
            return false;
        if (!merger->heap.items[0]->record.length)
            merger->heap.items[0] = merger->heap.items[--merger->heap.count];
        sift_down(merger, 0);
    }
    merger->has_started = true;
    *record = merger->heap.count ? merger->heap.items[0]->record : (Bytes){0};
    return true;
}
