// Finds where JSON values end, and checks their syntax, without decoding them.
//
// The text is padded as Records.data is. A function gives what follows the thing that it passes,
// or NULL if that is not well formed. Control characters in strings, NaN and Infinity are allowed.
#pragma once

#include "base/buffer.h"

enum {
    JSON_MAX_DEPTH = 1000
};

typedef struct JsonScan {
    const char *end;
    bool has_escapes; // set by any string that has one
} JsonScan;

static inline const char *json_pass_spaces(const JsonScan *scan, const char *next) {
    while ((uint8_t)*next <= ' ' && next < scan->end &&
           (*next == ' ' || *next == '\t' || *next == '\n' || *next == '\r'))
        next++;
    return next;
}

static inline bool json_is_at(const JsonScan *scan, const char *next, char byte) {
    return *next == byte && next < scan->end;
}

// From its opening quote.
static inline const char *json_pass_string(JsonScan *scan, const char *next) {
    typedef char Block __attribute__((vector_size(16)));
    for (next++; next < scan->end;) {
        Block block;
        uint64_t found[2];
        memcpy(&block, next, sizeof block);
        block = (block == '"') | (block == '\\');
        memcpy(found, &block, sizeof block);
        if (!(found[0] | found[1])) {
            next += sizeof block;
            continue;
        }
        next += found[0] ? __builtin_ctzll(found[0]) / 8 : 8 + __builtin_ctzll(found[1]) / 8;
        if (*next == '"')
            return next < scan->end ? next + 1 : NULL;
        scan->has_escapes = true;
        next += 2;
    }
    return NULL;
}

static inline const char *json_pass_digits(const char *next) {
    for (;; next += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, next, sizeof word);
        word ^= UINT64_C(0x3030303030303030);
        uint64_t others =
            (word | (word + UINT64_C(0x7676767676767676))) & UINT64_C(0x8080808080808080);
        if (others)
            return next + __builtin_ctzll(others) / 8;
    }
}

// What json_pass_value leaves to be done out of line.
const char *json_pass_other(JsonScan *scan, const char *next, size_t depth);

static inline const char *json_pass_value(JsonScan *scan, const char *next, size_t depth) {
    if (*next == '"')
        return json_pass_string(scan, next);
    const char *digits = next + (*next == '-');
    const char *end = json_pass_digits(digits);
    if (*end == '.' && ascii_is_digit(end[1]))
        end = json_pass_digits(end + 1);
    if (!ascii_is_digit(*digits) || (*end | 0x20) == 'e' || end > scan->end)
        return json_pass_other(scan, next, depth);
    return end;
}

// Passes a member's key and colon, and the spaces after. `key` gets what is between its quotes.
const char *json_pass_key(JsonScan *scan, const char *next, Bytes *key);

// After an opening bracket or an item: passes any comma and spaces, or else the closing bracket.
static inline const char *json_next_item(const JsonScan *scan, const char *next, bool is_first,
                                         char closer, bool *has_ended) {
    next = json_pass_spaces(scan, next);
    *has_ended = json_is_at(scan, next, closer);
    if (*has_ended || is_first)
        return next + *has_ended;
    return json_is_at(scan, next, ',') ? json_pass_spaces(scan, next + 1) : NULL;
}

// What is between a string's quotes. An escape that JSON lacks stands for its second character.
void json_append_unescaped(Buffer *buffer, Bytes text);
