#include "clients/aws/dynamodb.h"

#include "base/resources.h"

#include <isa-l/crc.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>

enum {
    FIRST_PAUSE_MS = 25,
    LONGEST_PAUSE_MS = 2000,
    BURST_MS = 100, // of unused capacity that may be saved up
    IDLE_MS = 1000,
};

// A call may go once the capacity of those before it has been earned.
typedef struct Pace {
    pthread_mutex_t lock; // guards the rest
    double ms_per_unit;
    double free_at_ms;
} Pace;

static void *create_pace(Arena *arena) {
    return ARENA_MAKE(arena, Pace, .lock = PTHREAD_MUTEX_INITIALIZER);
}

void dynamo_set_pace(DynamoClient *client, const char *name, double units_per_second) {
    const AwsService *service = client->service;
    Pace *pace = context_resource(
        service->context, arena_format(client->arena, "pace %s %s", service->endpoint, name),
        create_pace);
    pthread_mutex_lock(&pace->lock);
    pace->ms_per_unit = 1000 * (double)(1 + service->context->peer_count) / units_per_second;
    pthread_mutex_unlock(&pace->lock);
    client->pace = pace;
}

// Takes the call's units if it may go now, and otherwise says when to ask again.
static bool pace_admits(Pace *pace, DynamoCall *call, int64_t now_ms) {
    if (!pace)
        return true;
    pthread_mutex_lock(&pace->lock);
    bool admits = pace->free_at_ms <= (double)now_ms;
    if (admits)
        pace->free_at_ms =
            fmax(pace->free_at_ms, (double)(now_ms - BURST_MS)) + call->units * pace->ms_per_unit;
    else
        call->not_before_ms = (int64_t)fmin(ceil(pace->free_at_ms), (double)(now_ms + BURST_MS));
    pthread_mutex_unlock(&pace->lock);
    return admits;
}

static void pace_correct(Pace *pace, double extra_units) {
    if (!pace)
        return;
    pthread_mutex_lock(&pace->lock);
    pace->free_at_ms += extra_units * pace->ms_per_unit;
    pthread_mutex_unlock(&pace->lock);
}

DynamoClient *dynamo_client_create(const Context *context, AwsChoices choices, int64_t patience_ms,
                                   Arena *arena, Error *error) {
    choices.service = "dynamodb";
    AwsService *service = aws_service_open(context, choices, arena, error);
    HttpClient *http = service ? http_client_borrow(context, arena, error) : NULL;
    return http ? ARENA_MAKE(arena, DynamoClient, service, http, arena, json_parser_create(arena),
                             .patience_ms = patience_ms)
                : NULL;
}

DynamoCall *dynamo_call_create(DynamoClient *client, void *owner) {
    Arena *arena = client->arena;
    DynamoCall *call =
        ARENA_MAKE(arena, DynamoCall, .request = buffer_create(arena), .owner = owner,
                   .http = http_call_create(arena), .attempt = arena_create_child(arena));
    call->http->owner = call;
    LIST_PUSH(arena, client->calls, call);
    return call;
}

static bool send_call(DynamoClient *client, DynamoCall *call, Error *error) {
    Arena *arena = call->attempt;
    HttpRequest *request = &call->http->request;
    arena_reset(arena);
    *request = (HttpRequest){
        .method = "POST", .url = client->service->endpoint, .body = buffer_bytes(call->request)};
    LIST_PUSH(arena, request->headers, "content-type:application/x-amz-json-1.0");
    LIST_PUSH(arena, request->headers,
              arena_format(arena, "x-amz-target:DynamoDB_20120810.%s", call->operation));
    call->state = DYNAMO_SENT;
    return aws_sign(client->service, request, arena, error) &&
           http_start(client->http, call->http, error);
}

// Also gives the time at which another call may be due.
static bool send_due(DynamoClient *client, int64_t *next_ms, Error *error) {
    int64_t now_ms = monotonic_ms();
    *next_ms = now_ms + IDLE_MS;
    FOR_EACH (entry, client->calls) {
        DynamoCall *call = *entry;
        if (call->state != DYNAMO_WAITING)
            continue;
        if (call->not_before_ms <= now_ms && pace_admits(client->pace, call, now_ms)) {
            if (!send_call(client, call, error))
                return false;
        } else if (call->not_before_ms < *next_ms) {
            *next_ms = call->not_before_ms;
        }
    }
    return true;
}

