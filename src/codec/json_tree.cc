extern "C" {
#include "codec/json_tree.h"
}

#include <simdjson.h>
#include <vector>

struct JsonParser {
    simdjson::dom::parser parser;
    std::vector<JsonNode> nodes;
};

namespace {

// simdjson refuses a document that nests more than 1024 deep.
void add_node(std::vector<JsonNode> &nodes, std::string_view key, simdjson::dom::element element) {
    size_t index = nodes.size();
    JsonNode &node = nodes.emplace_back();
    node.key = {key.data(), key.size()};
    std::string_view text;
    simdjson::dom::array array;
    simdjson::dom::object object;
    if (!element.get(text)) {
        node.kind = JSON_STRING;
        node.text = {text.data(), text.size()};
    } else if (!element.get(object)) {
        node.kind = JSON_OBJECT;
        for (auto member : object)
            add_node(nodes, member.key, member.value);
    } else if (!element.get(array)) {
        node.kind = JSON_ARRAY;
        for (auto child : array)
            add_node(nodes, {}, child);
    } else if (!element.get(node.integer)) {
        node.kind = JSON_INTEGER;
    } else if (element.is_uint64()) {
        node.kind = JSON_UNSIGNED;
        node.integer = static_cast<int64_t>(element.get_uint64().value_unsafe());
    } else if (!element.get(node.real)) {
        node.kind = JSON_REAL;
    } else if (element.is_bool()) {
        node.kind = element.get_bool().value_unsafe() ? JSON_TRUE : JSON_FALSE;
    }
    nodes[index].size = nodes.size() - index;
}

} // namespace

JsonParser *json_parser_create(Arena *arena) {
    auto *parser = new JsonParser;
    arena_on_release(
        arena, [](void *resource) { delete static_cast<JsonParser *>(resource); }, parser);
    return parser;
}

const JsonNode *json_parse_strictly(JsonParser *parser, Bytes text) {
    simdjson::dom::element root;
    if (parser->parser.parse(text.data, text.length).get(root))
        return nullptr;
    parser->nodes.clear();
    add_node(parser->nodes, {}, root);
    return parser->nodes.data();
}
