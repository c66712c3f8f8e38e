#include "serde/avro/schema.h"

#include "base/characters.h"
#include "base/map.h"

enum {
    DEEPEST_SCHEMA = 200,
    HEAVIEST_SCHEMA = 200000,
    MOST_ALTERNATIVES = 127,
};

static const char *const kind_names[] = {"null",   "boolean", "int",    "long",   "float",
                                         "double", "bytes",   "string", "record", "enum",
                                         "array",  "map",     "fixed"};

const AvroSchema *avro_alternative(const AvroSchema *schema, size_t index, size_t *branch) {
    *branch = 0;
    if (schema->kind != AVRO_UNION)
        return index ? NULL : schema;
    for (; *branch < schema->parts.count; ++*branch) {
        const AvroSchema *part = schema->parts.items[*branch].schema;
        if (part->kind != AVRO_NULL && !index--)
            return part;
    }
    return NULL;
}

// Parsing.

typedef struct Parsing {
    Map named; // one that is still being read has no type yet
    Arena *arena;
    Error *error;
} Parsing;

static const AvroSchema *parse(Parsing *parsing, const JsonNode *node, Bytes space);

static bool is_text(const JsonNode *node, const char *text) {
    return bytes_equal(json_string(node), bytes_of(text));
}

// Hive writes some of these as strings.
static int read_small_number(const JsonNode *node) {
    double number = json_number(node);
    Bytes digits = json_string(node);
    for (size_t i = 0; i < digits.length; i++)
        number = number * 10 + (digits.data[i] - '0');
    return number >= 0 && number < INT32_MAX ? (int)number : -1;
}

static bool add_part(Parsing *parsing, AvroSchema *schema, const JsonNode *node,
                     const JsonNode *field, Bytes space) {
    const AvroSchema *part = parse(parsing, node, space);
    if (!part)
        return false;
    LIST_PUSH(parsing->arena, schema->parts,
              {part, json_string(json_member(field, "name")), json_member(field, "aliases"),
               json_member(field, "default")});
    schema->weight += part->weight;
    schema->depth = max_size(schema->depth, part->depth + 1);
    return (schema->weight <= HEAVIEST_SCHEMA && schema->depth <= DEEPEST_SCHEMA) ||
           error_set(parsing->error, "it nests more than %d deep, or has more than %d parts",
                     DEEPEST_SCHEMA, HEAVIEST_SCHEMA);
}

static bool parse_union(Parsing *parsing, AvroSchema *schema, const JsonNode *node, Bytes space) {
    FieldList alternatives = {0};
    FOR_EACH_JSON_CHILD (branch, node) {
        if (!add_part(parsing, schema, branch, NULL, space))
            return false;
        const AvroSchema *part = LIST_LAST(schema->parts).schema;
        if (part->kind == AVRO_UNION || schema->parts.count > MOST_ALTERNATIVES)
            return error_set(parsing->error, "a union holds another, or has more than %d branches",
                             MOST_ALTERNATIVES);
        if (part->kind != AVRO_NULL)
            LIST_PUSH(parsing->arena, alternatives, {.name = "", .type = part->type});
    }
    if (alternatives.count > 1)
        schema->type = type_union(parsing->arena, alternatives);
    else
        schema->type = alternatives.count ? alternatives.items[0].type : type_of(TYPE_VOID);
    return true;
}

static bool parse_record(Parsing *parsing, AvroSchema *schema, const JsonNode *node, Bytes space) {
    Arena *arena = parsing->arena;
    const JsonNode *members = json_member(node, "fields");
    FieldList fields = {0};
    if (!members || members->kind != JSON_ARRAY)
        return error_set(parsing->error, "a record has no list of fields");
    FOR_EACH_JSON_CHILD (field, members) {
        Bytes doc = json_string(json_member(field, "doc"));
        if (!add_part(parsing, schema, json_member(field, "type"), field, space))
            return false;
        const AvroPart *part = &LIST_LAST(schema->parts);
        LIST_PUSH(arena, fields,
                  {arena_copy_lower(arena, part->name), part->schema->type,
                   doc.length ? arena_copy_text(arena, doc) : NULL});
    }
    schema->type = type_struct(arena, fields);
    return true;
}

