#include "functions/text/json_text.h"

#include "base/characters.h"
#include "base/radix.h"
#include "types/text_format.h"
#include "types/text_parse.h"

#include <inttypes.h>
#include <math.h>

// An integer that is too long for the parser passes through it as a string that starts with this,
// which Unicode keeps for such private use.
#define LONG_INTEGER_MARK "\xEF\xB7\x90"

enum {
    MAX_SHORT_INTEGER_BYTES = 18
};

// Which half of a surrogate pair the text starts with an escape of: 1, 2, or 0 for neither.
static int surrogate_half(Bytes text) {
    if (text.length < 6 || !bytes_start_with(text, bytes_of("\\u")) ||
        digit_value(text.data[2]) != 0xD)
        return 0;
    unsigned digit = digit_value(text.data[3]);
    return digit >= 8 && digit < 16 ? (int)digit / 4 - 1 : 0;
}

// Half a pair, as is left when a string is cut short, becomes a question mark.
static bool repair_surrogates(Buffer *repaired, Bytes *rest) {
    int half = surrogate_half(*rest);
    if (!half)
        return false;
    bool is_pair = half == 1 && surrogate_half(bytes_after(*rest, 6)) == 2;
    buffer_append(repaired, is_pair ? (Bytes){rest->data, 12} : bytes_of("?"));
    *rest = bytes_after(*rest, is_pair ? 12 : 6);
    return true;
}

// What follows the opening quote, through the closing one.
static void repair_string(Buffer *repaired, Bytes *rest) {
    while (rest->length) {
        if (repair_surrogates(repaired, rest))
            continue;
        bool is_escaped = rest->data[0] == '\\' && rest->length > 1;
        *rest = bytes_after(*rest, is_escaped);
        Bytes character = (uint8_t)rest->data[0] < 0x80
                              ? (Bytes){rest->data, 1}
                              : first_characters(*rest, !byte_continues(rest->data[0]));
        *rest = bytes_after(*rest, character.length);
        int32_t code_point = code_point_of(character);
        if (code_point < ' ')
            buffer_format(repaired, "\\u%04X", code_point);
        else if (is_escaped && code_point < 0x80 && strchr("\"\\bfnrtu", code_point))
            buffer_format(repaired, "\\%c", code_point);
        else
            buffer_append_code_point(repaired, code_point);
        if (code_point == '"' && !is_escaped)
            return;
    }
}

static void repair_number(Buffer *repaired, Bytes *rest) {
    Bytes number = {rest->data, 1};
    bool is_integer = true;
    double value;
    for (; number.length < rest->length && strchr("0123456789.eE+-", number.data[number.length]);
         number.length++)
        is_integer &= ascii_is_digit(number.data[number.length]);
    *rest = bytes_after(*rest, number.length);
    if (is_integer && number.length > MAX_SHORT_INTEGER_BYTES)
        buffer_format(repaired, "\"" LONG_INTEGER_MARK "%.*s\"", BYTES_FORMAT(number));
    else if (text_parse_double(number, &value) && isinf(value))
        buffer_append_text(repaired, value < 0 ? "\"-Infinity\"" : "\"Infinity\"");
    else
        buffer_append(repaired, number);
}

static void repair(Buffer *repaired, Bytes rest) {
    size_t depth = 0;
    do {
        char byte = rest.data[0];
        if (byte == '-' || ascii_is_digit(byte)) {
            repair_number(repaired, &rest);
            continue;
        }
        rest = bytes_after(rest, 1);
        buffer_append_byte(repaired, byte);
        if (byte == '"')
            repair_string(repaired, &rest);
        depth += (size_t)((byte == '{' || byte == '[') - (byte == '}' || byte == ']'));
    } while (depth && rest.length);
}

const JsonNode *json_parse(JsonParser *parser, Bytes text, Buffer *room) {
    text = bytes_trim(text);
    if (!text.length || (text.data[0] != '{' && text.data[0] != '['))
        return NULL;
    const JsonNode *root = json_parse_strictly(parser, text);
    if (root)
        return root;
    room->length = 0;
    repair(room, text);
    return json_parse_strictly(parser, buffer_bytes(room));
}

static bool is_long_integer(const JsonNode *node) {
    return bytes_start_with(node->text, bytes_of(LONG_INTEGER_MARK));
}

void json_append_bare(Buffer *buffer, const JsonNode *node) {
    static const char *const words[] = {"null", "false", "true"};
    if (node->kind <= JSON_TRUE) {
        buffer_append_text(buffer, words[node->kind]);
    } else if (node->kind == JSON_UNSIGNED) {
        buffer_format(buffer, "%" PRIu64, (uint64_t)node->integer);
    } else if (node->kind == JSON_STRING) {
        buffer_append(
            buffer, bytes_after(node->text, is_long_integer(node) ? strlen(LONG_INTEGER_MARK) : 0));
    } else if (node->kind >= JSON_ARRAY) {
        json_append_children(buffer, node, json_append);
    } else {
        Column number = {.type = type_of(node->kind == JSON_REAL ? TYPE_DOUBLE : TYPE_BIGINT),
                         .count = 1,
                         .values = (void *)&node->integer};
        text_append_value(buffer, &number, 0, NULL);
    }
}

void json_append(Buffer *buffer, const JsonNode *node) {
    if (node->kind == JSON_STRING && !is_long_integer(node))
        json_append_quoted(buffer, node->text);
    else
        json_append_bare(buffer, node);
}
