// The kernels that look at every byte. The file that includes this one defines KERNEL and:
//   match_block(text, byte)           a bit for each of 64 bytes that is `byte`
//   put_bits(items, bits, base)       stores base plus the index of each set bit, and perhaps more
//   put_ranks(items, some, all, base) the same for the place among `all` of each bit of `some`
#pragma once

static KERNEL void index_lines(const char *data, size_t start, size_t end, char separator,
                               LineIndex *index) {
    uint32_t *marks = index->marks;
    uint32_t *line_marks = index->line_marks;
    uint32_t mark_count = 1;
    size_t line_count = 1;
    uint64_t returns = 0;
    marks[0] = (uint32_t)start;
    line_marks[0] = 0;
    uint64_t inside = UINT64_MAX << start;
    for (size_t offset = 0; offset < end; offset += KERNEL_BLOCK_BYTES) {
        if (__builtin_expect(end - offset < KERNEL_BLOCK_BYTES, 0))
            inside &= ~(UINT64_MAX << (end - offset));
        uint64_t block_returns = match_block(data + offset, '\r') & inside;
        uint64_t breaks = (match_block(data + offset, '\n') & inside) | block_returns;
        uint64_t all = (match_block(data + offset, separator) & inside) | breaks;
        put_bits(marks + mark_count, all, (uint32_t)offset + 1);
        put_ranks(line_marks + line_count, breaks, all, mark_count);
        mark_count += (uint32_t)__builtin_popcountll(all);
        line_count += (size_t)__builtin_popcountll(breaks);
        returns |= block_returns;
        inside = UINT64_MAX;
    }
    index->break_count = line_count - 1;
    index->has_return = returns != 0;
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