static void renew_patience(const DynamoClient *client, DynamoCall *call) {
    call->retry = retry_start(client->service->context, FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
}

bool dynamo_start(DynamoClient *client, DynamoCall *call, Error *error) {
    renew_patience(client, call);
    call->state = DYNAMO_WAITING;
    call->may_have_acted = false;
    call->not_before_ms = 0;
    if (!send_due(client, &(int64_t){0}, error))
        return false;
    http_advance(client->http);
    return true;
}

static bool schedule_again(DynamoClient *client, DynamoCall *call, Error *error) {
    call->state = DYNAMO_WAITING;
    return retry_schedule(&call->retry, client->patience_ms, &call->not_before_ms, error);
}

bool dynamo_start_again(DynamoClient *client, DynamoCall *call, bool progressed, Error *error) {
    if (progressed)
        renew_patience(client, call);
    error_format(error, "DynamoDB keeps leaving the items of a %s unprocessed", call->operation);
    return schedule_again(client, call, error);
}

void dynamo_abandon(DynamoClient *client, DynamoCall *call) {
    http_abandon(client->http, call->http);
    call->state = DYNAMO_IDLE;
}

// Puts a failed call's cause in `error`, and returns its name.
static Bytes explain(DynamoClient *client, const HttpCall *http, Error *error) {
    if (!http->status) {
        *error = http->failure;
        return bytes_of("");
    }
    const JsonNode *root = json_parse_strictly(client->parser, buffer_bytes(&http->body));
    Bytes name = json_string(json_member(root, "__type"));
    const char *mark = memrchr(name.data, '#', name.length);
    name = mark ? bytes_between(mark + 1, name.data + name.length) : name;
    const JsonNode *message = json_member(root, "message");
    Bytes text = json_string(message ? message : json_member(root, "Message"));
    // After a bad signature, the lines that follow repeat the request with its session token.
    const char *line_end = memchr(text.data, '\n', text.length);
    text = line_end ? bytes_between(text.data, line_end) : text;
    if (name.length)
        error_format(error, "DynamoDB answered %.*s: %.*s", BYTES_FORMAT(name), BYTES_FORMAT(text));
    else
        error_format(error, "%s answered with status %d, and not as DynamoDB does",
                     client->service->endpoint, http->status);
    return name;
}

static bool is_throttling(Bytes name) {
    static const char *const names[] = {"ProvisionedThroughputExceededException",
                                        "ThrottlingException",
                                        "RequestLimitExceeded",
                                        "LimitExceededException",
                                        "TransactionConflictException",
                                        "ReplicatedWriteConflictException"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (bytes_equal(name, bytes_of(names[i])))
            return true;
    return false;
}

static bool is_intact(const HttpCall *http) {
    Bytes stated = http_header(http, "x-amz-crc32");
    return !stated.length ||
           strtoul(stated.data, NULL, 10) ==
               crc32_gzip_refl(0, (const uint8_t *)http->body.data, http->body.length);
}

// Decides whether a finished attempt is the call's answer.
static bool judge(DynamoClient *client, DynamoCall *call, DynamoReply *reply, Error *error) {
    HttpCall *http = call->http;
    call->state = DYNAMO_ANSWERED;
    if (http->status == 200 && is_intact(http))
        return true;
    if (http->status == 200) {
        http->status = 0;
        error_format(&http->failure, "a reply from %s failed its checksum",
                     client->service->endpoint);
    }
    call->may_have_acted |= http->was_sent && (!http->status || http->status >= 500);
    if (!is_throttling(explain(client, http, error)) && !http_failure_may_pass(http))
        return true;
    if (schedule_again(client, call, error))
        return true;
    reply->call = call;
    return false;
}

// The table's own share, where that is told apart from its indexes'.
static double used_units(const JsonNode *root, double fallback) {
    const JsonNode *used = json_member(root, "ConsumedCapacity");
    if (used && used->kind == JSON_ARRAY)
        used = used->size > 1 ? used + 1 : NULL;
    const JsonNode *table = json_member(used, "Table");
    const JsonNode *units = json_member(table ? table : used, "CapacityUnits");
    return units ? json_number(units) : fallback;
}

static bool take_answer(DynamoClient *client, DynamoCall *call, DynamoReply *reply, Error *error) {
    reply->call = call;
    call->state = DYNAMO_IDLE;
    if (call->http->status != 200) {
        reply->refusal = explain(client, call->http, error);
        return false;
    }
    reply->root = json_parse_strictly(client->parser, buffer_bytes(&call->http->body));
    if (!reply->root || reply->root->kind != JSON_OBJECT) {
        call->may_have_acted = true;
        return error_set(error, "%s did not answer in JSON, as DynamoDB does",
                         client->service->endpoint);
    }
    reply->units = used_units(reply->root, call->units);
    pace_correct(client->pace, reply->units - call->units);
    return true;
}

static DynamoCall *find_answered(const DynamoClient *client, DynamoCall *wanted) {
    FOR_EACH (call, client->calls)
        if ((*call)->state == DYNAMO_ANSWERED && (!wanted || *call == wanted))
            return *call;
    return NULL;
}

bool dynamo_wait(DynamoClient *client, DynamoCall *wanted, DynamoReply *reply, Error *error) {
    *reply = (DynamoReply){0};
    DynamoCall *answered;
    while (!(answered = find_answered(client, wanted))) {
        Deadline deadline = {.context = client->service->context};
        HttpCall *finished;
        if (!send_due(client, &deadline.at_ms, error) ||
            !http_wait(client->http, deadline, &finished, error) ||
            (finished && !judge(client, finished->owner, reply, error)))
            return false;
    }
    return take_answer(client, answered, reply, error);
}

void dynamo_append_json(Buffer *buffer, const JsonNode *node) {
    if (node->kind == JSON_STRING) {
        json_append_quoted(buffer, node->text);
        return;
    }
    if (node->kind < JSON_ARRAY) {
        buffer_append_text(buffer, node->kind == JSON_TRUE    ? "true"
                                   : node->kind == JSON_FALSE ? "false"
                                                              : "null");
        return;
    }
    json_append_children(buffer, node, dynamo_append_json);
}
