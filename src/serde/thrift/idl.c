#include "serde/thrift/idl.h"

#include "base/characters.h"
#include "base/map.h"
#include "types/text_parse.h"

enum {
    DEEPEST_TYPE = THRIFT_MAX_DEPTH / 2,
    MOST_TYPES = 100000, // once the names are all replaced
};

bool thrift_shape_of_type(const Type *type, ThriftShape *shape, Arena *arena, Error *error) {
    static const ThriftType wire_types[TYPE_KIND_COUNT] = {
        [TYPE_BOOLEAN] = THRIFT_BOOL,  [TYPE_TINYINT] = THRIFT_BYTE, [TYPE_SMALLINT] = THRIFT_I16,
        [TYPE_INT] = THRIFT_I32,       [TYPE_BIGINT] = THRIFT_I64,   [TYPE_FLOAT] = THRIFT_DOUBLE,
        [TYPE_DOUBLE] = THRIFT_DOUBLE, [TYPE_ARRAY] = THRIFT_LIST,   [TYPE_MAP] = THRIFT_MAP,
        [TYPE_STRUCT] = THRIFT_STRUCT,
    };
    if (type->kind == TYPE_UNION)
        return error_set(error, "Thrift cannot hold a UNIONTYPE; its unions are structs");
    *shape = (ThriftShape){
        .type = type, .wire_type = wire_types[type->kind] ? wire_types[type->kind] : THRIFT_STRING};
    FieldList parts = (type->kind == TYPE_MAP ? type_child(type, 0) : type)->children;
    FOR_EACH (part, parts) {
        ThriftShape child;
        if (!thrift_shape_of_type(part->type, &child, arena, error))
            return false;
        child.id = (int)shape->children.count + 1;
        LIST_PUSH(arena, shape->children, child);
    }
    return true;
}

// Tokens.

typedef struct Idl {
    BytesList tokens; // and then an empty one
    Map definitions;  // the token that starts each, by its name
    size_t type_count;
    Arena *arena;
    Error *error;
} Idl;

typedef const Bytes *Cursor;

static bool is_word_byte(char byte) {
    return ascii_is_letter(byte) || ascii_is_digit(byte) || byte == '_' || byte == '.' ||
           byte == '-' || byte == '+';
}

static size_t length_through(Bytes text, size_t start, const char *closer) {
    const char *end = memmem(text.data + start, text.length - start, closer, strlen(closer));
    return end ? (size_t)(end - text.data) + strlen(closer) : text.length;
}

static void read_tokens(Idl *idl, Bytes text) {
    for (size_t length; (text = bytes_trim(text)).length; text = bytes_after(text, length)) {
        char first = text.data[0];
        if (first == '#' || bytes_start_with(text, bytes_of("//"))) {
            length = length_through(text, 1, "\n");
            continue;
        }
        if (bytes_start_with(text, bytes_of("/*"))) {
            length = length_through(text, 2, "*/");
            continue;
        }
        length = first == '"' || first == '\'' ? length_through(text, 1, (char[]){first, '\0'}) : 1;
        while (is_word_byte(first) && length < text.length && is_word_byte(text.data[length]))
            length++;
        LIST_PUSH(idl->arena, idl->tokens, {text.data, length});
    }
    LIST_PUSH(idl->arena, idl->tokens, {"", 0});
}

static Bytes take(Cursor *cursor) {
    return (*cursor)->length ? *(*cursor)++ : **cursor;
}

static bool accept(Cursor *cursor, const char *token) {
    return bytes_equal(**cursor, bytes_of(token)) && take(cursor).length;
}

// Passes a token, or all from an opening bracket to its closing one.
static void pass_group(Cursor *cursor) {
    int depth = 0;
    do {
        char first = take(cursor).data[0];
        depth += (first == '{' || first == '[' || first == '(' || first == '<') -
                 (first == '}' || first == ']' || first == ')' || first == '>');
    } while (depth > 0 && (*cursor)->length);
}

static void pass_any_group(Cursor *cursor, const char *opener) {
    if (bytes_equal(**cursor, bytes_of(opener)))
        pass_group(cursor);
}

static void find_definitions(Idl *idl) {
    for (Cursor cursor = idl->tokens.items; cursor->length;) {
        Cursor start = cursor;
        if (accept(&cursor, "typedef")) {
            take(&cursor);
            pass_any_group(&cursor, "<");
            pass_any_group(&cursor, "(");
        } else if (!accept(&cursor, "struct") && !accept(&cursor, "union") &&
                   !accept(&cursor, "exception") && !accept(&cursor, "enum")) {
            pass_group(&cursor);
            continue;
        }
        map_put(idl->arena, &idl->definitions, take(&cursor), start);
    }
}

// Types.

static bool expect(const Idl *idl, Cursor *cursor, const char *token) {
    return accept(cursor, token) ||
           error_set(idl->error, "the Thrift definitions have \"%.*s\" where \"%s\" should be",
                     BYTES_FORMAT(**cursor), token);
}

static bool read_type(Idl *idl, Cursor *cursor, size_t depth, ThriftShape *shape);

