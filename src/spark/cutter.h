// What the files that cut a plan into stages share.
#pragma once

#include "spark/application.h"
#include "spark/inbox.h"
#include "spark/spark.h"

// The rows that a stage has made.
typedef struct Shuffle {
    size_t number;
    Route route;
    ColumnSet columns;
    ReceiptList receipts;
    uint64_t row_count;
    uint64_t size_bytes;
    Sketch keys;
    bool is_in_spark;
    bool is_in_hand; // in this process's inbox
    Inbox inbox;
} Shuffle;

// Work that is divided among tasks: a scan's splits, or the buckets of stages that agree in them.
typedef struct Share {
    Plan *scan;
    IndexList stages;
} Share;

// The top of the plan so far, which is not yet a stage. A task works on a part of one share, and
// gets all the rows of any stage that is in no share. Without shares, it runs in one place.
typedef struct Fragment {
    Plan *plan;
    LIST(Share) shares;
    LIST(ExpressionList) hashed_by; // lists of keys that each decide a row's bucket
    uint64_t estimated_rows;
} Fragment;

typedef struct Cutter {
    SparkRequest request;
    Query *query;
    Arena *arena;
    Error *error;
    uint64_t broadcast_bytes;
    uint64_t task_bytes;
    uint64_t scanned_bytes; // by the whole plan
    bool is_volatile;       // the whole plan may give other rows when it runs again
    Map cut_subqueries;
    LIST(Shuffle *) shuffles;
    Spool *spool;
    SparkWrite *spread;
    // Once a stage has needed them.
    Application *application;
    Arena *application_arena; // for what lasts only while stages may run
    const char *runtime;
    Briefing briefing;
    size_t slot_count;
    size_t bucket_count;
} Cutter;

// cut.c

MUST_CHECK bool cut_plan(Cutter *cutter, const Plan *plan, Fragment *fragment);
// A copy of the node, with these inputs.
Plan *plan_over(Cutter *cutter, const Plan *plan, Plan *first_input, Plan *second_input);
// Sorts the rows of each task, unless they are in that order.
void fragment_sort(Cutter *cutter, Fragment *fragment, SortKeyList order);

// cut_joins.c

MUST_CHECK bool cut_join(Cutter *cutter, const Plan *join, Fragment *fragment);
// Replaces all that the node's subqueries read with stages.
MUST_CHECK bool cut_subqueries(Cutter *cutter, const Plan *plan);

// movement.c: each of these may end the fragment as a stage, and put its rows in its place.

// Brings all the rows to one place.
MUST_CHECK bool fragment_gather(Cutter *cutter, Fragment *fragment);
// Brings rows with equal keys to one task.
MUST_CHECK bool fragment_group(Cutter *cutter, Fragment *fragment, ExpressionList keys);
// Gives each task a range of the order, and earlier tasks the earlier ones.
MUST_CHECK bool fragment_range(Cutter *cutter, Fragment *fragment, SortKeyList order);
// Ends it, and hashes its rows by the keys or, if there are none, leaves them as they are.
Shuffle *fragment_end(Cutter *cutter, const Fragment *fragment, ExpressionList keys);
// A fragment that gets all the stage's rows, in hand if they are few enough to broadcast.
MUST_CHECK bool receive_whole(Cutter *cutter, Shuffle *shuffle, Fragment *fragment);
// A fragment whose tasks divide the stage's buckets.
Fragment receive_divided(Cutter *cutter, const Shuffle *shuffle, ExpressionList keys);
// Whether it is not worth a stage of tasks.
bool shuffle_is_tiny(const Cutter *cutter, const Shuffle *shuffle);
ExpressionList columns_as_keys(const Cutter *cutter, IndexList columns);

// stage.c

// Runs the fragment, here if it needs nothing from elsewhere. `keys` are the route's.
Shuffle *stage_run(Cutter *cutter, const Fragment *fragment, Route route, IndexList keys);
// Whether it has one place, and all that it receives is in hand.
bool fragment_is_local(const Cutter *cutter, const Fragment *fragment);
// Readies a local fragment to run.
void fragment_attach(const Cutter *cutter, const Fragment *fragment);
// Adds the fragment to the explanation, if one is wanted.
void explain_fragment(const Cutter *cutter, const Fragment *fragment, const char *heading);

// tasks.c

typedef struct BucketRange {
    size_t stage;
    size_t first;
    size_t end;
} BucketRange;

typedef struct PlannedTask {
    Task task;
    LIST(BucketRange) inputs; // that come through Spark's shuffle
} PlannedTask;

typedef LIST(PlannedTask) TaskList;

// Divides the fragment's shares, and encloses in the job and the tasks what is in hand.
MUST_CHECK bool plan_tasks(Cutter *cutter, const Fragment *fragment, Job *job, TaskList *tasks);
// The query, less the splits that the tasks have.
Bytes pack_query(const Cutter *cutter, const Fragment *fragment, const Query *query);

// cluster.c

// Starts the application, ships what it lacks, and settles the number of buckets.
MUST_CHECK bool cluster_open(Cutter *cutter);
// The settings and credentials for tasks. Tokens are given back when `revoker` is released, if set.
MUST_CHECK bool cluster_brief(Cutter *cutter, Arena *revoker);
MUST_CHECK bool cluster_run(Cutter *cutter, const Fragment *fragment, const Query *query,
                            Shuffle *shuffle);
// Brings the stage's rows into its inbox.
MUST_CHECK bool cluster_fetch(Cutter *cutter, Shuffle *shuffle);
void cluster_close(Cutter *cutter);

static inline Shuffle *cutter_shuffle(const Cutter *cutter, size_t number) {
    return cutter->shuffles.items[number - 1];
}
