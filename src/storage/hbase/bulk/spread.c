// A load whose rows are in Spark's tasks. Each task gets whole regions' rows and writes their
// files. The process that began the load has HBase adopt them, once every task has finished.
#include "clients/hbase/regions.h"
#include "formats/hfile/reader.h"
#include "storage/hbase/bulk/load.h"

static bool list_regions(Load *load, Error *error) {
    Arena *arena = load->write->arena;
    Bytes start = {"", 0};
    do {
        const Region *region = hbase_locate(load->stored->client, start, error);
        if (!region)
            return false;
        LIST_PUSH(arena, load->region_starts, start);
        start = arena_copy_bytes(arena, region->keys.stop);
    } while (start.length);
    return true;
}

bool load_issue_ticket(Load *load, Spreading *spreading, Error *error) {
    if (load->knows_regions && !list_regions(load, error))
        return false;
    Buffer *ticket = buffer_create(load->write->arena);
    wire_write_varint(ticket, (uint64_t)load->now_ms);
    FOR_EACH (family, load->families)
        wire_write_sized(ticket, bytes_of(family->folder));
    FOR_EACH (start, load->region_starts)
        wire_write_sized(ticket, *start);
    spreading->kind = SPREAD_STAGED;
    spreading->ticket = buffer_bytes(ticket);
    spreading->part_count = load->region_starts.count;
    return true;
}

void load_read_ticket(Load *load) {
    Arena *arena = load->write->arena;
    WireReader reader = {.bytes = load->write->spreading.ticket};
    load->now_ms = (int64_t)wire_read_varint(&reader);
    FOR_EACH (family, load->families)
        family->folder = arena_copy_text(arena, wire_read_sized(&reader));
    while (wire_remaining(&reader))
        LIST_PUSH(arena, load->region_starts, wire_read_sized(&reader));
}

size_t load_find_region(const Load *load, Bytes key) {
    size_t low = 0;
    for (size_t high = load->region_starts.count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        *(bytes_compare(load->region_starts.items[middle], key) <= 0 ? &low : &high) = middle;
    }
    return low;
}

Bytes load_pack_result(const Load *load) {
    Buffer *message = buffer_create(load->write->arena);
    wire_write_varint(message, load->read_count);
    wire_write_sized(message, buffer_bytes(load->rejects.for_driver));
    FOR_EACH (piece, load->pieces) {
        wire_write_sized(message, piece->keys.start);
        wire_write_sized(message, piece->keys.stop);
        wire_write_sized(message, piece->last_key);
        wire_write_varint(message, piece->row_count);
        FOR_EACH (file, piece->files)
            wire_write_sized(message, bytes_of(*file ? *file : ""));
    }
    return buffer_bytes(message);
}

static Piece read_piece(const Load *load, WireReader *reader) {
    Piece piece = {.arena = arena_create_child(load->write->arena)};
    piece.keys.start = wire_read_sized(reader);
    piece.keys.stop = wire_read_sized(reader);
    piece.last_key = wire_read_sized(reader);
    piece.row_count = wire_read_varint(reader);
    for (size_t i = 0; i < load->families.count; i++) {
        Bytes file = wire_read_sized(reader);
        LIST_PUSH(piece.arena, piece.files,
                  file.length ? arena_copy_text(piece.arena, file) : NULL);
    }
    piece.sources = piece.files;
    return piece;
}

bool load_add_results(Load *load, BytesList messages, Error *error) {
    FOR_EACH (message, messages) {
        WireReader reader = {.bytes = *message};
        if (!message->length)
            continue;
        load->read_count += wire_read_varint(&reader);
        Bytes rejects = wire_read_sized(&reader);
        while (wire_remaining(&reader))
            LIST_PUSH(load->write->arena, load->pieces, read_piece(load, &reader));
        if (!rejects_merge(load, rejects, error))
            return false;
    }
    return true;
}

bool piece_copy_family(const Load *load, const Piece *piece, size_t family, CellTaker taker,
                       Arena *arena, Error *error) {
    const Context *context = load->write->context;
    const char *source = piece->sources.items[family];
    FileEntry entry = {0};
    if (!fs_status(context, source, &entry, error))
        return false;
    if (!entry.location)
        return error_set(error, "the HFile %s has gone", source);
    HFileReader *reader = hfile_open(context, &entry, arena, error);
    if (!reader || !hfile_seek(reader, piece->keys.start, error))
        return false;
    for (const FileCell *read = &reader->cell;
         read->whole.data && key_is_before(read->row, piece->keys.stop);) {
        size_t value_length = cell_number_at(read->whole.data + 4, 4);
        Cell cell = {read->row,       bytes_of(load->families.items[family].name),
                     read->qualifier, read->timestamp,
                     CELL_PUT,        bytes_after(read->whole, read->whole.length - value_length)};
        if (!taker.take(taker.owner, family, &cell, error) || !hfile_next(reader, error))
            return false;
    }
    return true;
}
