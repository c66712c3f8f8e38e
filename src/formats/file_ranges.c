#include "formats/file_ranges.h"

#include <stdlib.h>

enum {
    // Reading this much that is not needed costs about as much as another call.
    LOCAL_GAP_BYTES = 4 << 10,
    REMOTE_GAP_BYTES = 1 << 20,
    LONG_RANGE_BYTES = 64 << 10,
    MOST_SHORT_BYTES = 1 << 20, // in all the short ranges that are read
};

static int compare_offsets(const void *left, const void *right) {
    uint64_t one = (*(FileRange *const *)left)->offset;
    uint64_t other = (*(FileRange *const *)right)->offset;
    return (one > other) - (one < other);
}

// Gives the length of one read from the range at `next`, and moves that past all that it covers.
static uint64_t join_neighbours(FileRangeList ranges, uint64_t gap, size_t *next) {
    uint64_t start = ranges.items[*next]->offset;
    uint64_t end = start;
    for (; *next < ranges.count && ranges.items[*next]->offset <= end + gap; ++*next)
        end = max_size(end, ranges.items[*next]->offset + ranges.items[*next]->length);
    return end - start;
}

bool file_ranges_read(InputFile *file, const FileEntry *entry, FileRangeList ranges,
                      bool leaves_long, Buffer *memory, Error *error) {
    bool is_remote = fs_is_remote(entry->location);
    uint64_t gap = is_remote ? REMOTE_GAP_BYTES : LOCAL_GAP_BYTES;
    size_t count = 0;
    uint64_t short_bytes = 0;
    FOR_EACH (range, ranges) {
        if (!file_check_range(entry->size, (*range)->offset, (*range)->length, error))
            return false;
        bool is_short = (*range)->length < LONG_RANGE_BYTES && short_bytes < MOST_SHORT_BYTES;
        short_bytes += is_short ? (*range)->length : 0;
        if (is_remote || !leaves_long || is_short)
            ranges.items[count++] = *range;
    }
    ranges.count = count;
    if (ranges.count)
        qsort(ranges.items, ranges.count, sizeof *ranges.items, compare_offsets);
    size_t size = 0;
    for (size_t next = 0; next < ranges.count;)
        size += join_neighbours(ranges, gap, &next);
    char *room = buffer_reserve(memory, size + RECORDS_PADDING);
    for (size_t next = 0, given = 0; next < ranges.count;) {
        uint64_t start = ranges.items[next]->offset;
        uint64_t length = join_neighbours(ranges, gap, &next);
        if (length && !fs_read(file, start, room, length, error))
            return false;
        for (; given < next; given++)
            ranges.items[given]->data = room + (ranges.items[given]->offset - start);
        room += length;
    }
    return true;
}

bool file_range_read(const FileRange *range, FileWindow *window, uint64_t start, uint64_t length,
                     Bytes *bytes, Error *error) {
    start = min_size(start, range->length);
    length = min_size(length, range->length - start);
    if (!range->data)
        return file_window_read(window, range->offset + start, length, bytes, error);
    *bytes = (Bytes){range->data + start, length};
    return true;
}