static const Type *type_of_bytes(const JsonNode *node, Arena *arena) {
    int precision = read_small_number(json_member(node, "precision"));
    int scale = read_small_number(json_member(node, "scale"));
    bool is_decimal = is_text(json_member(node, "logicalType"), "decimal") && precision > 0 &&
                      precision <= DECIMAL_MAX_PRECISION && scale >= 0 && scale <= precision;
    return is_decimal ? type_decimal(arena, precision, scale) : type_of(TYPE_BINARY);
}

static const Type *type_of_string(const JsonNode *node, Arena *arena) {
    const JsonNode *logical = json_member(node, "logicalType");
    int length = read_small_number(json_member(node, "maxLength"));
    if (is_text(logical, "char") && length > 0 && length <= CHAR_MAX_LENGTH)
        return type_with_length(arena, TYPE_CHAR, (uint32_t)length);
    return is_text(logical, "varchar") && length > 0 && length <= VARCHAR_MAX_LENGTH
               ? type_with_length(arena, TYPE_VARCHAR, (uint32_t)length)
               : type_of(TYPE_STRING);
}

// Hive knows only the first. The others are numbers, unless a table calls them timestamps.
static const Type *type_of_long(AvroSchema *schema, const JsonNode *node) {
    static const char *const units[] = {"timestamp-millis", "timestamp-micros", "timestamp-nanos"};
    Bytes logical = json_string(json_member(node, "logicalType"));
    schema->is_local_time = bytes_start_with(logical, bytes_of("local-"));
    logical = bytes_after(logical, schema->is_local_time ? strlen("local-") : 0);
    for (size_t i = 0, unit = 1000000; i < COUNT_OF(units); i++, unit /= 1000) {
        if (bytes_equal(logical, bytes_of(units[i])))
            schema->unit_nanoseconds = (int64_t)unit;
    }
    return type_of(bytes_equal(logical, bytes_of(units[0])) && !schema->is_local_time
                       ? TYPE_TIMESTAMP
                       : TYPE_BIGINT);
}

static const Type *type_of_flat(AvroSchema *schema, const JsonNode *node, Arena *arena) {
    static const TypeKind plain[] = {TYPE_VOID,   TYPE_BOOLEAN, TYPE_INT,
                                     TYPE_BIGINT, TYPE_FLOAT,   TYPE_DOUBLE};
    if (schema->kind == AVRO_BYTES || schema->kind == AVRO_FIXED)
        return type_of_bytes(node, arena);
    if (schema->kind == AVRO_STRING || schema->kind == AVRO_ENUM)
        return type_of_string(node, arena);
    if (schema->kind == AVRO_LONG)
        return type_of_long(schema, node);
    return type_of(schema->kind == AVRO_INT && is_text(json_member(node, "logicalType"), "date")
                       ? TYPE_DATE
                       : plain[schema->kind]);
}

static Bytes full_name(const Parsing *parsing, Bytes name, Bytes space) {
    return !space.length || memchr(name.data, '.', name.length)
               ? name
               : bytes_of(arena_format(parsing->arena, "%.*s.%.*s", BYTES_FORMAT(space),
                                       BYTES_FORMAT(name)));
}

// Gives the namespace of what is in it.
static Bytes define(Parsing *parsing, const AvroSchema *schema, const JsonNode *node, Bytes space) {
    const JsonNode *own_space = json_member(node, "namespace");
    Bytes name = full_name(parsing, json_string(json_member(node, "name")),
                           own_space ? json_string(own_space) : space);
    const char *dot = memrchr(name.data, '.', name.length);
    map_put(parsing->arena, &parsing->named, name, schema);
    return bytes_between(name.data, dot ? dot : name.data);
}

static const AvroSchema *find_named(const Parsing *parsing, Bytes name, Bytes space) {
    const AvroSchema *schema = map_get(&parsing->named, full_name(parsing, name, space));
    if (!schema)
        schema = map_get(&parsing->named, name);
    if (schema && schema->type)
        return schema;
    error_set(parsing->error,
              schema ? "the type \"%.*s\" holds itself, which is not supported"
                     : "it has the unknown type \"%.*s\"",
              BYTES_FORMAT(name));
    return NULL;
}

