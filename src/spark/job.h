// What the driver tells a stage's tasks, and what they tell it, with their forms as bytes. Spark
// carries these without looking inside.
#pragma once

#include "algebra/plan.h"
#include "spark/sketch.h"

// What makes a worker's connection like the driver's. Its paths start in the folder that the
// shipments are unpacked in.
typedef struct Briefing {
    Properties settings;
    Properties variables; // of the environment, each a path
    TextList plugins;
    const char *resource_folder; // or NULL
} Briefing;

typedef enum RouteKind {
    ROUTE_BY_TASK, // each task has a bucket of its own
    ROUTE_BY_HASH,
    ROUTE_BY_RANGE,
    ROUTE_BY_PART, // of the write
    ROUTE_TO_WRITER,
} RouteKind;

// Where a stage's rows go. Its query gives the columns that are sent, and then the keys.
typedef struct Route {
    RouteKind kind;
    size_t bucket_count;
    size_t column_count;
    SortKeyList order; // of the keys. By task, it asks for a sample of them.
    Bytes bounds;      // a packet with the last keys of each range but the last
} Route;

// Packets of one stage that come with a job or a task, and not through the shuffle.
typedef struct Enclosure {
    size_t stage;
    BytesList packets;
} Enclosure;

typedef LIST(Enclosure) EnclosureList;

typedef struct Job {
    Briefing briefing;
    Bytes query; // a scan that is divided among the tasks has no splits here
    Route route;
    Write write; // if it has a table. Each attempt stages files in a folder below its staging one.
    size_t peer_count;
    size_t
        most_returned_bytes; // a task with no more packets than this also puts them in its receipt
    EnclosureList enclosures;
} Job;

typedef struct Task {
    size_t number;
    size_t scan; // which of the plan's leaves the splits are for
    BytesList splits;
    size_t whole_split_count;
    EnclosureList enclosures;
} Task;

enum {
    TRAFFIC_COUNTERS = 4
};

typedef struct Receipt {
    size_t task;
    size_t row_count;
    size_t size_bytes;
    size_t packet_count;
    uint64_t checksum; // of the packets, in any order
    BytesList packets; // all or none
    Bytes sample;      // a packet of keys
    Sketch keys;       // that were hashed
    Bytes commit_message;
    const char *staging_folder;
    size_t read_rows;
    size_t read_bytes;
    size_t traffic[TRAFFIC_COUNTERS]; // of its scan
    Bytes notices;
} Receipt;

typedef LIST(Receipt) ReceiptList;
typedef LIST(Plan *) LeafList;

Bytes job_pack(Job *job, Arena *arena);
Bytes task_pack(Task *task, Arena *arena);
Bytes receipt_pack(Receipt *receipt, Arena *arena);
MUST_CHECK bool job_unpack(Bytes bytes, Arena *arena, Job *job, Error *error);
MUST_CHECK bool task_unpack(Bytes bytes, Arena *arena, Task *task, Error *error);
MUST_CHECK bool receipt_unpack(Bytes bytes, Arena *arena, Receipt *receipt, Error *error);

// The plan's scans and receives, with those of its subqueries, in an order that a copy shares.
LeafList plan_leaves(Arena *arena, Plan *plan);
// The counters of a Traffic, in the order of a receipt's.
atomic_uint_fast64_t *traffic_counter(Traffic *traffic, size_t index);
