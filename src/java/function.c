// Binds and runs Java functions. Java resolves overloads and converts arguments, as it does in
// Hive.
#include "functions/builtins.h"
#include "java/function_call.h"
#include "java/java.h"

static const char *const kind_names[] = {
    [FUNCTION_SCALAR] = "scalar", [FUNCTION_AGGREGATE] = "aggregate", [FUNCTION_TABLE] = "table"};

static FieldList argument_fields(const Call *call, Arena *arena) {
    FieldList fields = {0};
    for (size_t i = 0; i < call->argument_count; i++)
        LIST_PUSH(arena, fields,
                  {.name = arena_format(arena, "_col%zu", i), .type = call->argument_types[i]});
    return fields;
}

// A flag for each argument, then a row that has the values of those that are constant.
static bool add_constants(const Call *call, JavaInstance *instance, Arena *arena, Error *error) {
    Batch row = {1, call->argument_count, ARENA_ARRAY(arena, const Column *, call->argument_count)};
    Buffer *flags = buffer_create(arena);
    for (size_t i = 0; i < call->argument_count; i++) {
        const Column *constant = call->constants[i];
        buffer_append_byte(flags, constant ? '1' : '0');
        row.columns[i] = constant ? constant : column_of_nulls(arena, call->argument_types[i], 1);
    }
    request_add_text(instance->channel, buffer_bytes(flags));
    return request_add_rows(instance->channel, &instance->arguments, &row, (Selection){.count = 1},
                            error);
}

// The reply describes the result.
static JavaInstance *start_instance(const Call *call, bool runs, Arena *arena, Error *error) {
    const JavaFunction *function = call->function->definition;
    FieldList fields = argument_fields(call, arena);
    JavaInstance *instance = ARENA_NEW(arena, JavaInstance);
    const char *task = function->is_over_window ? "window" : kind_names[call->function->kind];
    instance->channel = java_channel_open(call->context, task, function->class_name,
                                          function->subject, arena, error);
    if (!instance->channel || !row_coder_open(&instance->arguments, call->context,
                                              function->subject, fields, arena, error))
        return NULL;
    request_add_number(instance->channel, runs);
    request_add_columns(instance->channel, fields, arena);
    return add_constants(call, instance, arena, error) &&
                   java_channel_call(instance->channel, error)
               ? instance
               : NULL;
}

JavaInstance *java_instance(const Invocation *invocation, Error *error) {
    if (*invocation->scratch)
        return *invocation->scratch;
    const Call *call = invocation->call;
    Arena *arena = invocation->scratch_arena;
    JavaInstance *instance = start_instance(call, true, arena, error);
    FieldList fields = {0};
    LIST_PUSH(arena, fields, {.name = "result", .type = call->result_type});
    if (instance && row_coder_open(&instance->results, call->context, instance->channel->subject,
                                   fields, arena, error))
        *invocation->scratch = instance;
    return *invocation->scratch;
}

bool java_send_arguments(const Invocation *invocation, Error *error) {
    JavaInstance *instance = *invocation->scratch;
    Batch batch = {invocation->row_count, invocation->call->argument_count,
                   (const Column **)invocation->arguments};
    return request_add_rows(instance->channel, invocation->arguments ? &instance->arguments : NULL,
                            &batch, (Selection){.count = batch.row_count}, error) &&
           java_channel_call(instance->channel, error);
}

// The reply is copied, since strings point into it and the next one takes its memory.
bool java_take_results(const Invocation *invocation, Column *result, Error *error) {
    JavaInstance *instance = *invocation->scratch;
    RowCoder *coder = &instance->results;
    if (!reply_rows(instance->channel, coder, error))
        return false;
    Records records = coder->records;
    records.data =
        arena_copy(invocation->arena, records.data, records.marks[records.count] + RECORDS_PADDING);
    const Column *values = coder->serde->read_column(
        coder->state, &records, 0, (Selection){.count = result->count}, invocation->arena, error);
    if (values)
        *result = *values;
    return values != NULL;
}

