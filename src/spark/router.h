// Sorts a stage's rows into buckets, and gives each bucket's as packets.
#pragma once

#include "spark/job.h"

typedef struct Router Router;

typedef struct PacketTaker {
    void *owner;
    bool (*take)(void *owner, Bytes packet, Error *error);
} PacketTaker;

// For ROUTE_BY_PART.
typedef struct PartFinder {
    const WriterMethods *methods;
    void *writer;
} PartFinder;

// It fills the receipt's counts, checksum, sample and sketch. The receipt has its task's number.
Router *router_create(const Query *query, const Route *route, PartFinder parts, PacketTaker taker,
                      Receipt *receipt, Arena *arena);
MUST_CHECK bool router_add(Router *router, const Batch *batch, Error *error);
MUST_CHECK bool router_finish(Router *router, Error *error);
