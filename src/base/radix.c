#include "base/radix.h"

#include "base/characters.h"

static const char *digits_in_case(bool is_upper) {
    return is_upper ? "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
                    : "0123456789abcdefghijklmnopqrstuvwxyz";
}

unsigned digit_value(char digit) {
    if (ascii_is_digit(digit))
        return (unsigned)(digit - '0');
    return ascii_is_letter(digit) ? (unsigned)(ascii_lower(digit) - 'a' + 10) : MAX_BASE;
}

void buffer_append_in_base(Buffer *buffer, uint64_t value, unsigned base, bool is_upper) {
    char text[64];
    char *start = text + sizeof text;
    do {
        *--start = digits_in_case(is_upper)[value % base];
    } while (value /= base);
    buffer_append(buffer, bytes_between(start, text + sizeof text));
}

void buffer_append_hex(Buffer *buffer, Bytes bytes, bool is_upper) {
    const char *digits = digits_in_case(is_upper);
    char *text = buffer_reserve(buffer, bytes.length * 2);
    for (size_t i = 0; i < bytes.length; i++) {
        text[i * 2] = digits[(uint8_t)bytes.data[i] >> 4];
        text[i * 2 + 1] = digits[bytes.data[i] & 15];
    }
    buffer->length += bytes.length * 2;
}
