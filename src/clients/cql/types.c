// Types as the protocol describes them: by a code or, where version 4 has none, by a Java class.
#include "clients/cql/protocol.h"

#include <stdlib.h>

enum {
    MOST_DEPTH = 64,
    NO_CODE = -1,
};

static const struct {
    const char *name;
    const char *java_class;
    int code;
    uint8_t width;
    bool is_packed; // in a vector
} kinds[CQL_KIND_COUNT] = {
    [CQL_CUSTOM] = {"custom", "", 0x00, 0, false},
    [CQL_ASCII] = {"ascii", "AsciiType", 0x01, 0, false},
    [CQL_TEXT] = {"text", "UTF8Type", 0x0D, 0, false},
    [CQL_BLOB] = {"blob", "BytesType", 0x03, 0, false},
    [CQL_BOOLEAN] = {"boolean", "BooleanType", 0x04, 1, true},
    [CQL_TINYINT] = {"tinyint", "ByteType", 0x14, 1, false},
    [CQL_SMALLINT] = {"smallint", "ShortType", 0x13, 2, false},
    [CQL_INT] = {"int", "Int32Type", 0x09, 4, true},
    [CQL_BIGINT] = {"bigint", "LongType", 0x02, 8, true},
    [CQL_COUNTER] = {"counter", "CounterColumnType", 0x05, 8, false},
    [CQL_VARINT] = {"varint", "IntegerType", 0x0E, 0, false},
    [CQL_DECIMAL] = {"decimal", "DecimalType", 0x06, 0, false},
    [CQL_FLOAT] = {"float", "FloatType", 0x08, 4, true},
    [CQL_DOUBLE] = {"double", "DoubleType", 0x07, 8, true},
    [CQL_DATE] = {"date", "SimpleDateType", 0x11, 4, false},
    [CQL_TIME] = {"time", "TimeType", 0x12, 8, false},
    [CQL_TIMESTAMP] = {"timestamp", "TimestampType", 0x0B, 8, true},
    [CQL_DURATION] = {"duration", "DurationType", 0x15, 0, false},
    [CQL_UUID] = {"uuid", "UUIDType", 0x0C, 16, true},
    [CQL_TIMEUUID] = {"timeuuid", "TimeUUIDType", 0x0F, 16, true},
    [CQL_INET] = {"inet", "InetAddressType", 0x10, 0, false},
    [CQL_LIST] = {"list", "ListType", 0x20, 0, false},
    [CQL_SET] = {"set", "SetType", 0x22, 0, false},
    [CQL_VECTOR] = {"vector", "VectorType", NO_CODE, 0, false},
    [CQL_MAP] = {"map", "MapType", 0x21, 0, false},
    [CQL_TUPLE] = {"tuple", "TupleType", 0x31, 0, false},
    [CQL_USER_TYPE] = {"user type", "UserType", 0x30, 0, false},
};

const char *cql_kind_name(CqlKind kind) {
    return kinds[kind].name;
}

size_t cql_kind_width(CqlKind kind) {
    return kinds[kind].width;
}

size_t cql_packed_width(const CqlType *type) {
    if (type->kind == CQL_VECTOR)
        return type->dimension * cql_packed_width(cql_part(type, 0));
    return kinds[type->kind].is_packed ? kinds[type->kind].width : 0;
}

// Takes the text up to the next mark, and any spaces after it.
static Bytes take_word(const char **text) {
    *text += strspn(*text, " ");
    Bytes word = {*text, strcspn(*text, "(),: ")};
    *text += word.length;
    *text += strspn(*text, " ");
    return word;
}

static bool take_mark(const char **text, char mark) {
    bool is_there = **text == mark;
    *text += is_there;
    *text += strspn(*text, " ");
    return is_there;
}

static const char *from_hex(Bytes digits, Arena *arena) {
    char *text = arena_allocate_zeroed(arena, digits.length / 2 + 1);
    for (size_t i = 0; i + 1 < digits.length; i += 2)
        text[i / 2] = (char)strtol((char[]){digits.data[i], digits.data[i + 1], '\0'}, NULL, 16);
    return text;
}

static const CqlType *parse_class(const char **text, size_t depth, Arena *arena);

// VectorType(element , 3), UserType(keyspace,name,field:type,...) with names in hex, or a list of
// types.
static void parse_arguments(const char **text, CqlType *type, size_t depth, Arena *arena) {
    for (int i = 0; type->kind == CQL_USER_TYPE && i < 2; i++) {
        take_word(text);
        take_mark(text, ',');
    }
    do {
        if (type->kind == CQL_VECTOR && type->parts.count) {
            type->dimension = strtoul(take_word(text).data, NULL, 10);
            continue;
        }
        const char *name = type->kind == CQL_USER_TYPE ? from_hex(take_word(text), arena) : "";
        take_mark(text, ':');
        LIST_PUSH(arena, type->parts, {name, parse_class(text, depth + 1, arena)});
    } while (take_mark(text, ','));
}

static const CqlType *parse_class(const char **text, size_t depth, Arena *arena) {
    Bytes name = take_word(text);
    const char *dot = memrchr(name.data, '.', name.length);
    name = dot ? bytes_between(dot + 1, name.data + name.length) : name;
    CqlType *type = ARENA_NEW(arena, CqlType);
    for (CqlKind kind = 0; kind < CQL_KIND_COUNT; kind++)
        if (bytes_equal(name, bytes_of(kinds[kind].java_class)))
            type->kind = kind;
    if (depth < MOST_DEPTH && take_mark(text, '(')) {
        parse_arguments(text, type, depth, arena);
        take_mark(text, ')');
    }
    if (type->parts.count &&
        (bytes_equal(name, bytes_of("FrozenType")) || bytes_equal(name, bytes_of("ReversedType"))))
        return cql_part(type, 0);
    if (cql_is_nested(type) && type->parts.count < (type->kind == CQL_MAP ? 2 : 1))
        type->kind = CQL_CUSTOM;
    return type;
}

static const CqlType *read_type(WireReader *wire, size_t depth, Arena *arena) {
    int code = (int)wire_read_big_endian(wire, 2);
    CqlType *type = ARENA_NEW(arena, CqlType);
    while (type->kind < CQL_KIND_COUNT && kinds[type->kind].code != code)
        type->kind++;
    wire->failed |= type->kind == CQL_KIND_COUNT || depth == MOST_DEPTH;
    if (wire->failed || type->kind == CQL_CUSTOM)
        return parse_class(&(const char *){arena_copy_text(arena, cql_read_string(wire))}, depth,
                           arena);
    for (int i = 0; type->kind == CQL_USER_TYPE && i < 2; i++)
        cql_read_string(wire);
    size_t count = type->kind == CQL_MAP ? 2 : cql_is_nested(type);
    if (type->kind >= CQL_TUPLE)
        count = wire_read_big_endian(wire, 2);
    for (; count && !wire->failed; count--) {
        const char *name =
            type->kind == CQL_USER_TYPE ? arena_copy_text(arena, cql_read_string(wire)) : "";
        LIST_PUSH(arena, type->parts, {name, read_type(wire, depth + 1, arena)});
    }
    return type;
}

const CqlType *cql_read_type(WireReader *wire, Arena *arena) {
    return read_type(wire, 0, arena);
}
