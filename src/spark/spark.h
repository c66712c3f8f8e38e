// Runs a planned query on Spark. The plan is cut into stages where rows must change places, and
// each stage runs before the next is cut, so that joins and task counts go by real sizes.
#pragma once

#include "engine/engine.h"
#include "spark/job.h"

#define BROADCAST_SETTING "osmia.spark.broadcast.bytes"
#define TASK_BYTES_SETTING "osmia.spark.task.bytes"

typedef struct SparkRequest {
    const Context *context; // its scratch folder exists
    Engine *engine;
    Query *query;
    Arena *arena;            // must last as long as what is left of the query runs
    const char *description; // for Spark's pages, so without secrets
    TextList plugins;        // their paths
    TextList *explanation;   // if set, it gets the stages, for EXPLAIN
    bool only_explains;      // nothing runs, and sizes are guessed
    Error *error;
} SparkRequest;

bool spark_is_chosen(const Properties *settings);

// Runs the query's stages. What is left of it then runs in this process, on their results.
MUST_CHECK bool spark_run_query(const SparkRequest *request);

typedef struct SparkWrite {
    const Write *write;          // that has begun
    const char *attempts_folder; // for files: an empty one beside the staging folder
    // Set by spark_run_write.
    bool is_in_tasks; // otherwise what is left of the query has yet to be written here
    ReceiptList receipts;
    size_t written_rows; // by the tasks that finished
} SparkWrite;

MUST_CHECK bool spark_run_write(const SparkRequest *request, SparkWrite *spread);

// For tasks that another program hands to Spark, with no shuffle between them. A query that needs
// one becomes a single task. `write` may be NULL. The first of the result is the job.
MUST_CHECK bool spark_export(const SparkRequest *request, const Write *write, size_t slot_count,
                             BytesList *job_and_tasks);
