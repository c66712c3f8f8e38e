// A connection's Spark application: a driver that spark-submit starts, with our glue as its main
// class. It lasts until a spark.* setting changes or the connection closes.
#pragma once

#include "base/context.h"
#include "spark/conduit.h"

#include <sys/types.h>

#define SPARK_LOG_SETTING "osmia.spark.log.file"
#define TASK_MEMORY_SETTING "osmia.spark.task.memory"
#define TASK_MEMORY_DEFAULT "1GB"

typedef struct Application {
    Arena *arena;
    const char *settings; // that it was started with
    pid_t id;
    Conduit conduit;
    int log;
    bool is_broken;
    size_t slot_count; // tasks that can run at once, as of its last reply
    Map shipped;       // the names of the shipments that it has
} Application;

// Starts one, unless one is running with these settings.
Application *application_find(const Context *context, Error *error);

typedef struct ReplyTaker {
    void *owner;
    bool (*take)(void *owner, Bytes body, Error *error);
} ReplyTaker;

// Sends a request, and gives the taker each message before the one that ends the reply. If the
// statement is cancelled or the taker fails, Spark's tasks are stopped before this returns.
MUST_CHECK bool application_ask(Application *application, const Context *context, Message request,
                                ReplyTaker taker, Error *error);
