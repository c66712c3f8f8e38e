// A view of bytes that something else owns. They need not be text, and need not end in NUL.
#pragma once

#include "base/common.h"

#include <string.h>

typedef struct Bytes {
    const char *data;
    size_t length;
} Bytes;

// For printf: "%.*s".
#define BYTES_FORMAT(bytes) (int)(bytes).length, (bytes).data

static inline Bytes bytes_of(const char *text) {
    return (Bytes){text, strlen(text)};
}

static inline Bytes bytes_between(const char *start, const char *end) {
    return (Bytes){start, (size_t)(end - start)};
}

static inline Bytes bytes_after(Bytes bytes, size_t skipped) {
    return (Bytes){bytes.data + skipped, bytes.length - skipped};
}

static inline bool bytes_equal(Bytes left, Bytes right) {
    return left.length == right.length &&
           (left.length == 0 || memcmp(left.data, right.data, left.length) == 0);
}

static inline bool bytes_start_with(Bytes bytes, Bytes prefix) {
    return bytes.length >= prefix.length && bytes_equal((Bytes){bytes.data, prefix.length}, prefix);
}

// Orders as unsigned bytes, a prefix first.
int bytes_compare(Bytes left, Bytes right);
// Folds ASCII letters only.
bool bytes_equal_ignoring_case(Bytes bytes, const char *text);
// Drops ASCII spaces and control characters from both ends, as Java's trim does.
Bytes bytes_trim(Bytes bytes);
// Cuts the part before the next separator off `rest`. False once the last part has been given.
bool bytes_next_part(Bytes *rest, char separator, Bytes *part);
// Fast and well mixed, for tables in memory. It may change between versions: never store it.
uint64_t bytes_hash(Bytes bytes);

static inline bool text_equal(const char *left, const char *right) {
    return strcmp(left, right) == 0;
}

static inline char ascii_lower(char letter) {
    return (char)(letter >= 'A' && letter <= 'Z' ? letter + ('a' - 'A') : letter);
}

static inline bool ascii_is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}