static bool run_verb(const Invocation *invocation, const char *verb, Column *result, Error *error) {
    JavaInstance *instance = java_instance(invocation, error);
    if (!instance)
        return false;
    request_begin(instance->channel, verb);
    return java_send_arguments(invocation, error) && java_take_results(invocation, result, error);
}

static bool evaluate_rows(const Invocation *invocation, Column *result, Error *error) {
    return !invocation->row_count || run_verb(invocation, "evaluate", result, error);
}

static bool close_table_function(const Invocation *invocation, Column *result, Error *error) {
    return run_verb(invocation, "close", result, error);
}

static bool bind_java(Call *call, Error *error) {
    Arena *arena = arena_create();
    JavaInstance *instance = start_instance(call, false, arena, error);
    call->result_type = instance ? reply_type(instance->channel, call->arena, error) : NULL;
    if (call->result_type) {
        call->is_volatile = reply_number(instance->channel);
        call->state = reply_number(instance->channel) ? STATE_KEPT : STATE_UNKNOWN;
        call->is_volatile |= call->state == STATE_KEPT;
    }
    arena_destroy(arena);
    call->sees_nulls = true;
    if (call->function->kind == FUNCTION_AGGREGATE)
        call->aggregate = &java_aggregate;
    else
        call->kernel = evaluate_rows;
    if (call->function->kind == FUNCTION_TABLE)
        call->closing_kernel = close_table_function;
    return call->result_type != NULL;
}

const char *java_function_name(Arena *arena, const char *name, const char *class_name) {
    return arena_format(arena, "$%s:%s", name, class_name);
}

bool is_java_function_name(const char *name) {
    return name[0] == '$' && strchr(name, ':');
}

static bool find_kind(const Context *context, const JavaFunction *function, FunctionKind *kind,
                      Error *error) {
    Arena *arena = arena_create();
    JavaChannel *channel =
        java_channel_open(context, "kind", function->class_name, function->subject, arena, error);
    const char *name =
        channel && java_channel_call(channel, error) ? reply_text(channel, arena) : NULL;
    for (*kind = 0; name && *kind < COUNT_OF(kind_names) && !text_equal(name, kind_names[*kind]);)
        ++*kind;
    arena_destroy(arena);
    return name && (*kind < COUNT_OF(kind_names) ||
                    error_set(error, "%s: class %s is not a UDF, a UDAF or a UDTF",
                              function->subject, function->class_name));
}

const Function *java_function_load(const Context *context, const char *name, Arena *arena,
                                   Error *error) {
    const char *colon = strrchr(name, ':');
    const char *suffix = strstr(colon, OVER_WINDOW_SUFFIX);
    const JavaFunction *definition = ARENA_MAKE(
        arena, JavaFunction,
        arena_format(arena, "function %.*s", BYTES_FORMAT(bytes_between(name + 1, colon))),
        suffix ? arena_copy_text(arena, bytes_between(colon + 1, suffix)) : colon + 1,
        suffix != NULL);
    Function *function =
        ARENA_MAKE(arena, Function, .name = name, .bind = bind_java, .definition = definition);
    return find_kind(context, definition, &function->kind, error) ? function : NULL;
}

#define HIVES(name, class_name, usage, summary)                                          \
    {                                                                                    \
        name, FUNCTION_SCALAR, usage, summary, bind_java, &(const JavaFunction) {        \
            "function " name, "org.apache.hadoop.hive.ql.udf.generic." class_name, false \
        }                                                                                \
    }

const Function java_functions[] = {
    HIVES("reflect", "GenericUDFReflect", "reflect(class, method, a, ...)",
          "What a Java method returns, as a string."),
    HIVES("java_method", "GenericUDFReflect", "java_method(class, method, a, ...)",
          "The same as reflect."),
    HIVES("reflect2", "GenericUDFReflect2", "reflect2(value, method, a, ...)",
          "What a method of the value, as a Java object, returns."),
    {0},
};
