// The grammar of types.
#include "parse/parser.h"

static const struct {
    const char *phrase;
    TypeKind kind;
} plain_types[] = {
    {"string", TYPE_STRING},
    {"int", TYPE_INT},
    {"integer", TYPE_INT},
    {"bigint", TYPE_BIGINT},
    {"long", TYPE_BIGINT},
    {"smallint", TYPE_SMALLINT},
    {"tinyint", TYPE_TINYINT},
    {"double precision", TYPE_DOUBLE},
    {"double", TYPE_DOUBLE},
    {"float", TYPE_FLOAT},
    {"real", TYPE_FLOAT},
    {"boolean", TYPE_BOOLEAN},
    {"binary", TYPE_BINARY},
    {"date", TYPE_DATE},
    {"timestamp with local time zone", TYPE_TIMESTAMP_LOCAL},
    {"timestamplocaltz", TYPE_TIMESTAMP_LOCAL},
    {"timestamp", TYPE_TIMESTAMP},
    {"interval_year_month", TYPE_INTERVAL_YEAR_MONTH},
    {"interval_day_time", TYPE_INTERVAL_DAY_TIME},
    {"void", TYPE_VOID},
};

static int parse_bounded(Parser *parser, const char *what, int least, int most) {
    size_t position = parser->token->position;
    uint64_t value = parse_count(parser);
    if (value >= (uint64_t)least && value <= (uint64_t)most)
        return (int)value;
    parser_fail(parser, position, "the %s must be from %d to %d", what, least, most);
    return least;
}

// DECIMAL [ "(" precision [ "," scale ] ")" ]
static const Type *parse_decimal(Parser *parser) {
    if (!parser_accept(parser, "("))
        return type_of(TYPE_DECIMAL);
    int precision = parse_bounded(parser, "precision of a decimal", 1, DECIMAL_MAX_PRECISION);
    int scale = parser_accept(parser, ",")
                    ? parse_bounded(parser, "scale of this decimal", 0, precision)
                    : 0;
    parser_expect(parser, ")");
    return type_decimal(parser->arena, precision, scale);
}

// ( CHAR | VARCHAR ) "(" length ")"
static const Type *parse_length(Parser *parser, TypeKind kind) {
    parser_expect(parser, "(");
    int length = parse_bounded(parser, "length", 1, (int)type_of(kind)->length);
    parser_expect(parser, ")");
    return type_with_length(parser->arena, kind, (uint32_t)length);
}

// field: name ":" type [ COMMENT string ]
static Field parse_field(Parser *parser, const FieldList *earlier) {
    size_t position = parser->token->position;
    Field field = {.name = parse_any_name(parser)};
    size_t index;
    if (fields_find(earlier, field.name, &index))
        parser_fail(parser, position, "the struct already has a field \"%s\"", field.name);
    parser_expect(parser, ":");
    field.type = parse_type(parser);
    if (parser_accept(parser, "comment"))
        field.comment = parse_string(parser).data;
    return field;
}

// "<" ( field | type ) { "," ( field | type ) } ">"
static FieldList parse_parts(Parser *parser, bool has_names) {
    FieldList parts = {0};
    parser_expect(parser, "<");
    do
        LIST_PUSH(parser->arena, parts,
                  has_names ? parse_field(parser, &parts) : (Field){.type = parse_type(parser)});
    while (parser_accept(parser, ","));
    parser_expect(parser, ">");
    return parts;
}

static const Type *parse_nested(Parser *parser) {
    size_t position = parser->token->position;
    if (parser_accept(parser, "struct"))
        return type_struct(parser->arena, parse_parts(parser, true));
    if (parser_accept(parser, "uniontype"))
        return type_union(parser->arena, parse_parts(parser, false));
    if (parser_accept(parser, "array")) {
        FieldList parts = parse_parts(parser, false);
        if (parts.count != 1)
            parser_fail(parser, position, "an array has one element type");
        return type_array(parser->arena, parts.items[0].type);
    }
    if (parser_accept(parser, "map")) {
        FieldList parts = parse_parts(parser, false);
        if (parts.count != 2 || type_is_nested(parts.items[0].type))
            parser_fail(parser, position,
                        "a map has a key type that is not nested, and a value type");
        return type_map(parser->arena, parts.items[0].type, LIST_LAST(parts).type);
    }
    parser_expected(parser, "a type");
    return type_of(TYPE_VOID);
}

const Type *parse_plain_type(Parser *parser) {
    for (size_t i = 0; i < COUNT_OF(plain_types); i++) {
        if (parser_accept(parser, plain_types[i].phrase))
            return type_of(plain_types[i].kind);
    }
    return NULL;
}

const Type *parse_type(Parser *parser) {
    const Type *plain = parse_plain_type(parser);
    if (plain)
        return plain;
    if (parser_accept(parser, "decimal") || parser_accept(parser, "dec") ||
        parser_accept(parser, "numeric"))
        return parse_decimal(parser);
    if (parser_accept(parser, "varchar"))
        return parse_length(parser, TYPE_VARCHAR);
    if (parser_accept(parser, "char"))
        return parse_length(parser, TYPE_CHAR);
    if (!parser_enter(parser))
        return type_of(TYPE_VOID);
    const Type *type = parse_nested(parser);
    parser_leave(parser);
    return type;
}

bool parser_at_type(const Parser *parser) {
    Parser ahead = *parser;
    ahead.error = &(Error){0};
    parse_type(&ahead);
    return !ahead.failed;
}
