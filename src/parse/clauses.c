#include "parse/clauses.h"

#include <ctype.h>

enum {
    MAX_BUCKETS = 1000000,
    MAX_PROPERTIES = 10000
};

Mention parse_mentioned_name(Parser *parser) {
    size_t position = parser->token->position;
    return (Mention){parse_name(parser), position};
}

Mention parse_mentioned_string(Parser *parser) {
    size_t position = parser->token->position;
    Bytes text = parse_string(parser);
    if (strlen(text.data) != text.length)
        parser_fail(parser, position, "this string cannot hold a NUL byte");
    return (Mention){text.data, position};
}

bool parser_accept_database(Parser *parser) {
    return parser_accept(parser, "database") || parser_accept(parser, "schema");
}

void parser_refuse(Parser *parser, const char *before, const char *const *phrases, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!parser_at(parser, phrases[i]))
            continue;
        char *shown = arena_copy_text(parser->arena, bytes_of(phrases[i]));
        for (char *letter = shown; *letter; letter++)
            *letter = (char)toupper(*letter);
        parser_fail(parser, parser->token->position, "%s%s is not supported", before, shown);
    }
}

// properties: "(" string [ "=" string ] { "," ... } ")"
Properties parse_properties(Parser *parser) {
    Properties properties = {0};
    parser_expect(parser, "(");
    do {
        Mention key = parse_mentioned_string(parser);
        Bytes value = parser_accept(parser, "=") ? parse_string(parser) : bytes_of("");
        properties_set(parser->arena, &properties, key.text, value);
        if (properties.count > MAX_PROPERTIES)
            parser_fail(parser, key.position, "there are more than %d properties", MAX_PROPERTIES);
    } while (parser_accept(parser, ","));
    parser_expect(parser, ")");
    return properties;
}

// Only a literal: as an expression, an unquoted 2020-01-05 would be a subtraction.
static const char *parse_partition_value(Parser *parser) {
    if (parser_accept(parser, "current_date ( )") || parser_accept(parser, "current_date"))
        return NULL;
    if (parser_accept(parser, "null"))
        return DEFAULT_PARTITION_NAME;
    if (parser_at(parser, "true") || parser_at(parser, "false"))
        return parser_take(parser)->text.data;
    if (parser_accept(parser, "date") || parser_accept(parser, "timestamp") ||
        parser->token->kind == TOKEN_STRING)
        return parse_mentioned_string(parser).text;
    const char *sign = parser_accept(parser, "-") ? "-" : "";
    if (parser->token->kind != TOKEN_NUMBER)
        parser_expected(parser, "a partition value, such as '2020-01-05' or 7");
    Bytes digits = parser_take(parser)->text;
    while (digits.length && isalpha((unsigned char)digits.data[digits.length - 1]))
        digits.length--;
    while (digits.length > 1 && digits.data[0] == '0' && ascii_is_digit(digits.data[1]))
        digits = bytes_after(digits, 1);
    return arena_format(parser->arena, "%s%.*s", sign, BYTES_FORMAT(digits));
}

static const char *parse_comparison(Parser *parser, bool allows_ranges) {
    static const char *const ranges[] = {"<", "<=", ">", ">=", "<>"};
    if (parser_accept(parser, "=") || parser_accept(parser, "=="))
        return "=";
    if (allows_ranges && parser_accept(parser, "!="))
        return "<>";
    for (size_t i = 0; allows_ranges && i < COUNT_OF(ranges); i++)
        if (parser_accept(parser, ranges[i]))
            return ranges[i];
    return NULL;
}

// partition: PARTITION "(" name [ comparison literal ] { "," ... } ")"
PartitionSyntax parse_partition(Parser *parser, bool allows_ranges) {
    PartitionSyntax partition = {.position = parser->token->position};
    if (!parser_accept(parser, "partition ("))
        return partition;
    do {
        PartitionTerm term = {.column = parse_mentioned_name(parser)};
        term.comparison = parse_comparison(parser, allows_ranges);
        if (term.comparison)
            term.value = parse_partition_value(parser);
        LIST_PUSH(parser->arena, partition.terms, term);
    } while (parser_accept(parser, ","));
    parser_expect(parser, ")");
    return partition;
}

// column: name type { constraint } [ COMMENT string ]
Field parse_column(Parser *parser, ConstraintList *constraints) {
    Field column = {.name = parse_name(parser)};
    column.type = parse_type(parser);
    while (parse_constraint(parser, column.name, constraints))
        continue;
    if (parser_accept(parser, "comment"))
        column.comment = parse_mentioned_string(parser).text;
    return column;
}

