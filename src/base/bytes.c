#include "base/bytes.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

int bytes_compare(Bytes left, Bytes right) {
    size_t shared = min_size(left.length, right.length);
    int order = shared ? memcmp(left.data, right.data, shared) : 0;
    return order ? order : (left.length > right.length) - (left.length < right.length);
}

bool bytes_equal_ignoring_case(Bytes bytes, const char *text) {
    for (size_t i = 0; i < bytes.length; i++) {
        if (!text[i] || ascii_lower(bytes.data[i]) != ascii_lower(text[i]))
            return false;
    }
    return !text[bytes.length];
}

Bytes bytes_trim(Bytes bytes) {
    while (bytes.length && (uint8_t)bytes.data[0] <= ' ')
        bytes = bytes_after(bytes, 1);
    while (bytes.length && (uint8_t)bytes.data[bytes.length - 1] <= ' ')
        bytes.length--;
    return bytes;
}

bool bytes_next_part(Bytes *rest, char separator, Bytes *part) {
    if (!rest->data)
        return false;
    const char *end = memchr(rest->data, separator, rest->length);
    *part = end ? bytes_between(rest->data, end) : *rest;
    *rest = end ? bytes_after(*rest, part->length + 1) : (Bytes){0};
    return true;
}

uint64_t bytes_hash(Bytes bytes) {
    return XXH3_64bits(bytes.data, bytes.length);
}
