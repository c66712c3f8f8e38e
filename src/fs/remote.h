// What the file systems behind HTTP share: their settings, calls that are made again when they
// fail, and reading ahead.
#pragma once

#include "clients/http/http.h"
#include "fs/file_system.h"

typedef enum Verdict {
    VERDICT_DONE,
    VERDICT_ABSENT, // there is no such file, which the caller may not mind
    VERDICT_AGAIN,  // at once, since the next attempt will differ
    VERDICT_LATER,
    VERDICT_FAILED,
} Verdict;

typedef struct RemoteCall {
    const char *method;
    const char *location;
    const char *query; // escaped, and in the order of its names; may be NULL
    TextList headers;
    Bytes body;
    const char *url; // in place of the location and the query, if a server gave one

    bool is_absent;
    bool may_have_acted; // in an attempt that got no clear answer
    HttpCall *http;
    Arena *attempt;
    Retry retry;
} RemoteCall;

// A file system's client for one operation or one open file. Each kind starts with one of these.
typedef struct Remote {
    const Context *context;
    Arena *arena;
    // Makes the request of an attempt, in the call's own arena.
    bool (*address)(struct Remote *remote, RemoteCall *call, Error *error);
    // Unless it is done, `error` gets the cause.
    Verdict (*judge)(struct Remote *remote, RemoteCall *call, Error *error);
    // Turns a call into one for some bytes of the file.
    void (*ask_range)(RemoteCall *call, uint64_t offset, size_t length, Arena *arena);

    HttpClient *http;
    const Properties *site;
    atomic_bool *has_answered; // in this connection, so a failure is worth waiting out
} Remote;

// In remote.c.

// core-site.xml and hdfs-site.xml in HADOOP_CONF_DIR, read once for a connection.
const Properties *hadoop_site(const Context *context, Error *error);
// A SET beats the site files.
const char *hadoop_setting(const Context *context, const Properties *site, const char *key,
                           const char *fallback);
// "scheme://authority/simple/path", with the scheme in lower case.
const char *remote_normalize(const char *location, Arena *arena, Error *error);

MUST_CHECK bool remote_open(Remote *remote, const char *location, Error *error);
RemoteCall *remote_call(Remote *remote, const char *method, const char *location,
                        const char *query);
MUST_CHECK bool remote_start(Remote *remote, RemoteCall *call, Error *error);
// Waits, over as many attempts as it takes. With `is_absent` it succeeds, and `error` says so too.
MUST_CHECK bool remote_finish(Remote *remote, RemoteCall *call, Error *error);
MUST_CHECK bool remote_perform(Remote *remote, RemoteCall *call, Error *error);
// For a reply that says nothing in the file system's own terms.
Verdict remote_judge_status(const RemoteCall *call, Error *error);

// In remote_input.c. These are FileSystem's methods for what the first returns.

void *remote_input_create(Remote *remote, const FileEntry *file);
bool remote_input_read(void *opened, uint64_t offset, void *bytes, size_t length, bool *is_gone,
                       Error *error);
void remote_input_expect(void *opened, uint64_t end);
