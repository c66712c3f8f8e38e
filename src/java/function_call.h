// What the kinds of Java function share.
#pragma once

#include "functions/function.h"
#include "java/channel.h"

// The `definition` of a Java function.
typedef struct JavaFunction {
    const char *subject;
    const char *class_name;
    bool is_over_window;
} JavaFunction;

// One thread's instance of a call.
typedef struct JavaInstance {
    JavaChannel *channel;
    RowCoder arguments;
    RowCoder results;
    uint32_t buffer_count; // of an aggregate
} JavaInstance;

// Made when a thread first asks.
JavaInstance *java_instance(const Invocation *invocation, Error *error);
// Ends the request with the invocation's rows, and sends it.
MUST_CHECK bool java_send_arguments(const Invocation *invocation, Error *error);
// The values in the reply.
MUST_CHECK bool java_take_results(const Invocation *invocation, Column *result, Error *error);

extern const Aggregate java_aggregate;
extern const Function java_functions[];
