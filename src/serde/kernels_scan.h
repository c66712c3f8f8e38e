// The kernels that look at every byte. The file that includes this one defines KERNEL and:
//   match_block(text, byte)           a bit for each of 64 bytes that is `byte`
//   put_bits(items, bits, base)       stores base plus the index of each set bit, and perhaps more
//   put_ranks(items, some, all, base) the same for the place among `all` of each bit of `some`
#pragma once

typedef struct Indexer {
    uint32_t *marks;
    uint32_t *next_line_mark;
    size_t mark_count;
    uint64_t returns;
} Indexer;

// `inside` has a bit for each byte of the block that counts.
static inline __attribute__((always_inline)) KERNEL void
index_block(Indexer *indexer, const char *data, size_t offset, char separator, uint64_t inside) {
    uint64_t returns = match_block(data + offset, '\r') & inside;
    uint64_t breaks = (match_block(data + offset, '\n') & inside) | returns;
    uint64_t all = (match_block(data + offset, separator) & inside) | breaks;
    put_bits(indexer->marks + indexer->mark_count, all, (uint32_t)offset + 1);
    put_ranks(indexer->next_line_mark, breaks, all, (uint32_t)indexer->mark_count);
    indexer->mark_count += (size_t)__builtin_popcountll(all);
    indexer->next_line_mark += __builtin_popcountll(breaks);
    indexer->returns |= returns;
}

static KERNEL void index_lines(const char *data, size_t start, size_t end, char separator,
                               LineIndex *index) {
    index->marks[0] = (uint32_t)start;
    index->line_marks[0] = 0;
    Indexer indexer = {
        .marks = index->marks, .next_line_mark = index->line_marks + 1, .mark_count = 1};
    size_t last_offset = end - end % KERNEL_BLOCK_BYTES;
    uint64_t first_inside = UINT64_MAX << start;
    uint64_t last_inside = ~(UINT64_MAX << end % KERNEL_BLOCK_BYTES);
    if (last_offset)
        index_block(&indexer, data, 0, separator, first_inside);
    else
        last_inside &= first_inside;
    for (size_t offset = KERNEL_BLOCK_BYTES; offset < last_offset; offset += KERNEL_BLOCK_BYTES)
        index_block(&indexer, data, offset, separator, UINT64_MAX);
    index_block(&indexer, data, last_offset, separator, last_inside);
    index->break_count = (size_t)(indexer.next_line_mark - index->line_marks) - 1;
    index->has_return = indexer.returns != 0;
}

static KERNEL size_t count_bytes(Bytes text, char one, char other, char third) {
    size_t count = 0;
    for (; text.length >= KERNEL_BLOCK_BYTES; text = bytes_after(text, KERNEL_BLOCK_BYTES))
        count += (size_t)__builtin_popcountll(match_block(text.data, one) |
                                              match_block(text.data, other) |
                                              match_block(text.data, third));
    for (size_t i = 0; i < text.length; i++)
        count += text.data[i] == one || text.data[i] == other || text.data[i] == third;
    return count;
}