// field: [ id ":" ] [ "required" | "optional" ] type name [ "=" value ] [ annotations ] [ "," | ";"
// ] One without an id has the next negative number.
static bool read_field(Idl *idl, Cursor *cursor, size_t depth, int *unnumbered, ThriftShape *field,
                       Bytes *name) {
    int64_t id;
    if (!text_parse_integer(**cursor, INT16_MIN, INT16_MAX, &id))
        id = --*unnumbered;
    else if (take(cursor).length && !expect(idl, cursor, ":"))
        return false;
    if (!accept(cursor, "required"))
        accept(cursor, "optional");
    if (!read_type(idl, cursor, depth, field))
        return false;
    field->id = (int)id;
    *name = take(cursor);
    if (accept(cursor, "="))
        pass_group(cursor);
    pass_any_group(cursor, "(");
    if (!accept(cursor, ","))
        accept(cursor, ";");
    return true;
}

static bool read_struct(Idl *idl, Cursor cursor, size_t depth, ThriftShape *shape) {
    FieldList fields = {0};
    *shape = (ThriftShape){.wire_type = THRIFT_STRUCT};
    if (!expect(idl, &cursor, "{"))
        return false;
    for (int unnumbered = 0; !accept(&cursor, "}");) {
        ThriftShape field;
        Bytes name;
        if (!read_field(idl, &cursor, depth + 1, &unnumbered, &field, &name))
            return false;
        LIST_PUSH(idl->arena, shape->children, field);
        LIST_PUSH(idl->arena, fields,
                  {.name = arena_copy_lower(idl->arena, name), .type = field.type});
    }
    shape->type = type_struct(idl->arena, fields);
    return fields.count || error_set(idl->error, "a Thrift struct has no fields");
}

static bool read_named(Idl *idl, Bytes name, size_t depth, ThriftShape *shape) {
    const char *dot = memrchr(name.data, '.', name.length);
    Cursor cursor =
        map_get(&idl->definitions, dot ? bytes_between(dot + 1, name.data + name.length) : name);
    if (!cursor) {
        error_set(idl->error, "the Thrift definitions have no type \"%.*s\"", BYTES_FORMAT(name));
        return error_hint(idl->error, "put the types of any included files in the same file.");
    }
    if (accept(&cursor, "typedef"))
        return read_type(idl, &cursor, depth + 1, shape);
    if (accept(&cursor, "enum"))
        return thrift_shape_of_type(type_of(TYPE_INT), shape, idl->arena, idl->error);
    take(&cursor);
    take(&cursor);
    return read_struct(idl, cursor, depth, shape);
}

static bool read_collection(Idl *idl, Cursor *cursor, size_t depth, ThriftType wire_type,
                            ThriftShape *shape) {
    *shape = (ThriftShape){.wire_type = wire_type};
    for (size_t i = 0; i <= (wire_type == THRIFT_MAP); i++) {
        ThriftShape part;
        if (!expect(idl, cursor, i ? "," : "<") || !read_type(idl, cursor, depth + 1, &part))
            return false;
        LIST_PUSH(idl->arena, shape->children, part);
    }
    const ThriftShape *parts = shape->children.items;
    shape->type = wire_type == THRIFT_MAP ? type_map(idl->arena, parts[0].type, parts[1].type)
                                          : type_array(idl->arena, parts[0].type);
    return expect(idl, cursor, ">");
}

static bool read_bare_type(Idl *idl, Cursor *cursor, size_t depth, ThriftShape *shape) {
    static const struct {
        const char *name;
        TypeKind kind;
    } bases[] = {{"bool", TYPE_BOOLEAN},  {"byte", TYPE_TINYINT},  {"i8", TYPE_TINYINT},
                 {"i16", TYPE_SMALLINT},  {"i32", TYPE_INT},       {"i64", TYPE_BIGINT},
                 {"double", TYPE_DOUBLE}, {"string", TYPE_STRING}, {"binary", TYPE_BINARY}};
    for (size_t i = 0; i < COUNT_OF(bases); i++) {
        if (accept(cursor, bases[i].name))
            return thrift_shape_of_type(type_of(bases[i].kind), shape, idl->arena, idl->error);
    }
    if (accept(cursor, "list"))
        return read_collection(idl, cursor, depth, THRIFT_LIST, shape);
    if (accept(cursor, "set"))
        return read_collection(idl, cursor, depth, THRIFT_SET, shape);
    if (accept(cursor, "map"))
        return read_collection(idl, cursor, depth, THRIFT_MAP, shape);
    return read_named(idl, take(cursor), depth, shape);
}

static bool read_type(Idl *idl, Cursor *cursor, size_t depth, ThriftShape *shape) {
    if (depth > DEEPEST_TYPE || ++idl->type_count > MOST_TYPES)
        return error_set(
            idl->error,
            "a Thrift type holds itself, nests more than %d deep, or has more than %d parts",
            DEEPEST_TYPE, MOST_TYPES);
    if (!read_bare_type(idl, cursor, depth, shape))
        return false;
    pass_any_group(cursor, "(");
    return true;
}

bool thrift_shape_of_idl(Bytes text, const char *class_name, ThriftShape *shape, Arena *arena,
                         Error *error) {
    Idl idl = {.arena = arena, .error = error};
    read_tokens(&idl, text);
    find_definitions(&idl);
    return read_named(&idl, bytes_of(class_name), 0, shape) &&
           (shape->wire_type == THRIFT_STRUCT ||
            error_set(error, "the Thrift type %s is not a struct", class_name));
}
