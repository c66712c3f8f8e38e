// Runs one task: a stage's piece of the plan, over its splits and the packets that came for it.
#pragma once

#include "execute/execution.h"
#include "spark/inbox.h"
#include "spark/router.h"

typedef struct Attempt {
    Context *context;
    Engine *engine;
    Arena *arena;
    const Job *job;
    Query *query;
    Plan *scan; // the one that has the task's splits, or NULL
    Spool *spool;
    Map inboxes;
    Receipt receipt;
} Attempt;

// The context has the job's settings, and takes its moment. `seed` differs for every attempt.
Attempt *attempt_create(Context *context, Engine *engine, const Job *job, const Task *task,
                        uint64_t seed, Arena *arena, Error *error);
Inbox *attempt_inbox(Attempt *attempt, size_t stage);
// Once the inboxes are full. It gives the rows to the job's writer or as packets to the taker, and
// fills the receipt.
MUST_CHECK bool attempt_run(Attempt *attempt, PacketTaker taker, Error *error);

// Runs a query whose receives have their scans, and gives its rows to the router.
MUST_CHECK bool route_query(const Context *context, Engine *engine, Query *query, Router *router,
                            Error *error);
