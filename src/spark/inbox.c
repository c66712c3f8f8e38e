#include "spark/inbox.h"

#include "storage/scratch_file.h"

#include <stdlib.h>

struct Spool {
    Context context; // whose progress nobody sees, since the rows were counted when first read
    Arena *arena;
    size_t spare_bytes;
    ScratchFile *file;
};

Spool *spool_create(const Context *context, Arena *arena) {
    Spool *spool = ARENA_MAKE(arena, Spool, *context, arena, context->memory_limit_bytes / 4,
                              scratch_file_create(context, arena));
    spool->context.progress = ARENA_NEW(arena, Progress);
    return spool;
}

bool inbox_add(Inbox *inbox, Bytes packet, Error *error) {
    Spool *spool = inbox->spool;
    bool fits = packet.length <= spool->spare_bytes;
    Bytes kept = fits ? arena_copy_bytes(spool->arena, packet) : (Bytes){NULL, packet.length};
    spool->spare_bytes -= fits ? packet.length : 0;
    LIST_PUSH(spool->arena, inbox->packets,
              {packet_header(packet), inbox->packets.count, kept, spool->file->size});
    return fits || scratch_file_append(spool->file, packet, error);
}

bool inbox_read(const Inbox *inbox, const Packet *packet, Buffer *room, Bytes *bytes,
                Error *error) {
    *bytes = packet->bytes;
    if (bytes->data)
        return true;
    room->length = 0;
    bool is_read =
        scratch_file_read(inbox->spool->file, packet->offset, bytes->length, room, error);
    *bytes = buffer_bytes(room);
    return is_read;
}

// A scan's `shared` is one of these, and each of its splits is a Packet.
typedef struct Receiving {
    const Inbox *inbox;
    const Type **types;
} Receiving;

typedef struct Reader {
    const Receiving *receiving;
    Buffer *room;
    Bytes packet;
    size_t unread_count;
} Reader;

static void *open_reader(const Scan *scan, Arena *arena, UNUSED Error *error) {
    return ARENA_MAKE(arena, Reader, (const void *)scan->shared.data, .room = buffer_create(arena));
}

static bool start_split(void *self, Bytes split, Error *error) {
    Reader *reader = self;
    const Packet *packet = (const void *)split.data;
    reader->unread_count = packet->header.row_count;
    return inbox_read(reader->receiving->inbox, packet, reader->room, &reader->packet, error);
}

static bool next_batch(void *self, size_t *row_count, UNUSED Error *error) {
    Reader *reader = self;
    *row_count = reader->unread_count;
    reader->unread_count = 0;
    return true;
}

static const Column *read_column(void *self, size_t column, Selection rows, Arena *arena,
                                 UNUSED Error *error) {
    const Reader *reader = self;
    return column_gather(
        arena, packet_column(reader->packet, column, reader->receiving->types[column], arena),
        rows);
}

static int compare_packets(const void *left_packet, const void *right_packet) {
    const Packet *left = left_packet;
    const Packet *right = right_packet;
    if (left->header.producer != right->header.producer)
        return left->header.producer < right->header.producer ? -1 : 1;
    return (left->arrival > right->arrival) - (left->arrival < right->arrival);
}

void inbox_attach(Inbox *inbox, const Query *query, Plan *receive) {
    static const ReaderMethods reader = {open_reader, start_split, next_batch, read_column};
    static const Handler handler = {.name = "Spark", .reader = &reader};
    Arena *arena = inbox->spool->arena;
    Receiving *receiving = ARENA_MAKE(arena, Receiving, inbox,
                                      ARENA_ARRAY(arena, const Type *, receive->defines.count));
    Scan *scan = ARENA_MAKE(arena, Scan, .context = &inbox->spool->context, .arena = arena,
                            .traffic = ARENA_NEW(arena, Traffic),
                            .shared = {(const char *)receiving, sizeof *receiving});
    for (size_t i = 0; i < receive->defines.count; i++) {
        receiving->types[i] = query_column_type(query, receive->defines.items[i]);
        LIST_PUSH(arena, scan->columns, i);
    }
    if (inbox->packets.count)
        qsort(inbox->packets.items, inbox->packets.count, sizeof(Packet), compare_packets);
    FOR_EACH (packet, inbox->packets) {
        LIST_PUSH(arena, scan->splits, {(const char *)packet, sizeof *packet});
        scan->estimated_rows += packet->header.row_count;
    }
    receive->scan = scan;
    receive->handler = &handler;
}