// columns: "(" ( column | constraint ) { "," ... } ")"
FieldList parse_columns(Parser *parser, ConstraintList *constraints) {
    FieldList columns = {0};
    parser_expect(parser, "(");
    do {
        if (parser_at_table_constraint(parser))
            parse_constraint(parser, NULL, constraints);
        else
            LIST_PUSH(parser->arena, columns, parse_column(parser, constraints));
    } while (parser_accept(parser, ","));
    parser_expect(parser, ")");
    return columns;
}

// buckets: CLUSTERED BY names [ SORTED BY "(" name [ ASC | DESC ] ... ")" ] INTO count BUCKETS
void parse_buckets(Parser *parser, Storage *storage) {
    if (!parser_accept(parser, "clustered by"))
        return;
    storage->bucket_columns = parse_name_list(parser);
    if (parser_accept(parser, "sorted by (")) {
        do {
            BucketOrder order = {.column = parse_name(parser)};
            order.is_descending = !parser_accept(parser, "asc") && parser_accept(parser, "desc");
            parser_accept(parser, order.is_descending ? "nulls last" : "nulls first");
            LIST_PUSH(parser->arena, storage->bucket_order, order);
        } while (parser_accept(parser, ","));
        parser_expect(parser, ")");
    }
    parser_expect(parser, "into");
    size_t position = parser->token->position;
    storage->bucket_count = parse_count(parser);
    if (!storage->bucket_count || storage->bucket_count > MAX_BUCKETS)
        parser_fail(parser, position, "the number of buckets must be from 1 to %d", MAX_BUCKETS);
    parser_expect(parser, "buckets");
}

// After ROW FORMAT DELIMITED. Each clause sets a property of the SerDe.
static void parse_delimiters(Parser *parser, Properties *properties) {
    static const struct {
        const char *phrase;
        const char *key;
    } clauses[] = {
        {"fields terminated by", "field.delim"},
        {"escaped by", "escape.delim"},
        {"collection items terminated by", "collection.delim"},
        {"map keys terminated by", "mapkey.delim"},
        {"lines terminated by", "line.delim"},
        {"null defined as", "serialization.null.format"},
    };
    for (size_t i = 0; i < COUNT_OF(clauses); i++) {
        if (!parser_accept(parser, clauses[i].phrase))
            continue;
        size_t position = parser->token->position;
        Bytes value = parse_string(parser);
        if (text_equal(clauses[i].key, "line.delim") && !text_equal(value.data, "\n") &&
            !text_equal(value.data, "10"))
            parser_fail(parser, position,
                        "lines can only be terminated by '\\n', which reads CR and CRLF too");
        properties_set(parser->arena, properties, clauses[i].key, value);
    }
    const Property *field = properties_find(properties, "field.delim");
    if (field)
        properties_set(parser->arena, properties, "serialization.format", field->value);
}

static void parse_serde_properties(Parser *parser, StorageSyntax *storage) {
    if (!parser_accept(parser, "with serdeproperties"))
        return;
    Properties properties = parse_properties(parser);
    properties_set_all(parser->arena, &storage->serde_properties, &properties);
}

// file_format: name | INPUTFORMAT string OUTPUTFORMAT string [ SERDE string ]
void parse_file_format(Parser *parser, StorageSyntax *storage) {
    if (!parser_accept(parser, "inputformat")) {
        storage->format = parse_mentioned_name(parser);
        return;
    }
    storage->input_format = parse_mentioned_string(parser).text;
    parser_expect(parser, "outputformat");
    storage->output_format = parse_mentioned_string(parser).text;
    if (parser_accept(parser, "serde"))
        storage->serde = parse_mentioned_string(parser);
}

// storage: [ ROW FORMAT ( DELIMITED delimiters | SERDE string [ WITH SERDEPROPERTIES ... ] ) ]
//          [ STORED BY string [ WITH SERDEPROPERTIES ... ] | STORED AS file_format ]
void parse_storage(Parser *parser, StorageSyntax *storage) {
    if (parser_accept(parser, "row format delimited")) {
        parse_delimiters(parser, &storage->serde_properties);
    } else if (parser_accept(parser, "row format")) {
        if (!parser_accept(parser, "serde"))
            parser_expected(parser, "DELIMITED or SERDE");
        storage->serde = parse_mentioned_string(parser);
        parse_serde_properties(parser, storage);
    }
    if (parser_accept(parser, "stored by")) {
        storage->handler = parser->token->kind == TOKEN_WORD ? parse_mentioned_name(parser)
                                                             : parse_mentioned_string(parser);
        parse_serde_properties(parser, storage);
    }
    if (parser_accept(parser, "stored as"))
        parse_file_format(parser, storage);
}
