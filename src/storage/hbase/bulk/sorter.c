#include "storage/hbase/bulk/sorter.h"

#include "base/memory.h"

#include <stdlib.h>

enum {
    LENGTH_BYTES = 4,
    WRITE_BYTES = 512 << 10,
    // Runs start small, where memory is quick, and grow so that there are never many.
    FIRST_RUN_BYTES = 16 << 20,
    LARGEST_RUN_BYTES = 1 << 30,
    RUNS_OF_A_SIZE = 16,
    PREFETCH_DISTANCE = 8,
};

typedef struct Entry {
    uint64_t digits; // eight bytes of its key
    size_t offset;
} Entry;

struct Sorter {
    const Context *context;
    Arena *arena;
    size_t run_bytes;
    Buffer *records;
    size_t record_start;
    Buffer *entries;
    bool is_in_order;
    Buffer *output;
    ScratchFile *file;
    SortedRunList runs;
};

static size_t largest_run_bytes(const Context *context) {
    return min_size(context->memory_limit_bytes / 8 / context->thread_count, LARGEST_RUN_BYTES);
}

Sorter *sorter_create(const Context *context, Arena *arena) {
    return ARENA_MAKE(arena, Sorter, context, arena,
                      min_size(FIRST_RUN_BYTES, largest_run_bytes(context)), buffer_create(arena),
                      .entries = buffer_create(arena), .is_in_order = true,
                      .output = buffer_create(arena), .file = scratch_file_create(context, arena));
}

static Bytes key_of(const char *records, Entry entry) {
    return record_key(run_record(records + entry.offset));
}

static int compare_entries(const void *left_entry, const void *right_entry, void *records) {
    const Entry *left = left_entry;
    const Entry *right = right_entry;
    int order = bytes_compare(key_of(records, *left), key_of(records, *right));
    return order ? order : (left->offset > right->offset) - (left->offset < right->offset);
}

// A pass for each byte in which the digits differ, lowest first.
static void sort_by_digits(Entry *entries, Entry *spare, size_t count, uint64_t varying) {
    Entry *from = entries;
    Entry *to = spare;
    for (int shift = 0; shift < 64; shift += 8) {
        if (!(uint8_t)(varying >> shift))
            continue;
        size_t starts[UINT8_MAX + 2] = {0};
        for (size_t i = 0; i < count; i++)
            starts[(uint8_t)(from[i].digits >> shift) + 1]++;
        for (size_t digit = 0; digit < UINT8_MAX; digit++)
            starts[digit + 1] += starts[digit];
        for (size_t i = 0; i < count; i++)
            to[starts[(uint8_t)(from[i].digits >> shift)]++] = from[i];
        Entry *sorted = to;
        to = from;
        from = sorted;
    }
    if (from != entries)
        memcpy(entries, from, count * sizeof *entries);
}

static size_t shared_length(const char *records, const Entry *entries, size_t count) {
    Bytes shared = key_of(records, entries[0]);
    for (size_t i = 1; i < count && shared.length; i++) {
        while (!bytes_start_with(key_of(records, entries[i]), shared))
            shared.length--;
    }
    return shared.length;
}

// By the eight bytes after those that all the keys share, and then each tie by comparing.
static void sort_entries(char *records, Entry *entries, size_t count) {
    size_t skipped = shared_length(records, entries, count);
    uint64_t varying = 0;
    for (size_t i = 0; i < count; i++) {
        Bytes rest = bytes_after(key_of(records, entries[i]), skipped);
        uint64_t word = 0;
        memcpy(&word, rest.data, min_size(rest.length, sizeof word));
        entries[i].digits = __builtin_bswap64(word);
        varying |= entries[i].digits ^ entries[0].digits;
    }
    Entry *spare = memory_allocate(count * sizeof *spare);
    sort_by_digits(entries, spare, count, varying);
    free(spare);
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && entries[end].digits == entries[first].digits;)
            end++;
        if (end - first > 1)
            qsort_r(entries + first, end - first, sizeof *entries, compare_entries, records);
    }
}

static bool write_output(Sorter *sorter, Error *error) {
    Bytes output = buffer_bytes(sorter->output);
    sorter->output->length = 0;
    return scratch_file_append(sorter->file, output, error);
}

static bool write_run(Sorter *sorter, Error *error) {
    char *records = sorter->records->data;
    Entry *entries = (Entry *)sorter->entries->data;
    size_t count = sorter->entries->length / sizeof *entries;
    if (!sorter->is_in_order)
        sort_entries(records, entries, count);
    SortedRun run = {sorter->file, .end = sorter->file->size};
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(records + entries[min_size(i + PREFETCH_DISTANCE, count - 1)].offset);
        Bytes record = run_record(records + entries[i].offset);
        if (!i || run.end >= LIST_LAST(run.landmarks).offset + LANDMARK_SPACING_BYTES)
            LIST_PUSH(sorter->arena, run.landmarks,
                      {arena_copy_bytes(sorter->arena, record_key(record)), run.end});
        run.end += LENGTH_BYTES + record.length;
        if (!sorter->is_in_order)
            buffer_append(sorter->output,
                          (Bytes){record.data - LENGTH_BYTES, LENGTH_BYTES + record.length});
        if (sorter->output->length >= WRITE_BYTES && !write_output(sorter, error))
            return false;
    }
    if (!(sorter->is_in_order
              ? scratch_file_append(sorter->file, buffer_bytes(sorter->records), error)
              : write_output(sorter, error)))
        return false;
    LIST_PUSH(sorter->arena, sorter->runs, run);
    if (sorter->runs.count % RUNS_OF_A_SIZE == 0)
        sorter->run_bytes = min_size(sorter->run_bytes * 4, largest_run_bytes(sorter->context));
    sorter->records->length = sorter->entries->length = 0;
    sorter->is_in_order = true;
    return true;
}

Buffer *sorter_start_record(Sorter *sorter) {
    sorter->record_start = sorter->records->length;
    wire_write_big_endian(sorter->records, 0, LENGTH_BYTES);
    return sorter->records;
}

void sorter_drop_record(Sorter *sorter) {
    sorter->records->length = sorter->record_start;
}

bool sorter_keep_record(Sorter *sorter, Error *error) {
    Buffer *entries = sorter->entries;
    char *records = sorter->records->data;
    size_t length = sorter->records->length - sorter->record_start - LENGTH_BYTES;
    if (length > INT32_MAX)
        return error_set(error, "a row has %zu bytes, which is more than HBase can hold", length);
    memcpy(records + sorter->record_start, &(uint32_t){(uint32_t)length}, LENGTH_BYTES);
    Entry entry = {0, sorter->record_start};
    if (sorter->is_in_order && entries->length)
        sorter->is_in_order =
            compare_entries(entries->data + entries->length - sizeof entry, &entry, records) < 0;
    buffer_append(entries, (Bytes){(const char *)&entry, sizeof entry});
    return sorter->records->length + 2 * entries->length < sorter->run_bytes ||
           write_run(sorter, error);
}

bool sorter_finish(Sorter *sorter, Arena *arena, SortedRunList *runs, Error *error) {
    if (sorter->entries->length && !write_run(sorter, error))
        return false;
    FOR_EACH (run, sorter->runs)
        LIST_PUSH(arena, *runs, *run);
    buffer_free(sorter->records);
    buffer_free(sorter->entries);
    return true;
}
