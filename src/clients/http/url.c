#include "clients/http/http.h"

#include <ctype.h>
#include <stdlib.h>

Bytes url_authority(const char *url) {
    const char *slashes = strstr(url, "://");
    const char *start = slashes ? slashes + strlen("://") : url;
    return (Bytes){start, strcspn(start, "/?#")};
}

const char *url_escape(Arena *arena, Bytes text, bool is_path) {
    char *escaped = arena_allocate(arena, 3 * text.length + 1);
    char *next = escaped;
    for (size_t i = 0; i < text.length; i++) {
        char byte = text.data[i];
        bool is_letter = ascii_lower(byte) >= 'a' && ascii_lower(byte) <= 'z';
        if (is_letter || ascii_is_digit(byte) ||
            (byte && strchr(is_path ? "-._~/" : "-._~", byte))) {
            *next++ = byte;
            continue;
        }
        *next++ = '%';
        *next++ = "0123456789ABCDEF"[(uint8_t)byte >> 4];
        *next++ = "0123456789ABCDEF"[byte & 15];
    }
    *next = '\0';
    return escaped;
}

char *url_unescape(Arena *arena, const char *text) {
    char *plain = arena_allocate_zeroed(arena, strlen(text) + 1);
    for (char *next = plain; *text; text++) {
        if (*text == '%' && isxdigit((uint8_t)text[1]) && isxdigit((uint8_t)text[2])) {
            *next++ = (char)strtol((char[]){text[1], text[2], '\0'}, NULL, 16);
            text += 2;
        } else {
            *next++ = (char)(*text == '+' ? ' ' : *text);
        }
    }
    return plain;
}
