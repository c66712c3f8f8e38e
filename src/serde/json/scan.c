#include "serde/json/scan.h"

#include "base/characters.h"
#include "base/radix.h"

const char *json_pass_key(JsonScan *scan, const char *next, Bytes *key) {
    const char *end = *next == '"' ? json_pass_string(scan, next) : NULL;
    if (!end)
        return NULL;
    *key = bytes_between(next + 1, end - 1);
    end = json_pass_spaces(scan, end);
    return json_is_at(scan, end, ':') ? json_pass_spaces(scan, end + 1) : NULL;
}

static const char *pass_items(JsonScan *scan, const char *next, size_t depth) {
    bool is_object = *next++ == '{';
    bool has_ended;
    Bytes key;
    for (bool is_first = true; next && depth < JSON_MAX_DEPTH; is_first = false) {
        next = json_next_item(scan, next, is_first, is_object ? '}' : ']', &has_ended);
        if (has_ended)
            return next;
        if (next && is_object)
            next = json_pass_key(scan, next, &key);
        if (next)
            next = json_pass_value(scan, next, depth + 1);
    }
    return NULL;
}

static const char *pass_some_digits(const JsonScan *scan, const char *next) {
    const char *start = next;
    while (next < scan->end && ascii_is_digit(*next))
        next++;
    return next > start ? next : NULL;
}

static const char *pass_number(const JsonScan *scan, const char *next) {
    next = pass_some_digits(scan, next + (*next == '-'));
    if (next && json_is_at(scan, next, '.'))
        next = pass_some_digits(scan, next + 1);
    if (next && (json_is_at(scan, next, 'e') || json_is_at(scan, next, 'E')))
        next = pass_some_digits(scan, next + 1 + (next[1] == '+' || next[1] == '-'));
    return next;
}

const char *json_pass_other(JsonScan *scan, const char *next, size_t depth) {
    static const Bytes words[] = {{"null", 4}, {"true", 4},     {"false", 5},
                                  {"NaN", 3},  {"Infinity", 8}, {"-Infinity", 9}};
    if (next >= scan->end)
        return NULL;
    if (*next == '{' || *next == '[')
        return pass_items(scan, next, depth);
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (*next == words[i].data[0] && bytes_start_with(bytes_between(next, scan->end), words[i]))
            return next + words[i].length;
    }
    return pass_number(scan, next);
}

// Of "\uXXXX", or -1.
static int32_t read_code_unit(Bytes text) {
    int32_t unit = 0;
    if (text.length < 6 || !bytes_start_with(text, bytes_of("\\u")))
        return -1;
    for (size_t i = 2; i < 6; i++) {
        if (digit_value(text.data[i]) >= 16)
            return -1;
        unit = unit * 16 + (int32_t)digit_value(text.data[i]);
    }
    return unit;
}

// Returns the escape's length. As in Java, half a surrogate pair becomes a question mark.
static size_t append_escape(Buffer *buffer, Bytes text) {
    static const char letters[] = "bfnrt";
    int32_t unit = read_code_unit(text);
    if (unit < 0) {
        const char *letter = memchr(letters, text.data[1], sizeof letters - 1);
        buffer_append_byte(buffer, (char)(letter ? "\b\f\n\r\t"[letter - letters] : text.data[1]));
        return 2;
    }
    int32_t low = unit >> 10 == 0xD800 >> 10 ? read_code_unit(bytes_after(text, 6)) : -1;
    if (low >> 10 == 0xDC00 >> 10) {
        buffer_append_code_point(buffer, 0x10000 + ((unit & 0x3FF) << 10 | (low & 0x3FF)));
        return 12;
    }
    buffer_append_code_point(buffer, unit >> 11 == 0xD800 >> 11 ? '?' : unit);
    return 6;
}

void json_append_unescaped(Buffer *buffer, Bytes text) {
    for (const char *escape; (escape = memchr(text.data, '\\', text.length));) {
        buffer_append(buffer, bytes_between(text.data, escape));
        text = bytes_between(escape, text.data + text.length);
        text = bytes_after(text, append_escape(buffer, text));
    }
    buffer_append(buffer, text);
}
