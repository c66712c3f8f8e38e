// Calls to DynamoDB: many in flight, paced to a share of the table's capacity, and sent again when
// they are throttled or lost. Every call must be one that can safely run twice.
#pragma once

#include "clients/aws/aws.h"
#include "codec/json_tree.h"

typedef enum DynamoCallState {
    DYNAMO_IDLE,
    DYNAMO_WAITING,
    DYNAMO_SENT,
    DYNAMO_ANSWERED,
} DynamoCallState;

typedef struct DynamoCall {
    const char *operation;
    Buffer *request;
    double units; // of capacity, that it is expected to use
    void *owner;

    DynamoCallState state;
    bool may_have_acted; // in an attempt that got no clear answer
    HttpCall *http;
    Arena *attempt;
    Retry retry;
    int64_t not_before_ms;
} DynamoCall;

// One thread uses a client at a time.
typedef struct DynamoClient {
    AwsService *service;
    HttpClient *http;
    Arena *arena;
    JsonParser *parser;
    int64_t patience_ms; // with one call that keeps failing
    struct Pace *pace;
    LIST(DynamoCall *) calls;
} DynamoClient;

typedef struct DynamoReply {
    DynamoCall *call;
    const JsonNode *root; // lasts until the next reply
    Bytes refusal;        // such as "ValidationException", or nothing
    double units;         // that it used
} DynamoReply;

DynamoClient *dynamo_client_create(const Context *context, AwsChoices choices, int64_t patience_ms,
                                   Arena *arena, Error *error);
// All of a connection's clients that give the same name share the rate.
void dynamo_set_pace(DynamoClient *client, const char *name, double units_per_second);

DynamoCall *dynamo_call_create(DynamoClient *client, void *owner);
MUST_CHECK bool dynamo_start(DynamoClient *client, DynamoCall *call, Error *error);
// Starts a call that holds what DynamoDB left unprocessed, after a pause. A call that `progressed`
// has its patience renewed.
MUST_CHECK bool dynamo_start_again(DynamoClient *client, DynamoCall *call, bool progressed,
                                   Error *error);
// Waits for the reply to a call that was started, or to any if `wanted` is NULL. If DynamoDB
// refused it for good, this fails, and `reply` says which call that was.
MUST_CHECK bool dynamo_wait(DynamoClient *client, DynamoCall *wanted, DynamoReply *reply,
                            Error *error);
void dynamo_abandon(DynamoClient *client, DynamoCall *call);

// Writes back a part of a reply that has no numbers, such as a key or an item.
void dynamo_append_json(Buffer *buffer, const JsonNode *node);
