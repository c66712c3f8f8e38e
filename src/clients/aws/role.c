// The passing keys that a container or an instance is given for its role.
#include "clients/aws/aws.h"

#include "base/resources.h"
#include "codec/json_tree.h"

#include <pthread.h>
#include <stdio.h>
#include <strings.h>
#include <time.h>

enum {
    RENEWAL_SECONDS = 300, // before the keys expire
    ASKING_INTERVAL_SECONDS = 30,
    LONGEST_TOKEN_BYTES = 16 << 10,
};

typedef struct Role {
    pthread_mutex_t lock; // guards the rest
    Arena *arena;         // keeps old keys too, since a signer may hold them
    AwsKeys keys;
    time_t expiry;
    time_t next_renewal;
} Role;

typedef struct Asker {
    const Context *context;
    Arena *arena;
    Error *error;
} Asker;

static const char *ask(Asker *asker, const char *method, const char *url, const char *header) {
    HttpClient *client = http_client_borrow(asker->context, asker->arena, asker->error);
    HttpCall *call = http_call_create(asker->arena);
    call->request = (HttpRequest){.method = method, .url = url, .is_local = true};
    if (header)
        LIST_PUSH(asker->arena, call->request.headers, header);
    if (!client || !http_perform(client, call, asker->error))
        return NULL;
    if (call->status == 200)
        return arena_copy_text(asker->arena, bytes_trim(buffer_bytes(&call->body)));
    if (call->status)
        error_format(asker->error, "%s answered with status %d", url, call->status);
    else
        *asker->error = call->failure;
    return NULL;
}

static bool may_ask_instance(void) {
    const char *disabled = aws_variable("AWS_EC2_METADATA_DISABLED");
    return !disabled || strcasecmp(disabled, "true") != 0;
}

static const char *ask_instance(Asker *asker, const char *path) {
    const char *base = aws_variable("AWS_EC2_METADATA_SERVICE_ENDPOINT");
    base = base ? base : "http://169.254.169.254";
    base = arena_format(asker->arena, "%s%slatest", base, base[strlen(base) - 1] == '/' ? "" : "/");
    const char *token = ask(asker, "PUT", arena_format(asker->arena, "%s/api/token", base),
                            "x-aws-ec2-metadata-token-ttl-seconds:60");
    if (!token)
        return NULL;
    return ask(asker, "GET", arena_format(asker->arena, "%s/meta-data/%s", base, path),
               arena_format(asker->arena, "x-aws-ec2-metadata-token:%s", token));
}

const char *aws_instance_region(const Context *context, Arena *arena) {
    Error ignored;
    return may_ask_instance() ? ask_instance(&(Asker){context, arena, &ignored}, "placement/region")
                              : NULL;
}

static const char *ask_instance_role(Asker *asker) {
    const char *name = ask_instance(asker, "iam/security-credentials/");
    if (!name)
        return NULL;
    return ask_instance(asker, arena_format(asker->arena, "iam/security-credentials/%s",
                                            url_escape(asker->arena, bytes_of(name), false)));
}

static const char *ask_container_role(Asker *asker, const char *url) {
    const char *token = aws_variable("AWS_CONTAINER_AUTHORIZATION_TOKEN");
    const char *path = aws_variable("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
    if (path) {
        FILE *file = fopen(path, "re");
        if (!file) {
            error_format_errno(asker->error, "cannot read %s", path);
            return NULL;
        }
        char *text = arena_allocate(asker->arena, LONGEST_TOKEN_BYTES);
        size_t length = fread(text, 1, LONGEST_TOKEN_BYTES, file);
        fclose(file);
        token = arena_copy_text(asker->arena, bytes_trim((Bytes){text, length}));
    }
    return ask(asker, "GET", url,
               token ? arena_format(asker->arena, "authorization:%s", token) : NULL);
}

static const char *ask_role(Asker *asker) {
    const char *path = aws_variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
    const char *url = path ? arena_format(asker->arena, "http://169.254.170.2%s", path)
                           : aws_variable("AWS_CONTAINER_CREDENTIALS_FULL_URI");
    if (url)
        return ask_container_role(asker, url);
    if (may_ask_instance())
        return ask_instance_role(asker);
    error_format(asker->error, "none are in the properties, the variables or the profile");
    return NULL;
}

static bool renew(Role *role, Asker *asker) {
    const char *reply = ask_role(asker);
    if (!reply)
        return false;
    const JsonNode *root = json_parse_strictly(json_parser_create(asker->arena), bytes_of(reply));
    Bytes id = json_string(json_member(root, "AccessKeyId"));
    Bytes secret = json_string(json_member(root, "SecretAccessKey"));
    Bytes token = json_string(json_member(root, "Token"));
    const char *expiry =
        arena_copy_text(asker->arena, json_string(json_member(root, "Expiration")));
    struct tm parts = {0};
    if (!id.length || !secret.length || !strptime(expiry, "%Y-%m-%dT%H:%M:%S", &parts))
        return error_set(asker->error, "the role's endpoint did not answer with keys");
    role->keys = (AwsKeys){arena_copy_text(role->arena, id), arena_copy_text(role->arena, secret),
                           token.length ? arena_copy_text(role->arena, token) : NULL};
    role->expiry = timegm(&parts);
    return true;
}

static bool renew_if_due(Role *role, const Context *context, Error *error) {
    time_t now = time(NULL);
    if (now < role->expiry - RENEWAL_SECONDS || (now < role->expiry && now < role->next_renewal))
        return true;
    Asker asker = {context, arena_create(), error};
    bool is_renewed = renew(role, &asker);
    arena_destroy(asker.arena);
    role->next_renewal = now + ASKING_INTERVAL_SECONDS;
    return is_renewed || now < role->expiry;
}

static void *create_role(Arena *arena) {
    return ARENA_MAKE(arena, Role, .lock = PTHREAD_MUTEX_INITIALIZER, .arena = arena);
}

bool aws_role_refresh(AwsService *service, Error *error) {
    Role *role = context_resource(service->context, "aws role", create_role);
    pthread_mutex_lock(&role->lock);
    bool has_keys = renew_if_due(role, service->context, error);
    if (service->keys.secret != role->keys.secret)
        service->signing_day[0] = '\0';
    service->keys = role->keys;
    pthread_mutex_unlock(&role->lock);
    if (has_keys)
        return true;
    error_format_prefix(error, "found no AWS credentials");
    return error_hint(error, "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE.");
}
