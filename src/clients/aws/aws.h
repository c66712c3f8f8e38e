// Where one of AWS's services is, who calls it, and the signature that proves it.
#pragma once

#include "clients/http/http.h"

typedef struct AwsKeys {
    const char *id;
    const char *secret;
    const char *session_token; // or NULL
} AwsKeys;

// What a table or a setting says. Whatever is NULL is looked for where AWS's own tools look.
typedef struct AwsChoices {
    const char *service; // as in its host names: "dynamodb", "s3"
    const char *endpoint;
    const char *region;
    const char *fallback_region; // if none is found
    AwsKeys keys;
} AwsChoices;

// One thread uses it at a time.
typedef struct AwsService {
    const Context *context;
    Arena *arena;
    const char *name;
    const char *region;
    const char *endpoint; // a URL with no last slash
    bool has_own_endpoint;
    const char *authorities_file;
    bool has_role; // then the keys expire, and are fetched
    AwsKeys keys;
    char signing_day[9];
    uint8_t signing_key[32];
} AwsService;

AwsService *aws_service_open(const Context *context, AwsChoices choices, Arena *arena,
                             Error *error);
bool aws_is_region(const char *name);
// To AWS's own endpoint in that region.
void aws_service_move(AwsService *service, const char *region);
// Adds the headers of Signature Version 4. The request's own must be in lower case, and its query
// in the order of its names, each with an "=".
MUST_CHECK bool aws_sign(AwsService *service, HttpRequest *request, Arena *arena, Error *error);
// The same with the keys that the service has now, as of a given time.
MUST_CHECK bool aws_sign_at(AwsService *service, HttpRequest *request, int64_t epoch_seconds,
                            Arena *arena, Error *error);

// In role.c: the container's role, or else the instance's.

// Gives the service keys that will last a few minutes more.
MUST_CHECK bool aws_role_refresh(AwsService *service, Error *error);
// NULL unless this is an instance, and may be asked.
const char *aws_instance_region(const Context *context, Arena *arena);
// NULL if it is unset or empty.
const char *aws_variable(const char *name);
