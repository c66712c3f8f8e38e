#include "fs/remote.h"

#include "base/resources.h"
#include "clients/hadoop_site.h"

#include <pthread.h>

enum {
    FIRST_PAUSE_MS = 50,
    LONGEST_PAUSE_MS = 3000,
    PATIENCE_SECONDS = 60,
    FIRST_CONTACT_PATIENCE_MS = 2000,
    MOST_PROMPT_ATTEMPTS = 8,
};

typedef struct Site {
    pthread_mutex_t lock; // guards the rest until it is read
    Arena *arena;
    bool is_read;
    Properties properties;
} Site;

static void *create_site(Arena *arena) {
    return ARENA_MAKE(arena, Site, .lock = PTHREAD_MUTEX_INITIALIZER, .arena = arena);
}

const Properties *hadoop_site(const Context *context, Error *error) {
    Site *site = context_resource(context, "hadoop site", create_site);
    pthread_mutex_lock(&site->lock);
    site->is_read =
        site->is_read || (hadoop_site_read_from("HADOOP_CONF_DIR", "core-site.xml", site->arena,
                                                &site->properties, error) &&
                          hadoop_site_read_from("HADOOP_CONF_DIR", "hdfs-site.xml", site->arena,
                                                &site->properties, error));
    bool is_read = site->is_read;
    pthread_mutex_unlock(&site->lock);
    return is_read ? &site->properties : NULL;
}

const char *hadoop_setting(const Context *context, const Properties *site, const char *key,
                           const char *fallback) {
    return properties_get(context->settings, key, properties_get(site, key, fallback));
}

const char *remote_normalize(const char *location, Arena *arena, Error *error) {
    const char *scheme = arena_copy_lower(arena, location_scheme(location));
    Bytes authority = location_authority(location);
    // A secret key may have a slash in it. The location stays out of the messages.
    bool has_key =
        memchr(authority.data, '@', authority.length) ||
        (*scheme == 's' && scheme[1] == '3' && memchr(authority.data, ':', authority.length));
    if (has_key) {
        error_format(error, "a location cannot hold a user or a key, since it is stored and shown");
        error_format_hint(error,
                          "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or HADOOP_USER_NAME.");
        return NULL;
    }
    const char *name = arena_copy_text(arena, authority);
    if (!*name || strpbrk(name, " \t\r\n?#%\\")) {
        error_format(
            error, "a location that starts with %s: needs a host or a bucket after its two slashes",
            scheme);
        return NULL;
    }
    return arena_format(arena, "%s://%s%s", scheme, name,
                        path_simplify(arena, location_path(location)));
}

static void *create_flag(Arena *arena) {
    return arena_allocate_zeroed(arena, sizeof(atomic_bool));
}

bool remote_open(Remote *remote, const char *location, Error *error) {
    remote->has_answered = context_resource(
        remote->context,
        arena_format(remote->arena, "answered %.*s", BYTES_FORMAT(location_authority(location))),
        create_flag);
    remote->site = hadoop_site(remote->context, error);
    remote->http = remote->site ? http_client_borrow(remote->context, remote->arena, error) : NULL;
    return remote->http != NULL;
}

RemoteCall *remote_call(Remote *remote, const char *method, const char *location,
                        const char *query) {
    return ARENA_MAKE(remote->arena, RemoteCall, method, location, query,
                      .http = http_call_create(remote->arena),
                      .attempt = arena_create_child(remote->arena));
}

static bool start_attempt(Remote *remote, RemoteCall *call, Error *error) {
    arena_reset(call->attempt);
    call->http->request = (HttpRequest){.method = call->method, .body = call->body};
    FOR_EACH (header, call->headers)
        LIST_PUSH(call->attempt, call->http->request.headers, *header);
    return remote->address(remote, call, error) && http_start(remote->http, call->http, error);
}

bool remote_start(Remote *remote, RemoteCall *call, Error *error) {
    call->retry = retry_start(remote->context, FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
    call->is_absent = call->may_have_acted = false;
    return start_attempt(remote, call, error);
}

// A server that has never answered is more likely misnamed than restarting.
static bool pause_before_retry(const Remote *remote, RemoteCall *call, Error *error) {
    int64_t seconds = PATIENCE_SECONDS;
    if (!properties_read_integer(remote->context->settings, "osmia.fs.retry.seconds", 0, INT32_MAX,
                                 &seconds, error))
        return false;
    return retry_wait(
        &call->retry,
        *remote->has_answered || !seconds ? seconds * 1000 : FIRST_CONTACT_PATIENCE_MS, error);
}

bool remote_finish(Remote *remote, RemoteCall *call, Error *error) {
    for (size_t prompt_count = 0; http_finish(remote->http, call->http, error);) {
        const HttpCall *http = call->http;
        if (http->status)
            *remote->has_answered = true;
        Verdict verdict = remote->judge(remote, call, error);
        call->is_absent = verdict == VERDICT_ABSENT;
        if (verdict == VERDICT_DONE || verdict == VERDICT_ABSENT)
            return true;
        call->may_have_acted |= http->was_sent && (!http->status || http->status >= 500);
        bool is_prompt = verdict == VERDICT_AGAIN && prompt_count++ < MOST_PROMPT_ATTEMPTS;
        if (verdict == VERDICT_FAILED || http->request.streams_body ||
            (!is_prompt && !pause_before_retry(remote, call, error)) ||
            !start_attempt(remote, call, error))
            break;
    }
    return false;
}

bool remote_perform(Remote *remote, RemoteCall *call, Error *error) {
    return remote_start(remote, call, error) && remote_finish(remote, call, error);
}

Verdict remote_judge_status(const RemoteCall *call, Error *error) {
    const HttpCall *http = call->http;
    if (http->status)
        error_format(error, "%.*s answered with status %d",
                     BYTES_FORMAT(url_authority(http->request.url)), http->status);
    else
        *error = http->failure;
    return http_failure_may_pass(http) ? VERDICT_LATER : VERDICT_FAILED;
}
