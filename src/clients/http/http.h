// HTTP calls through libcurl, many at once, over connections that outlive the statement.
#pragma once

#include "base/buffer.h"
#include "clients/socket.h"

typedef struct HttpRequest {
    const char *method;
    const char *url;  // sent as it is, so already escaped
    TextList headers; // each "name:value"
    Bytes body;
    const char *authorities_file; // certificates to trust in place of the system's, or NULL
    bool negotiates;              // answers a challenge with the user's Kerberos ticket
    bool follows_redirect;        // once, and only if the policy allows the new address
    bool streams_body;            // of a PUT, through http_send_more
    bool is_local;                // then no proxy is used, and little time is allowed
} HttpRequest;

// The call, and what its request points to, must last until it has finished or been abandoned.
typedef struct HttpCall {
    HttpRequest request;
    void *owner;
    bool is_running;
    int status;       // 0 if no whole reply came, and then `failure` says why
    bool was_sent;    // so the server may have acted on it
    bool is_hopeless; // it failed in a way that another attempt would too
    Error failure;
    Buffer body;
    Buffer headers;
    Bytes unsent; // of a streamed body
    bool has_whole_body;
} HttpCall;

// One thread uses a client at a time.
typedef struct HttpClient HttpClient;

// When the arena is released, running calls are abandoned and the connections are kept for reuse.
HttpClient *http_client_borrow(const Context *context, Arena *arena, Error *error);
// A call can be started again once it has finished.
HttpCall *http_call_create(Arena *arena);
// Fails if the URL is malformed or the policy refuses its address.
MUST_CHECK bool http_start(HttpClient *client, HttpCall *call, Error *error);
// Moves all calls along until one finishes, or gives NULL after a short while or at the deadline.
// Fails only if the statement is cancelled.
MUST_CHECK bool http_wait(HttpClient *client, Deadline deadline, HttpCall **finished, Error *error);
// Sends and receives what it can without waiting.
void http_advance(HttpClient *client);
// Waits for one call. Others that finish meanwhile are not reported by http_wait.
MUST_CHECK bool http_finish(HttpClient *client, HttpCall *call, Error *error);
// Waits until the bytes of a streamed body are on their way, or the call has finished.
MUST_CHECK bool http_send_more(HttpClient *client, HttpCall *call, Bytes bytes, Error *error);
void http_end_body(HttpClient *client, HttpCall *call);
void http_abandon(HttpClient *client, HttpCall *call);
// Starts a call and waits for it. It may have finished with no reply.
MUST_CHECK bool http_perform(HttpClient *client, HttpCall *call, Error *error);

// A header of the reply, or nothing.
Bytes http_header(const HttpCall *call, const char *name);
// Whether there was no reply, or one that says to try again.
bool http_failure_may_pass(const HttpCall *call);

// The host and perhaps the port, as the URL has them.
Bytes url_authority(const char *url);
// Percent-encodes all but letters, digits, "-._~" and, in a path, slashes.
const char *url_escape(Arena *arena, Bytes text, bool is_path);
// Undoes that, and takes "+" as a space.
char *url_unescape(Arena *arena, const char *text);
