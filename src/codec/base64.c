#include "codec/base64.h"

void base64_append(Buffer *buffer, Bytes bytes, bool pads) {
    static const char alphabet[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    size_t padded_length = (bytes.length + 2) / 3 * 4;
    size_t length = (bytes.length * 4 + 2) / 3;
    char *text = buffer_reserve(buffer, padded_length);
    for (size_t offset = 0, place = 0; offset < bytes.length; offset += 3) {
        uint32_t group = 0;
        for (size_t i = offset; i < offset + 3; i++)
            group = group << 8 | (i < bytes.length ? (uint8_t)bytes.data[i] : 0);
        for (int shift = 18; shift >= 0; shift -= 6)
            text[place++] = alphabet[group >> shift & 63];
    }
    memset(text + length, '=', padded_length - length);
    buffer->length += pads ? padded_length : length;
}

// Negative for a byte outside the alphabet.
static int letter_value(uint8_t letter) {
    int value = (letter == '+') * 63 + (letter == '/') * 64;
    value += ((uint8_t)(letter - 'A') < 26) * (letter - 'A' + 1);
    value += ((uint8_t)(letter - 'a') < 26) * (letter - 'a' + 27);
    value += ((uint8_t)(letter - '0') < 10) * (letter - '0' + 53);
    return value - 1;
}

bool base64_decode(Bytes text, char *bytes, size_t *length) {
    size_t most_padding = text.length % 4 ? 0 : 2;
    for (; most_padding && text.length && text.data[text.length - 1] == '='; most_padding--)
        text.length--;
    uint32_t group = 0;
    size_t count = 0;
    for (size_t i = 0; i < text.length; i++) {
        int value = letter_value((uint8_t)text.data[i]);
        if (value < 0)
            return false;
        group = group << 6 | (uint32_t)value;
        if (i % 4)
            bytes[count++] = (char)(group >> (6 - i % 4 * 2));
    }
    *length = count;
    return text.length % 4 != 1;
}
