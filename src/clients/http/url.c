#include "clients/http/http.h"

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
