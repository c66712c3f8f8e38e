// Going through the rows that a bitmap marks, with no branch for each of the others. It pays where
// they are many, or come at random.
#pragma once

#include "types/column.h"

// A word of a bitmap of `count` rows. A missing bitmap marks them all.
static inline uint64_t row_bits_word(const uint64_t *words, size_t word, size_t count) {
    uint64_t inside = count - word * 64 >= 64 ? UINT64_MAX : ~(UINT64_MAX << count % 64);
    return words ? words[word] & inside : inside;
}

// `break` does not end it.
// NOLINTBEGIN(bugprone-macro-parentheses): `row` is a name.
#define FOR_EACH_MARKED_ROW(row, words, count)                                                  \
    for (size_t row, row##_word = 0; row##_word < validity_words(count); row##_word++)          \
        for (uint64_t row##_bits = row_bits_word(words, row##_word, count);                     \
             row##_bits && (row = row##_word * 64 + (size_t)__builtin_ctzll(row##_bits), true); \
             row##_bits &= row##_bits - 1)
// NOLINTEND(bugprone-macro-parentheses)
