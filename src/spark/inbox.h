// The packets that have come from one stage. They stay in memory up to a share of its limit, and
// go to a scratch file beyond that.
#pragma once

#include "algebra/plan.h"
#include "spark/packet.h"

// What the inboxes of one task, or of one statement, keep their packets in.
typedef struct Spool Spool;

Spool *spool_create(const Context *context, Arena *arena);

typedef struct Packet {
    PacketHeader header;
    size_t arrival;
    Bytes bytes; // with no `data` if it is in the file
    uint64_t offset;
} Packet;

typedef struct Inbox {
    Spool *spool;
    LIST(Packet) packets;
} Inbox;

MUST_CHECK bool inbox_add(Inbox *inbox, Bytes packet, Error *error);
// The bytes may be in `room`.
MUST_CHECK bool inbox_read(const Inbox *inbox, const Packet *packet, Buffer *room, Bytes *bytes,
                           Error *error);
// Gives a PLAN_RECEIVE its scan. Rows come in the order of the tasks that made them, however they
// arrived, so a task that is run again does just the same.
void inbox_attach(Inbox *inbox, const Query *query, Plan *receive);
