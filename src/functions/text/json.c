// get_json_object and json_tuple.
#include "functions/nested/nested.h"
#include "functions/tables.h"
#include "functions/text/json_text.h"
#include "types/text_parse.h"

enum {
    EVERY_ELEMENT = -1
};

// A key, if it has `data`, or else a subscript.
typedef struct Step {
    Bytes key;
    int64_t index;
    bool follows_subscript;
} Step;

typedef struct JsonPath {
    LIST(Step) steps;
    bool is_valid;
} JsonPath;

typedef LIST(const JsonNode *) NodeList;

// What a path has reached: one node, or an array that is made of several.
typedef struct Reached {
    NodeList nodes;
    bool is_array;
} Reached;

typedef struct JsonState {
    JsonParser *parser;
    Arena *arena; // for one row
} JsonState;

static bool add_steps(Arena *arena, JsonPath *path, Bytes rest) {
    Bytes key;
    bytes_next_part(&rest, '[', &key);
    if (key.length)
        LIST_PUSH(arena, path->steps, {.key = key});
    else if (path->steps.count || !rest.data)
        return false;
    bool follows_subscript = false;
    for (Bytes subscript; bytes_next_part(&rest, '[', &subscript); follows_subscript = true) {
        Step step = {.index = EVERY_ELEMENT, .follows_subscript = follows_subscript};
        Bytes inside;
        if (!bytes_next_part(&subscript, ']', &inside) || !subscript.data ||
            (!bytes_equal(inside, bytes_of("*")) &&
             !text_parse_integer(inside, 0, INT32_MAX, &step.index)))
            return false;
        LIST_PUSH(arena, path->steps, step);
    }
    return true;
}

// A path that is not valid finds nothing.
static const void *compile_path(Arena *arena, Bytes text, Error *error UNUSED) {
    JsonPath *path = ARENA_NEW(arena, JsonPath);
    Bytes part;
    bytes_next_part(&text, '.', &part);
    path->is_valid =
        bytes_equal(part, bytes_of("$")) ||
        (bytes_start_with(part, bytes_of("$[")) && add_steps(arena, path, bytes_after(part, 1)));
    while (path->is_valid && bytes_next_part(&text, '.', &part))
        path->is_valid = add_steps(arena, path, part);
    return path;
}

// Of two members with one key, the last counts. A null is as good as missing.
static const JsonNode *find_member(const JsonNode *node, Bytes key) {
    const JsonNode *found = NULL;
    if (node->kind != JSON_OBJECT)
        return NULL;
    FOR_EACH_JSON_CHILD (child, node) {
        if (bytes_equal(child->key, key))
            found = child;
    }
    return found && found->kind != JSON_NULL ? found : NULL;
}

static void add_elements(Arena *arena, NodeList *nodes, const JsonNode *node, int64_t index) {
    int64_t position = 0;
    if (node->kind != JSON_ARRAY)
        return;
    FOR_EACH_JSON_CHILD (child, node) {
        if (index == EVERY_ELEMENT || position++ == index)
            LIST_PUSH(arena, *nodes, child);
    }
}

// In an array, the key is looked up in each element, and arrays that are found are flattened.
static Reached follow_key(Arena *arena, Reached from, Bytes key) {
    if (!from.is_array && from.nodes.items[0]->kind == JSON_ARRAY) {
        const JsonNode *array = from.nodes.items[0];
        from = (Reached){.is_array = true};
        add_elements(arena, &from.nodes, array, EVERY_ELEMENT);
    }
    Reached to = {.is_array = from.is_array};
    FOR_EACH (node, from.nodes) {
        const JsonNode *member = find_member(*node, key);
        if (member && from.is_array && member->kind == JSON_ARRAY)
            add_elements(arena, &to.nodes, member, EVERY_ELEMENT);
        else if (member)
            LIST_PUSH(arena, to.nodes, member);
    }
    return to;
}

