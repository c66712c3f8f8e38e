// A string in a column: 16 bytes that hold a short string, or the start and address of a long one.
#pragma once

#include "base/bytes.h"

enum {
    STRING_INLINE_BYTES = 12,
    STRING_MAX_BYTES = 1 << 30
};

typedef union StringView {
    struct {
        uint32_t length;
        char inlined[STRING_INLINE_BYTES]; // padded with zeros
    };
    struct {
        uint32_t length;
        char prefix[4];
        const char *data;
    } outside;
    uint64_t words[2];
} StringView;

// A long string is not copied.
static inline StringView string_view_of(Bytes bytes) {
    StringView view = {.length = (uint32_t)bytes.length};
    if (bytes.length > STRING_INLINE_BYTES) {
        memcpy(view.outside.prefix, bytes.data, sizeof view.outside.prefix);
        view.outside.data = bytes.data;
    } else if (bytes.length) {
        memcpy(view.inlined, bytes.data, bytes.length);
    }
    return view;
}

// The bytes of a short string are inside the view, so they last only as long as it does.
static inline Bytes string_view_bytes(const StringView *view) {
    return (Bytes){view->length > STRING_INLINE_BYTES ? view->outside.data : view->inlined,
                   view->length};
}

static inline bool string_view_equal(const StringView *left, const StringView *right) {
    if (left->words[0] != right->words[0])
        return false;
    if (left->words[1] == right->words[1])
        return true;
    return left->length > STRING_INLINE_BYTES &&
           memcmp(left->outside.data, right->outside.data, left->length) == 0;
}
