#include "spark/packet.h"

typedef uint32_t Offset;

enum {
    NUMBER_BYTES = 4,
    HEADER_BYTES = 3 * NUMBER_BYTES,
};

static char *extend(Buffer *out, size_t length) {
    char *room = buffer_reserve(out, length);
    out->length += length;
    return room;
}

static void write_column(Buffer *out, const Column *column, Arena *arena);

static void write_values(Buffer *out, const Column *column) {
    size_t width = column->type->width_bytes;
    buffer_append(out, (Bytes){column->values, column->count * width});
    char *values = out->data + out->length - column->count * width;
    for (size_t row = 0; column->validity && row < column->count; row++) {
        if (column_is_null(column, row))
            memset(values + row * width, 0, width);
    }
}

// Gives the sum of the lengths.
static size_t write_offsets(Buffer *out, const Column *column) {
    char *offsets = memset(extend(out, (column->count + 1) * sizeof(Offset)), 0, sizeof(Offset));
    bool is_list = column->type->layout == LAYOUT_LIST;
    size_t total = 0;
    for (size_t row = 0; row < column->count; row++) {
        if (!column_is_null(column, row))
            total += is_list ? column_list(column, row).length : column_bytes(column, row).length;
        memcpy(offsets + (row + 1) * sizeof(Offset), &(Offset){(Offset)total}, sizeof(Offset));
    }
    return total;
}

static void write_strings(Buffer *out, const Column *column) {
    char *next = extend(out, write_offsets(out, column));
    FOR_EACH_VALID_ROW (row, column) {
        Bytes bytes = column_bytes(column, row);
        next = mempcpy(next, bytes.data, bytes.length);
    }
}

static void write_lists(Buffer *out, const Column *column, Arena *arena) {
    uint32_t *elements = arena_allocate(arena, write_offsets(out, column) * sizeof *elements);
    size_t count = 0;
    FOR_EACH_VALID_ROW (row, column) {
        ListEntry list = column_list(column, row);
        for (size_t i = 0; i < list.length; i++)
            elements[count++] = (uint32_t)(list.offset + i);
    }
    write_column(out, column_gather(arena, column->children[0], (Selection){elements, count}),
                 arena);
}

static void write_column(Buffer *out, const Column *column, Arena *arena) {
    buffer_append_byte(out, (char)(column->validity != NULL));
    if (column->validity)
        buffer_append(out, (Bytes){(const char *)column->validity,
                                   validity_words(column->count) * sizeof(uint64_t)});
    if (column->type->layout == LAYOUT_STRING)
        write_strings(out, column);
    else if (column->type->layout == LAYOUT_LIST)
        write_lists(out, column, arena);
    else if (column->type->layout != LAYOUT_STRUCT)
        write_values(out, column);
    for (size_t i = 0; column->type->layout == LAYOUT_STRUCT && i < column->type->children.count;
         i++)
        write_column(out, column_field(arena, column, i), arena);
}

void packet_write(Buffer *out, PacketHeader header, const Column *const *columns,
                  size_t column_count, Arena *arena) {
    wire_write_big_endian(out, header.bucket, NUMBER_BYTES);
    wire_write_big_endian(out, header.producer, NUMBER_BYTES);
    wire_write_big_endian(out, header.row_count, NUMBER_BYTES);
    for (size_t i = 0; i < column_count; i++) {
        size_t start = out->length;
        extend(out, sizeof(Offset));
        write_column(out, columns[i], arena);
        Offset length = (Offset)(out->length - start - sizeof(Offset));
        memcpy(out->data + start, &length, sizeof length);
    }
}

PacketHeader packet_header(Bytes packet) {
    WireReader reader = {.bytes = packet};
    PacketHeader header;
    header.bucket = wire_read_big_endian(&reader, NUMBER_BYTES);
    header.producer = wire_read_big_endian(&reader, NUMBER_BYTES);
    header.row_count = wire_read_big_endian(&reader, NUMBER_BYTES);
    return header;
}

static void read_into(WireReader *reader, void *memory, size_t length) {
    Bytes bytes = wire_read_bytes(reader, length);
    if (bytes.length)
        memcpy(memory, bytes.data, bytes.length);
}

static inline size_t offset_at(Bytes offsets, size_t row) {
    Offset offset;
    memcpy(&offset, offsets.data + row * sizeof offset, sizeof offset);
    return offset;
}

static Column *read_column(WireReader *reader, const Type *type, size_t count, Arena *arena);

static void read_strings(WireReader *reader, Column *column) {
    Bytes offsets = wire_read_bytes(reader, (column->count + 1) * sizeof(Offset));
    const char *data = wire_read_bytes(reader, offset_at(offsets, column->count)).data;
    for (size_t row = 0, start = 0; row < column->count; row++) {
        size_t end = offset_at(offsets, row + 1);
        column_set_bytes(column, row, (Bytes){data + start, end - start});
        start = end;
    }
}

static void read_lists(WireReader *reader, Column *column) {
    Bytes offsets = wire_read_bytes(reader, (column->count + 1) * sizeof(Offset));
    for (size_t row = 0; row < column->count; row++) {
        size_t start = offset_at(offsets, row);
        ((ListEntry *)column->values)[row] =
            (ListEntry){start, offset_at(offsets, row + 1) - start};
    }
    column->children[0] = read_column(reader, type_child(column->type, 0),
                                      offset_at(offsets, column->count), column->arena);
}

static Column *read_column(WireReader *reader, const Type *type, size_t count, Arena *arena) {
    Column *column = column_create(arena, type, count);
    if (wire_read_big_endian(reader, 1))
        read_into(reader, column_validity(column), validity_words(count) * sizeof(uint64_t));
    if (type->layout == LAYOUT_STRING)
        read_strings(reader, column);
    else if (type->layout == LAYOUT_LIST)
        read_lists(reader, column);
    else
        read_into(reader, column->values, count * type->width_bytes);
    for (size_t i = 0; type->layout == LAYOUT_STRUCT && i < type->children.count; i++)
        column->children[i] = read_column(reader, type_child(type, i), count, arena);
    return column;
}

const Column *packet_column(Bytes packet, size_t place, const Type *type, Arena *arena) {
    WireReader reader = {.bytes = packet, .offset = HEADER_BYTES};
    Bytes own = {0};
    for (size_t i = 0; i <= place; i++)
        own = wire_read_bytes(&reader, wire_read_little_endian(&reader, sizeof(Offset)));
    return read_column(&(WireReader){.bytes = own}, type, packet_header(packet).row_count, arena);
}