static bool parse_kind(Parsing *parsing, AvroSchema *schema, const JsonNode *node, Bytes space) {
    Arena *arena = parsing->arena;
    if (schema->kind == AVRO_RECORD || schema->kind == AVRO_ENUM || schema->kind == AVRO_FIXED)
        space = define(parsing, schema, node, space);
    if (schema->kind == AVRO_RECORD)
        return parse_record(parsing, schema, node, space);
    if (schema->kind == AVRO_ARRAY || schema->kind == AVRO_MAP) {
        if (!add_part(parsing, schema,
                      json_member(node, schema->kind == AVRO_MAP ? "values" : "items"), NULL,
                      space))
            return false;
        const Type *part = schema->parts.items[0].schema->type;
        schema->type = schema->kind == AVRO_MAP ? type_map(arena, type_of(TYPE_STRING), part)
                                                : type_array(arena, part);
        return true;
    }
    const JsonNode *symbols = json_member(node, "symbols");
    if (symbols) {
        FOR_EACH_JSON_CHILD (symbol, symbols)
            LIST_PUSH(arena, schema->symbols, json_string(symbol));
    }
    schema->size = (size_t)read_small_number(json_member(node, "size"));
    schema->type = type_of_flat(schema, node, arena);
    return true;
}

static const AvroSchema *parse(Parsing *parsing, const JsonNode *node, Bytes space) {
    const JsonNode *name = node && node->kind == JSON_OBJECT ? json_member(node, "type") : node;
    if (!name || name->kind < JSON_STRING) {
        error_set(parsing->error, "a type is missing");
        return NULL;
    }
    if (name != node && name->kind != JSON_STRING)
        return parse(parsing, name, space);
    AvroSchema *schema =
        ARENA_MAKE(parsing->arena, AvroSchema,
                   .kind = is_text(name, "error") ? AVRO_RECORD : AVRO_UNION, .weight = 1);
    if (name->kind == JSON_ARRAY)
        return parse_union(parsing, schema, node, space) ? schema : NULL;
    for (size_t kind = 0; kind < COUNT_OF(kind_names); kind++)
        schema->kind = is_text(name, kind_names[kind]) ? (AvroKind)kind : schema->kind;
    if (schema->kind == AVRO_UNION)
        return find_named(parsing, name->text, space);
    return parse_kind(parsing, schema, node, space) ? schema : NULL;
}

// Avro's parser in Java allows comments.
static Bytes without_comments(Bytes text, Arena *arena) {
    char *copy = arena_copy_text(arena, text);
    for (char *next = copy; *next; next++) {
        if (*next == '"') {
            for (next++; *next != '"' && *next && next[1]; next++)
                next += *next == '\\' && next[2];
            next -= !*next;
        } else if (*next == '/' && (next[1] == '/' || next[1] == '*')) {
            const char *closer = next[1] == '/' ? "\n" : "*/";
            char *end = strstr(next + 2, closer);
            memset(next, ' ', end ? (size_t)(end - next) + strlen(closer) : strlen(next));
        }
    }
    return (Bytes){copy, text.length};
}

const AvroSchema *avro_schema_parse(Bytes text, Arena *arena, Error *error) {
    const JsonNode *root =
        json_parse_strictly(json_parser_create(arena), without_comments(text, arena));
    const AvroSchema *schema =
        root ? parse(&(Parsing){.arena = arena, .error = error}, root, bytes_of("")) : NULL;
    if (!root)
        error_set(error, "it is not JSON");
    if (!schema)
        error_prefix(error, "the Avro schema is not valid");
    return schema;
}

// Describing.

typedef struct Describing {
    Buffer *text;
    size_t record_count;
    Error *error;
} Describing;

static bool describe_nullable(Describing *describing, const Type *type);

static bool is_name(const char *name) {
    size_t length = 0;
    while (name[length] == '_' || ascii_is_letter(name[length]) ||
           (length && ascii_is_digit(name[length])) || (uint8_t)name[length] >= 0x80)
        length++;
    return length && !name[length];
}

static bool describe_record(Describing *describing, const char *name, FieldList fields) {
    Buffer *text = describing->text;
    if (name)
        buffer_format(text, "{\"type\":\"record\",\"name\":\"%s\",\"fields\":[", name);
    else
        buffer_format(text, "{\"type\":\"record\",\"name\":\"record_%zu\",\"fields\":[",
                      describing->record_count++);
    FOR_EACH (field, fields) {
        if (!is_name(field->name))
            return error_set(
                describing->error,
                "Avro cannot have the name \"%s\": only letters, digits and _ can be in one",
                field->name);
        buffer_format(text, "%s{\"name\":\"%s\",\"type\":", field == fields.items ? "" : ",",
                      field->name);
        if (!describe_nullable(describing, field->type))
            return false;
        if (field->comment) {
            buffer_append_text(text, ",\"doc\":");
            json_append_quoted(text, bytes_of(field->comment));
        }
        buffer_append_text(text, ",\"default\":null}");
    }
    buffer_append_text(text, "]}");
    return true;
}