// A second subscript in a row applies to each thing that the first one found.
static Reached follow_subscript(Arena *arena, Reached from, const Step *step) {
    Reached to = {0};
    for (size_t i = 0; i < from.nodes.count; i++) {
        if (!from.is_array || step->follows_subscript)
            add_elements(arena, &to.nodes, from.nodes.items[i], step->index);
        else if (step->index == EVERY_ELEMENT || (size_t)step->index == i)
            LIST_PUSH(arena, to.nodes, from.nodes.items[i]);
    }
    to.is_array = to.nodes.count > 1;
    return to;
}

static const JsonNode *parse_argument(const Row *row) {
    void **state = row_state(row);
    Arena *parent = row->invocation->scratch_arena;
    if (!*state)
        *state =
            ARENA_MAKE(parent, JsonState, json_parser_create(parent), arena_create_child(parent));
    const JsonNode *root = json_parse(((JsonState *)*state)->parser, row_text(row, 0), row->buffer);
    row->buffer->length = 0;
    return root;
}

static bool return_reached(const Row *row, Reached reached) {
    if (!reached.nodes.count || (!reached.is_array && reached.nodes.items[0]->kind == JSON_NULL))
        return return_null(row);
    if (!reached.is_array) {
        json_append_bare(row->buffer, reached.nodes.items[0]);
        return return_buffer(row);
    }
    for (size_t i = 0; i < reached.nodes.count; i++) {
        buffer_append_byte(row->buffer, i ? ',' : '[');
        json_append(row->buffer, reached.nodes.items[i]);
    }
    buffer_append_byte(row->buffer, ']');
    return return_buffer(row);
}

static bool get_object(Row *row) {
    const JsonPath *path = row->prepared[1];
    const JsonNode *root = path->is_valid ? parse_argument(row) : NULL;
    // A path that starts with a key does not look into an array at the root.
    if (!root || (root->kind == JSON_ARRAY && path->steps.count && path->steps.items[0].key.data))
        return return_null(row);
    Arena *arena = ((JsonState *)*row_state(row))->arena;
    arena_reset(arena);
    // Most paths are only keys of objects, which need no lists.
    size_t i = 0;
    for (; i < path->steps.count && path->steps.items[i].key.data && root->kind == JSON_OBJECT;
         i++) {
        root = find_member(root, path->steps.items[i].key);
        if (!root)
            return return_null(row);
    }
    Reached reached = {.nodes = {&root, 1, 1}};
    for (; reached.nodes.count && i < path->steps.count; i++) {
        const Step *step = &path->steps.items[i];
        reached = step->key.data ? follow_key(arena, reached, step->key)
                                 : follow_subscript(arena, reached, step);
    }
    return return_reached(row, reached);
}

static bool get_members(Row *row) {
    const JsonNode *root = row_has(row, 0) ? parse_argument(row) : NULL;
    size_t tuple = column_set_list(row->result, row->index, 1);
    for (size_t i = 1; i < row->argument_count; i++) {
        Column *column = row->result->children[0]->children[i - 1];
        const JsonNode *member =
            root && row_has(row, i) ? find_member(root, row_text(row, i)) : NULL;
        if (!member) {
            column_set_null(column, tuple);
            continue;
        }
        row->buffer->length = 0;
        json_append_bare(row->buffer, member);
        if (!row_has_room(row, 1, row->buffer->length))
            return false;
        column_set_copy(column, tuple, buffer_bytes(row->buffer));
    }
    return true;
}

const Function json_functions[] = {
    SCALAR("get_json_object", "get_json_object(json, path)",
           "What a path such as '$.a[0].b' or '$.a[*]' leads to.", "string string -> string",
           get_object, .prepare[1] = compile_path),
    SIGNED(FUNCTION_TABLE, "json_tuple", "json_tuple(json, key, ...)",
           "One row with the values of those keys.", "string string string*", get_members,
           .refine = tuple_refine),
    {0},
};
