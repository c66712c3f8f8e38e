// Strings as sequences of UTF-8 characters. Any bytes are safe: a character starts at each byte
// that does not continue one.
#pragma once

#include "base/buffer.h"

#include <utf8proc.h>

enum {
    REPLACEMENT_CHARACTER = 0xFFFD
};

static inline bool byte_continues(char byte) {
    return (byte & 0xC0) == 0x80;
}

static inline bool text_is_ascii(Bytes text) {
    uint64_t bits = 0;
    uint64_t word;
    if (text.length < sizeof word) {
        for (size_t i = 0; i < text.length; i++)
            bits |= (uint8_t)text.data[i];
        return bits < 0x80;
    }
    for (size_t i = 0; i + sizeof word < text.length; i += sizeof word) {
        memcpy(&word, text.data + i, sizeof word);
        bits |= word;
    }
    memcpy(&word, text.data + text.length - sizeof word, sizeof word);
    return !((bits | word) & UINT64_C(0x8080808080808080));
}

static inline size_t character_count(Bytes text) {
    if (text_is_ascii(text))
        return text.length;
    size_t count = 0;
    for (size_t i = 0; i < text.length; i++)
        count += !byte_continues(text.data[i]);
    return count;
}

// The first `count` characters, or all if there are fewer.
static inline Bytes first_characters(Bytes text, size_t count) {
    size_t end = 0;
    while (end < text.length && (byte_continues(text.data[end]) || count--))
        end++;
    return (Bytes){text.data, end};
}

// Cuts the first character off text that is not empty.
static inline Bytes take_character(Bytes *text) {
    Bytes character = {text->data, 1};
    while (character.length < text->length && byte_continues(text->data[character.length]))
        character.length++;
    *text = bytes_after(*text, character.length);
    return character;
}

static inline int32_t code_point_of(Bytes character) {
    int32_t code_point = (uint8_t)character.data[0];
    if (character.length == 1 && code_point < 0x80)
        return code_point;
    utf8proc_ssize_t length = (utf8proc_ssize_t)character.length;
    return utf8proc_iterate((const uint8_t *)character.data, length, &code_point) == length
               ? code_point
               : REPLACEMENT_CHARACTER;
}

// Spares the library's tables for the commonest characters.
static inline utf8proc_category_t category_of(int32_t code_point) {
    if (code_point >= 'a' && code_point <= 'z')
        return UTF8PROC_CATEGORY_LL;
    if (code_point >= '0' && code_point <= '9')
        return UTF8PROC_CATEGORY_ND;
    return code_point == ' ' ? UTF8PROC_CATEGORY_ZS : utf8proc_category(code_point);
}

static inline void buffer_append_code_point(Buffer *buffer, int32_t code_point) {
    if (code_point >= 0 && code_point < 0x80)
        buffer_append_byte(buffer, (char)code_point);
    else
        buffer->length +=
            (size_t)utf8proc_encode_char(code_point, (uint8_t *)buffer_reserve(buffer, 4));
}

static inline void buffer_append_repeated(Buffer *buffer, char byte, size_t count) {
    memset(buffer_reserve(buffer, count), byte, count);
    buffer->length += count;
}

static inline char ascii_upper(char letter) {
    return (char)(letter >= 'a' && letter <= 'z' ? letter - ('a' - 'A') : letter);
}

static inline bool ascii_is_letter(char letter) {
    return ascii_lower(letter) >= 'a' && ascii_lower(letter) <= 'z';
}

// The first place where `part` is in `text`, or NULL.
const char *text_find(Bytes text, Bytes part);
