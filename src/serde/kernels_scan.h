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
    // Of the last byte of the block before: all ones if it is in quotes, and then a bit each.
    uint64_t is_in_quotes;
    uint64_t ends_field;
    uint64_t closes;
    uint64_t doubled;
    uint64_t irregular;
} Indexer;

#define ALWAYS_INLINE static inline __attribute__((always_inline)) KERNEL

// Gives a bit for each byte from an opening quote up to its closing one.
ALWAYS_INLINE uint64_t follow_quotes(Indexer *indexer, uint64_t quotes, uint64_t enders,
                                     uint64_t inside) {
    uint64_t quoted = quotes;
    for (unsigned shift = 1; shift < 64; shift *= 2)
        quoted ^= quoted << shift;
    quoted ^= indexer->is_in_quotes;
    uint64_t closers = quotes & ~quoted;
    uint64_t after_closers = closers << 1 | indexer->closes;
    uint64_t field_starts =
        (enders & ~quoted) << 1 | indexer->ends_field | (inside & -inside & ~UINT64_C(1));
    indexer->irregular |= (quotes & quoted & ~(field_starts | after_closers)) |
                          (after_closers & inside & ~(enders | quotes));
    indexer->doubled |= after_closers & quotes;
    indexer->is_in_quotes = -(quoted >> 63);
    indexer->ends_field = (enders & ~quoted) >> 63;
    indexer->closes = closers >> 63;
    return quoted;
}

// For marks that are all breaks. The first two are stored even if they are not there.
ALWAYS_INLINE void put_breaks(const Indexer *indexer, uint64_t breaks, uint32_t base) {
    for (size_t i = 0; i < 2 || breaks; i++, breaks &= breaks - 1) {
        indexer->marks[indexer->mark_count + i] =
            base + (uint32_t)__builtin_ctzll(breaks | UINT64_C(1) << 63);
        indexer->next_line_mark[i] = (uint32_t)(indexer->mark_count + i);
    }
}

// `inside` has a bit for each byte of the block that counts.
ALWAYS_INLINE void index_block(Indexer *indexer, const char *data, size_t offset,
                               FieldSyntax syntax, uint64_t inside) {
    uint64_t returns = match_block(data + offset, '\r') & inside;
    uint64_t breaks = (match_block(data + offset, '\n') & inside) | returns;
    uint64_t all = (match_block(data + offset, syntax.separator) & inside) | breaks;
    if (syntax.has_quote) {
        uint64_t quoted =
            follow_quotes(indexer, match_block(data + offset, syntax.quote) & inside, all, inside);
        indexer->irregular |=
            (breaks & quoted) |
            (syntax.has_escape ? match_block(data + offset, syntax.escape) & inside : 0);
        all &= ~quoted;
        breaks &= ~quoted;
    }
    if (syntax.has_separator) {
        put_bits(indexer->marks + indexer->mark_count, all, (uint32_t)offset + 1);
        put_ranks(indexer->next_line_mark, breaks, all, (uint32_t)indexer->mark_count);
    } else {
        put_breaks(indexer, breaks, (uint32_t)offset + 1);
    }
    indexer->mark_count += (size_t)__builtin_popcountll(all);
    indexer->next_line_mark += __builtin_popcountll(breaks);
    indexer->returns |= returns;
}

ALWAYS_INLINE bool index_blocks(const char *data, size_t start, size_t end, FieldSyntax syntax,
                                LineIndex *index) {
    index->marks[0] = (uint32_t)start;
    index->line_marks[0] = 0;
    Indexer indexer = {.marks = index->marks,
                       .next_line_mark = index->line_marks + 1,
                       .mark_count = 1,
                       .ends_field = 1};
    size_t last_offset = end - end % KERNEL_BLOCK_BYTES;
    uint64_t first_inside = UINT64_MAX << start;
    uint64_t last_inside = ~(UINT64_MAX << end % KERNEL_BLOCK_BYTES);
    if (last_offset)
        index_block(&indexer, data, 0, syntax, first_inside);
    else
        last_inside &= first_inside;
    for (size_t offset = KERNEL_BLOCK_BYTES; offset < last_offset; offset += KERNEL_BLOCK_BYTES)
        index_block(&indexer, data, offset, syntax, UINT64_MAX);
    index_block(&indexer, data, last_offset, syntax, last_inside);
    index->break_count = (size_t)(indexer.next_line_mark - index->line_marks) - 1;
    index->has_return = indexer.returns != 0;
    index->has_doubled_quotes = indexer.doubled != 0;
    return !indexer.irregular;
}

static KERNEL void index_lines(const char *data, size_t start, size_t end, char separator,
                               LineIndex *index) {
    if (separator == '\n')
        index_blocks(data, start, end, (FieldSyntax){.separator = '\n'}, index);
    else
        index_blocks(data, start, end, (FieldSyntax){.has_separator = true, .separator = separator},
                     index);
}

static KERNEL bool index_quoted_lines(const char *data, size_t start, size_t end,
                                      FieldSyntax syntax, LineIndex *index) {
    syntax.has_quote = syntax.has_separator = true;
    return index_blocks(data, start, end, syntax, index);
}

static KERNEL uint32_t *mark_fields(const char *data, Span record, char separator,
                                    uint32_t *marks) {
    *marks++ = record.start;
    for (uint32_t place = record.start; place + 1 < record.next; place += KERNEL_BLOCK_BYTES) {
        size_t length = min_size(record.next - 1 - place, KERNEL_BLOCK_BYTES);
        uint64_t found =
            match_block(data + place, separator) & UINT64_MAX >> (KERNEL_BLOCK_BYTES - length);
        put_bits(marks, found, place + 1);
        marks += __builtin_popcountll(found);
    }
    *marks = record.next;
    return marks + 1;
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
