// The parts of json_tree.h that need no parser.
#include "codec/json_tree.h"

const JsonNode *json_member(const JsonNode *object, const char *key) {
    if (!object || object->kind != JSON_OBJECT)
        return NULL;
    Bytes wanted = bytes_of(key);
    FOR_EACH_JSON_CHILD (member, object)
        if (bytes_equal(member->key, wanted))
            return member;
    return NULL;
}

Bytes json_string(const JsonNode *node) {
    return node && node->kind == JSON_STRING ? node->text : bytes_of("");
}

double json_number(const JsonNode *node) {
    if (node && node->kind == JSON_INTEGER)
        return (double)node->integer;
    return node && node->kind == JSON_REAL ? node->real : 0;
}

size_t json_child_count(const JsonNode *node) {
    size_t count = 0;
    if (node)
        FOR_EACH_JSON_CHILD (child, node)
            count++;
    return count;
}

void json_append_quoted(Buffer *buffer, Bytes text) {
    static const char escaped[] = "\"\\\b\f\n\r\t";
    size_t plain = 0;
    buffer_append_byte(buffer, '"');
    for (size_t i = 0; i < text.length; i++) {
        char byte = text.data[i];
        if ((uint8_t)byte >= ' ' && byte != '"' && byte != '\\')
            continue;
        buffer_append(buffer, (Bytes){text.data + plain, i - plain});
        plain = i + 1;
        const char *escape = memchr(escaped, byte, sizeof escaped - 1);
        if (escape)
            buffer_format(buffer, "\\%c", "\"\\bfnrt"[escape - escaped]);
        else
            buffer_format(buffer, "\\u%04X", byte);
    }
    buffer_append(buffer, bytes_after(text, plain));
    buffer_append_byte(buffer, '"');
}

void json_append_children(Buffer *buffer, const JsonNode *node,
                          void (*append_child)(Buffer *, const JsonNode *)) {
    buffer_append_byte(buffer, node->kind == JSON_OBJECT ? '{' : '[');
    FOR_EACH_JSON_CHILD (child, node) {
        if (child != node + 1)
            buffer_append_byte(buffer, ',');
        if (node->kind == JSON_OBJECT) {
            json_append_quoted(buffer, child->key);
            buffer_append_byte(buffer, ':');
        }
        append_child(buffer, child);
    }
    buffer_append_byte(buffer, node->kind == JSON_OBJECT ? '}' : ']');
}