// AVRO_NULL for a type that Avro lacks.
static AvroKind kind_of(const Type *type) {
    static const AvroKind kinds[TYPE_KIND_COUNT] = {
        [TYPE_BOOLEAN] = AVRO_BOOLEAN, [TYPE_TINYINT] = AVRO_INT,    [TYPE_SMALLINT] = AVRO_INT,
        [TYPE_INT] = AVRO_INT,         [TYPE_BIGINT] = AVRO_LONG,    [TYPE_DECIMAL] = AVRO_BYTES,
        [TYPE_FLOAT] = AVRO_FLOAT,     [TYPE_DOUBLE] = AVRO_DOUBLE,  [TYPE_STRING] = AVRO_STRING,
        [TYPE_VARCHAR] = AVRO_STRING,  [TYPE_CHAR] = AVRO_STRING,    [TYPE_BINARY] = AVRO_BYTES,
        [TYPE_DATE] = AVRO_INT,        [TYPE_TIMESTAMP] = AVRO_LONG, [TYPE_ARRAY] = AVRO_ARRAY,
        [TYPE_MAP] = AVRO_MAP,         [TYPE_STRUCT] = AVRO_RECORD,
    };
    return kinds[type->kind];
}

static bool describe(Describing *describing, const Type *type) {
    Buffer *text = describing->text;
    if (type->kind == TYPE_STRUCT)
        return describe_record(describing, NULL, type->children);
    if (kind_of(type) == AVRO_NULL ||
        (type->kind == TYPE_MAP && type_map_key(type)->kind != TYPE_STRING))
        return error_set(describing->error,
                         "Avro has no intervals, no TIMESTAMP WITH LOCAL TIME ZONE, no union in a "
                         "union, and only strings as a map's keys");
    buffer_format(text, "{\"type\":\"%s\"", kind_names[kind_of(type)]);
    if (type->layout == LAYOUT_LIST) {
        buffer_append_text(text, type->kind == TYPE_MAP ? ",\"values\":" : ",\"items\":");
        if (!describe_nullable(describing,
                               type->kind == TYPE_MAP ? type_map_value(type) : type_child(type, 0)))
            return false;
    } else if (type->kind == TYPE_DECIMAL) {
        buffer_format(text, ",\"logicalType\":\"decimal\",\"precision\":%d,\"scale\":%d",
                      type->precision, type->scale);
    } else if (type->kind == TYPE_CHAR || type->kind == TYPE_VARCHAR) {
        buffer_format(text, ",\"logicalType\":\"%s\",\"maxLength\":%u",
                      type->kind == TYPE_CHAR ? "char" : "varchar", type->length);
    } else if (type->kind == TYPE_DATE || type->kind == TYPE_TIMESTAMP) {
        buffer_format(text, ",\"logicalType\":\"%s\"",
                      type->kind == TYPE_DATE ? "date" : "timestamp-millis");
    }
    buffer_append_byte(text, '}');
    return true;
}

static bool describe_nullable(Describing *describing, const Type *type) {
    bool is_union = type->kind == TYPE_UNION;
    unsigned seen = 0;
    buffer_append_text(describing->text, "[\"null\"");
    for (size_t i = 1; i < (is_union ? type->children.count : 2); i++) {
        const Type *branch = is_union ? type_child(type, i) : type;
        if ((is_union && type->children.count < 3) ||
            (seen & 1U << kind_of(branch) && branch->kind != TYPE_STRUCT))
            return error_set(describing->error,
                             "a union needs two or more types that Avro tells apart");
        seen |= 1U << kind_of(branch);
        buffer_append_byte(describing->text, ',');
        if (!describe(describing, branch))
            return false;
    }
    buffer_append_byte(describing->text, ']');
    return true;
}

bool avro_schema_describe(Buffer *text, const char *name, FieldList columns, Error *error) {
    bool is_usable = is_name(name) && !bytes_start_with(bytes_of(name), bytes_of("record_"));
    for (size_t kind = 0; kind < COUNT_OF(kind_names); kind++)
        is_usable &= !text_equal(name, kind_names[kind]);
    return describe_record(&(Describing){.text = text, .error = error}, is_usable ? name : "row",
                           columns);
}
