#include "clients/cql/protocol.h"

enum {
    RESULT_ROWS = 2,
    RESULT_PREPARED = 4,
    HAS_ONE_TABLE = 0x01,
    HAS_MORE_PAGES = 0x02,
    HAS_NO_METADATA = 0x04,
    WITH_VALUES = 0x01,
    WITH_PAGE_SIZE = 0x04,
    WITH_PAGING_STATE = 0x08,
};

BytesList cql_elements(Bytes collection, Arena *arena) {
    BytesList elements = {0};
    WireReader wire = {.bytes = collection};
    wire_read_bytes(&wire, 4);
    while (wire_remaining(&wire))
        LIST_PUSH(arena, elements, cql_read_value(&wire));
    return elements;
}

// The first byte starts with a set bit for each byte that follows.
uint64_t cql_read_vint(WireReader *wire) {
    uint32_t first = (uint32_t)wire_read_big_endian(wire, 1);
    size_t extra = (size_t)__builtin_clz(~(first << 24));
    uint64_t high = extra < 8 ? (uint64_t)(first & (0xFFU >> extra)) << (8 * extra) : 0;
    return high | wire_read_big_endian(wire, extra);
}

void cql_write_vint(Buffer *buffer, uint64_t value) {
    size_t extra = 0;
    while (extra < 8 && value >> (7 * (extra + 1)))
        extra++;
    buffer_append_byte(buffer, (char)((0xFF00U >> extra) | (extra < 8 ? value >> (8 * extra) : 0)));
    wire_write_big_endian(buffer, value, extra);
}

const char *cql_quote(Arena *arena, const char *name) {
    char *quoted = arena_allocate_zeroed(arena, 2 * strlen(name) + 3);
    char *next = quoted;
    *next++ = '"';
    for (; *name; name++) {
        if (*name == '"')
            *next++ = '"';
        *next++ = *name;
    }
    *next = '"';
    return quoted;
}

void cql_write_parameters(Buffer *body, const CqlParameters *parameters) {
    wire_write_big_endian(body, parameters->consistency, 2);
    buffer_append_byte(body, (char)(WITH_VALUES | (parameters->page_rows ? WITH_PAGE_SIZE : 0) |
                                    (parameters->paging_state.length ? WITH_PAGING_STATE : 0)));
    wire_write_big_endian(body, parameters->value_count, 2);
    buffer_append(body, parameters->values);
    if (parameters->page_rows)
        wire_write_big_endian(body, parameters->page_rows, 4);
    if (parameters->paging_state.length)
        cql_write_value(body, parameters->paging_state);
}

static CqlFieldList read_fields(WireReader *wire, uint64_t flags, size_t count, Arena *arena) {
    CqlFieldList fields = {0};
    for (size_t i = 0; i < count && !(flags & HAS_NO_METADATA) && !wire->failed; i++) {
        if (!i || !(flags & HAS_ONE_TABLE)) {
            cql_read_string(wire);
            cql_read_string(wire);
        }
        const char *name = arena_copy_text(arena, cql_read_string(wire));
        LIST_PUSH(arena, fields, {name, cql_read_type(wire, arena)});
    }
    return fields;
}

bool cql_read_prepared(Bytes result, CqlStatement *statement, Arena *arena) {
    WireReader wire = {.bytes = result};
    if (wire_read_big_endian(&wire, 4) != RESULT_PREPARED)
        return false;
    statement->id = arena_copy_bytes(arena, cql_read_string(&wire));
    uint64_t flags = wire_read_big_endian(&wire, 4);
    size_t count = wire_read_big_endian(&wire, 4);
    for (size_t keys = wire_read_big_endian(&wire, 4); keys && !wire.failed; keys--) {
        LIST_PUSH(arena, statement->key_variables, wire_read_big_endian(&wire, 2));
        wire.failed |= LIST_LAST(statement->key_variables) >= count;
    }
    statement->variables = read_fields(&wire, flags, count, arena);
    wire.failed |= statement->variables.count != count;
    flags = wire_read_big_endian(&wire, 4);
    count = wire_read_big_endian(&wire, 4);
    statement->columns = read_fields(&wire, flags, count, arena);
    return !wire.failed;
}

bool cql_read_page(Bytes result, CqlPage *page) {
    WireReader wire = {.bytes = result};
    *page = (CqlPage){0};
    if (wire_read_big_endian(&wire, 4) != RESULT_ROWS)
        return !wire.failed;
    uint64_t flags = wire_read_big_endian(&wire, 4);
    page->column_count = wire_read_big_endian(&wire, 4);
    if (flags & HAS_MORE_PAGES)
        page->paging_state = cql_read_value(&wire);
    Arena *arena = arena_create();
    read_fields(&wire, flags, page->column_count, arena);
    arena_destroy(arena);
    page->row_count = wire_read_big_endian(&wire, 4);
    page->values = wire;
    return !wire.failed &&
           page->row_count * max_size(page->column_count, 1) <= wire_remaining(&wire) / 4;
}
