#include "base/list.h"
#include "codec/thrift_wire.h"

typedef struct Reading {
    WireReader *wire;
    bool is_compact;
    Arena *arena;
    size_t depth;
    size_t values_left;
} Reading;

static void read_value(Reading *reading, ThriftValue *value);

static int64_t read_integer(const Reading *reading, ThriftType type) {
    size_t width = integer_width(type);
    if (reading->is_compact && width > 1)
        return zigzag_decode(wire_read_varint(reading->wire));
    size_t shift = 64 - 8 * width;
    int64_t value = (int64_t)(wire_read_big_endian(reading->wire, width) << shift) >> shift;
    if (type != THRIFT_BOOL)
        return value;
    return reading->is_compact ? value == COMPACT_TRUE : value != 0;
}

static size_t read_size(const Reading *reading) {
    return reading->is_compact ? wire_read_varint(reading->wire)
                               : wire_read_big_endian(reading->wire, 4);
}

static void read_field(Reading *reading, size_t head, ThriftValue *field) {
    field->type = reading->is_compact ? compact_types[head & 15] : (ThriftType)head;
    bool has_step = reading->is_compact && head >> 4;
    field->id =
        (int16_t)(has_step ? field->id + (int64_t)(head >> 4) : read_integer(reading, THRIFT_I16));
    if (reading->is_compact && field->type == THRIFT_BOOL)
        field->integer = (head & 15) == COMPACT_TRUE;
    else
        read_value(reading, field);
}

static void read_fields(Reading *reading, ThriftValue *structure) {
    LIST(ThriftValue) fields = {0};
    ThriftValue field = {0};
    for (size_t head; (head = wire_read_big_endian(reading->wire, 1)) != THRIFT_STOP;) {
        read_field(reading, head, &field);
        LIST_PUSH(reading->arena, fields, field);
    }
    structure->items = fields.items;
    structure->count = fields.count;
}

// Gives the count of items, which are of the two types in turn.
static size_t read_collection_head(const Reading *reading, bool is_map, ThriftType *types) {
    WireReader *wire = reading->wire;
    if (!reading->is_compact) {
        types[0] = (ThriftType)wire_read_big_endian(wire, 1);
        types[1] = is_map ? (ThriftType)wire_read_big_endian(wire, 1) : types[0];
        return read_size(reading) << is_map;
    }
    size_t count = is_map ? (uint32_t)read_size(reading) : 0;
    size_t head = wire_read_big_endian(wire, count || !is_map);
    types[1] = compact_types[head & 15];
    types[0] = is_map ? compact_types[head >> 4] : types[1];
    if (is_map)
        return 2 * count;
    return head >> 4 == COMPACT_LONG_SIZE ? read_size(reading) : head >> 4;
}

// The items are not made ahead, since nested lists could each claim all of the input.
static void read_collection(Reading *reading, ThriftValue *collection) {
    ThriftType types[2];
    LIST(ThriftValue) items = {0};
    size_t count = read_collection_head(reading, collection->type == THRIFT_MAP, types);
    reading->wire->failed |= count > wire_remaining(reading->wire);
    for (size_t i = 0; i < count && !reading->wire->failed; i++) {
        ThriftValue item = {.type = types[i % 2]};
        read_value(reading, &item);
        LIST_PUSH(reading->arena, items, item);
    }
    collection->items = items.items;
    collection->count = items.count;
}

static void read_value(Reading *reading, ThriftValue *value) {
    WireReader *wire = reading->wire;
    wire->failed |= !reading->values_left--;
    switch (value->type) {
    case THRIFT_BOOL:
    case THRIFT_BYTE:
    case THRIFT_I16:
    case THRIFT_I32:
    case THRIFT_I64:
        value->integer = read_integer(reading, value->type);
        break;
    case THRIFT_DOUBLE:
        value->integer = (int64_t)(reading->is_compact ? wire_read_little_endian(wire, 8)
                                                       : wire_read_big_endian(wire, 8));
        break;
    case THRIFT_STRING:
        value->bytes = wire_read_bytes(wire, read_size(reading));
        break;
    case THRIFT_STRUCT:
    case THRIFT_MAP:
    case THRIFT_SET:
    case THRIFT_LIST:
        wire->failed |= ++reading->depth > THRIFT_MAX_DEPTH;
        (value->type == THRIFT_STRUCT ? read_fields : read_collection)(reading, value);
        reading->depth--;
        break;
    default:
        wire->failed = true;
    }
}

const ThriftValue *thrift_read_small_struct(WireReader *reader, ThriftProtocol protocol,
                                            size_t most_values, Arena *arena) {
    ThriftValue *root = ARENA_MAKE(arena, ThriftValue, .type = THRIFT_STRUCT);
    read_value(&(Reading){reader, protocol == THRIFT_COMPACT, arena, 0, most_values}, root);
    return reader->failed ? NULL : root;
}

const ThriftValue *thrift_read_struct(WireReader *reader, ThriftProtocol protocol, Arena *arena) {
    return thrift_read_small_struct(reader, protocol, SIZE_MAX, arena);
}

static ThriftMessage read_compact_message(WireReader *reader) {
    size_t head = wire_read_big_endian(reader, 2);
    reader->failed |= (head & 0xFF1F) != (COMPACT_MARK << 8 | COMPACT_VERSION);
    ThriftMessage message = {.kind = (ThriftMessageKind)(head >> 5 & 7),
                             .sequence = (int32_t)wire_read_varint(reader)};
    message.name = wire_read_sized(reader);
    return message;
}

// Old clients send no version, and the kind after the name.
ThriftMessage thrift_read_message(WireReader *reader, ThriftProtocol protocol) {
    if (protocol == THRIFT_COMPACT)
        return read_compact_message(reader);
    uint64_t head = wire_read_big_endian(reader, 4);
    bool has_version = head >> 31;
    reader->failed |= has_version && (head & 0xFFFF0000) != BINARY_VERSION;
    ThriftMessage message = {
        .name = wire_read_bytes(reader, has_version ? wire_read_big_endian(reader, 4) : head)};
    message.kind = (ThriftMessageKind)(has_version ? head & 0xFF : wire_read_big_endian(reader, 1));
    message.sequence = (int32_t)wire_read_big_endian(reader, 4);
    return message;
}

size_t thrift_count(const ThriftValue *value) {
    return value && value->type >= THRIFT_STRUCT ? value->count : 0;
}

const ThriftValue *thrift_item(const ThriftValue *value, size_t index) {
    return index < thrift_count(value) ? &value->items[index] : NULL;
}

const ThriftValue *thrift_field(const ThriftValue *structure, int id) {
    for (size_t i = 0; structure && structure->type == THRIFT_STRUCT && i < structure->count; i++) {
        if (structure->items[i].id == id)
            return &structure->items[i];
    }
    return NULL;
}

int64_t thrift_integer(const ThriftValue *structure, int id, int64_t fallback) {
    const ThriftValue *field = thrift_field(structure, id);
    return field && thrift_is_integer(field->type) ? field->integer : fallback;
}

Bytes thrift_bytes(const ThriftValue *structure, int id) {
    const ThriftValue *field = thrift_field(structure, id);
    return field && field->type == THRIFT_STRING ? field->bytes : bytes_of("");
}
