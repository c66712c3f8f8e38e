#include "formats/file_ranges.h"

#include "base/memory.h"
#include "formats/file_window.h"

#include <stdlib.h>

enum {
    // Reading this much that is not needed costs about as much as another call.
    LOCAL_GAP_BYTES = 4 << 10,
    REMOTE_GAP_BYTES = 1 << 20,
};

static int compare_offsets(const void *left, const void *right) {
    uint64_t one = ((const FileRange *)left)->offset;
    uint64_t other = ((const FileRange *)right)->offset;
    return (one > other) - (one < other);
}

// Gives the length of one read from the range at `next`, and moves that past all that it covers.
static uint64_t join_neighbours(FileRangeList ranges, uint64_t gap, size_t *next) {
    uint64_t start = ranges.items[*next].offset;
    uint64_t end = start;
    for (; *next < ranges.count && ranges.items[*next].offset <= end + gap; ++*next)
        end = max_size(end, ranges.items[*next].offset + ranges.items[*next].length);
    return end - start;
}

bool file_ranges_read(InputFile *file, const FileEntry *entry, FileRangeList ranges, Buffer *memory,
                      Error *error) {
    uint64_t gap = entry->location[0] == '/' ? LOCAL_GAP_BYTES : REMOTE_GAP_BYTES;
    FOR_EACH (range, ranges) {
        if (!file_check_range(entry->size, range->offset, range->length, error))
            return false;
    }
    if (ranges.count)
        qsort(ranges.items, ranges.count, sizeof *ranges.items, compare_offsets);
    size_t size = 0;
    for (size_t next = 0; next < ranges.count;)
        size += join_neighbours(ranges, gap, &next);
    if (memory->capacity < size + RECORDS_PADDING) {
        buffer_free(memory);
        memory->capacity = size + size / 8 + RECORDS_PADDING;
        memory->data = memory_allocate(memory->capacity);
    }
    char *room = memory->data;
    for (size_t next = 0, given = 0; next < ranges.count;) {
        uint64_t start = ranges.items[next].offset;
        uint64_t length = join_neighbours(ranges, gap, &next);
        if (length && !fs_read(file, start, room, length, error))
            return false;
        for (; given < next; given++)
            *ranges.items[given].bytes =
                (Bytes){room + (ranges.items[given].offset - start), ranges.items[given].length};
        room += length;
    }
    return true;
}
