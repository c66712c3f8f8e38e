#include "clients/http/http.h"

#include "base/library.h"
#include "base/resources.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <pthread.h>

// The header makes macros of these.
#undef curl_easy_setopt
#undef curl_easy_getinfo
#undef curl_multi_setopt

#define CURL_FUNCTIONS(X)       \
    X(curl_global_init)         \
    X(curl_easy_init)           \
    X(curl_easy_reset)          \
    X(curl_easy_setopt)         \
    X(curl_easy_getinfo)        \
    X(curl_easy_strerror)       \
    X(curl_easy_pause)          \
    X(curl_easy_cleanup)        \
    X(curl_multi_init)          \
    X(curl_multi_setopt)        \
    X(curl_multi_add_handle)    \
    X(curl_multi_remove_handle) \
    X(curl_multi_perform)       \
    X(curl_multi_poll)          \
    X(curl_multi_info_read)     \
    X(curl_multi_cleanup)       \
    X(curl_slist_append)        \
    X(curl_slist_free_all)

static struct {
    CURL_FUNCTIONS(LIBRARY_POINTER)
} curl;

static LIBRARY library = {
    .file = "libcurl.so.4",
    .purpose = "speaks HTTP",
    .hint = "install libcurl4.",
    .names = (const char *[]){CURL_FUNCTIONS(LIBRARY_NAME) NULL},
    .pointers = &curl,
};

enum {
    CONNECT_MS = 5000,
    LOCAL_MS = 2000,
    SILENT_SECONDS = 120,
    KEPT_CONNECTIONS = 128,
    RECEIVE_BYTES = 128 << 10,
    SEND_BYTES = 512 << 10,
    LONGEST_REPLY_BYTES = 256 << 20,
};

// A handle of libcurl's, and the call that has it now, if any.
typedef struct Transfer {
    CURL *handle;
    HttpCall *call;
    struct curl_slist *headers;
    bool was_redirected;
    Address address;
    char message[CURL_ERROR_SIZE];
} Transfer;

typedef struct Pool {
    pthread_mutex_t lock; // guards the rest
    Arena *arena;
    LIST(HttpClient *) idle;
} Pool;

struct HttpClient {
    Pool *pool;
    Arena *arena;
    const Context *context; // the borrower's
    CURLM *multi;
    LIST(Transfer *) transfers;
};

static void stop(HttpClient *client, Transfer *transfer) {
    curl.curl_multi_remove_handle(client->multi, transfer->handle);
    curl.curl_slist_free_all(transfer->headers);
    transfer->headers = NULL;
    transfer->call = NULL;
}

static void destroy_client(void *resource) {
    HttpClient *client = resource;
    FOR_EACH (transfer, client->transfers)
        curl.curl_easy_cleanup((*transfer)->handle);
    curl.curl_multi_cleanup(client->multi);
}

static HttpClient *create_client(Pool *pool) {
    Arena *arena = arena_create_child(pool->arena);
    HttpClient *client =
        ARENA_MAKE(arena, HttpClient, pool, arena, .multi = curl.curl_multi_init());
    curl.curl_multi_setopt(client->multi, CURLMOPT_MAXCONNECTS, (long)KEPT_CONNECTIONS);
    arena_on_release(arena, destroy_client, client);
    return client;
}

static void give_back(void *resource) {
    HttpClient *client = resource;
    FOR_EACH (transfer, client->transfers)
        if ((*transfer)->call)
            stop(client, *transfer);
    pthread_mutex_lock(&client->pool->lock);
    LIST_PUSH(client->pool->arena, client->pool->idle, client);
    pthread_mutex_unlock(&client->pool->lock);
}

static void *create_pool(Arena *arena) {
    curl.curl_global_init(CURL_GLOBAL_DEFAULT);
    return ARENA_MAKE(arena, Pool, .lock = PTHREAD_MUTEX_INITIALIZER, .arena = arena);
}

HttpClient *http_client_borrow(const Context *context, Arena *arena, Error *error) {
    if (!library_load(&library, error))
        return NULL;
    Pool *pool = context_resource(context, "http", create_pool);
    pthread_mutex_lock(&pool->lock);
    HttpClient *client =
        pool->idle.count ? pool->idle.items[--pool->idle.count] : create_client(pool);
    pthread_mutex_unlock(&pool->lock);
    client->context = context;
    arena_on_release(arena, give_back, client);
    return client;
}

static void free_call(void *resource) {
    HttpCall *call = resource;
    buffer_free(&call->body);
    buffer_free(&call->headers);
}

HttpCall *http_call_create(Arena *arena) {
    HttpCall *call = ARENA_NEW(arena, HttpCall);
    arena_on_release(arena, free_call, call);
    return call;
}

static size_t receive(char *bytes, UNUSED size_t one, size_t length, void *destination) {
    Buffer *buffer = destination;
    if (buffer->length + length > LONGEST_REPLY_BYTES)
        return 0;
    buffer_append(buffer, (Bytes){bytes, length});
    return length;
}

static size_t supply(char *room, UNUSED size_t one, size_t length, void *source) {
    HttpCall *call = source;
    length = min_size(length, call->unsent.length);
    if (!length)
        return call->has_whole_body ? 0 : CURL_READFUNC_PAUSE;
    memcpy(room, call->unsent.data, length);
    call->unsent = bytes_after(call->unsent, length);
    return length;
}

static bool find_address(const char *url, Address *address, Error *error) {
    bool is_secure = bytes_start_with(bytes_of(url), bytes_of("https://"));
    Bytes authority = url_authority(url);
    if (memchr(authority.data, '@', authority.length))
        return error_set(error, "an address cannot hold a user's name or a password");
    if (!is_secure && !bytes_start_with(bytes_of(url), bytes_of("http://")))
        return error_set(error, "\"%s\" does not start with http:// or https://", url);
    return address_parse(authority, is_secure ? 443 : 80, address, error);
}

#define SET(option, value) curl.curl_easy_setopt(transfer->handle, CURLOPT_##option, value)

static void set_connection_options(Transfer *transfer, const HttpRequest *request) {
    SET(NOSIGNAL, 1L);
    SET(TCP_KEEPALIVE, 1L);
    SET(BUFFERSIZE, (long)RECEIVE_BYTES);
    SET(HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    SET(CONNECTTIMEOUT_MS, (long)CONNECT_MS);
    SET(LOW_SPEED_LIMIT, 1L);
    SET(LOW_SPEED_TIME, (long)SILENT_SECONDS);
    if (request->is_local)
        SET(TIMEOUT_MS, (long)LOCAL_MS);
    if (request->is_local || address_is_loopback(&transfer->address))
        SET(PROXY, "");
    if (request->authorities_file)
        SET(CAINFO, request->authorities_file);
    if (request->negotiates && !transfer->was_redirected) {
        // CURLAUTH_ONLY waits for the challenge, so a server that makes none costs no ticket.
        SET(HTTPAUTH, CURLAUTH_NEGOTIATE | CURLAUTH_ONLY);
        SET(USERPWD, ":");
        // A comment turns cookies on. CURLOPT_COOKIEFILE would leak at each reset of the handle.
        SET(COOKIELIST, "#");
    }
}

static void set_request_options(Transfer *transfer, const HttpRequest *request, const char *url) {
    SET(URL, url);
    SET(PATH_AS_IS, 1L);
    SET(USERAGENT, "osmia/" OSMIA_VERSION);
    SET(CUSTOMREQUEST, request->method);
    SET(NOBODY, (long)text_equal(request->method, "HEAD"));
    if (request->streams_body) {
        SET(UPLOAD, 1L);
        SET(UPLOAD_BUFFERSIZE, (long)SEND_BYTES);
        SET(READFUNCTION, supply);
    } else if (request->method[0] == 'P') {
        SET(POSTFIELDSIZE_LARGE, (curl_off_t)request->body.length);
        SET(POSTFIELDS, request->body.length ? request->body.data : "");
    }
    transfer->headers = curl.curl_slist_append(NULL, "expect:");
    FOR_EACH (header, request->headers)
        curl.curl_slist_append(transfer->headers, *header);
    SET(HTTPHEADER, transfer->headers);
}

static bool launch(HttpClient *client, Transfer *transfer, HttpCall *call, const char *url,
                   Error *error) {
    if (!find_address(url, &transfer->address, error) ||
        !address_is_allowed(client->context, &transfer->address, error))
        return false;
    FOR_EACH (header, call->request.headers)
        if (strpbrk(*header, "\r\n"))
            return error_set(error, "the header %.*s cannot hold a line break",
                             (int)strcspn(*header, ":"), *header);
    curl.curl_easy_reset(transfer->handle);
    set_connection_options(transfer, &call->request);
    set_request_options(transfer, &call->request, url);
    SET(PRIVATE, transfer);
    SET(READDATA, call);
    SET(ERRORBUFFER, transfer->message);
    SET(WRITEFUNCTION, receive);
    SET(WRITEDATA, &call->body);
    SET(HEADERFUNCTION, receive);
    SET(HEADERDATA, &call->headers);
    call->body.length = call->headers.length = 0;
    call->status = 0;
    call->is_running = true;
    call->is_hopeless = call->was_sent = call->has_whole_body = false;
    transfer->call = call;
    curl.curl_multi_add_handle(client->multi, transfer->handle);
    return true;
}

static Transfer *transfer_of(HttpClient *client, const HttpCall *call) {
    FOR_EACH (transfer, client->transfers)
        if ((*transfer)->call == call)
            return *transfer;
    return NULL;
}

bool http_start(HttpClient *client, HttpCall *call, Error *error) {
    Transfer *transfer = transfer_of(client, NULL);
    if (!transfer) {
        transfer = ARENA_MAKE(client->arena, Transfer, .handle = curl.curl_easy_init());
        LIST_PUSH(client->arena, client->transfers, transfer);
    }
    transfer->was_redirected = false;
    return launch(client, transfer, call, call->request.url, error);
}

void http_abandon(HttpClient *client, HttpCall *call) {
    if (call->is_running)
        stop(client, transfer_of(client, call));
    call->is_running = false;
}

static bool is_hopeless(CURLcode outcome) {
    return outcome == CURLE_PEER_FAILED_VERIFICATION || outcome == CURLE_SSL_CACERT_BADFILE ||
           outcome == CURLE_URL_MALFORMAT || outcome == CURLE_WRITE_ERROR ||
           outcome == CURLE_UNSUPPORTED_PROTOCOL || outcome == CURLE_AUTH_ERROR;
}

static void record_outcome(const Transfer *transfer, HttpCall *call, CURLcode outcome) {
    long status = 0;
    long sent_bytes = 0;
    curl.curl_easy_getinfo(transfer->handle, CURLINFO_RESPONSE_CODE, &status);
    curl.curl_easy_getinfo(transfer->handle, CURLINFO_REQUEST_SIZE, &sent_bytes);
    call->is_running = false;
    call->status = outcome == CURLE_OK ? (int)status : 0;
    call->was_sent = sent_bytes > 0;
    call->is_hopeless = is_hopeless(outcome);
    if (outcome != CURLE_OK)
        error_format(&call->failure, "no answer from %s:%d: %s", ADDRESS_FORMAT(transfer->address),
                     *transfer->message ? transfer->message : curl.curl_easy_strerror(outcome));
}

static void redirect(HttpClient *client, Transfer *transfer, HttpCall *call) {
    Arena *arena = arena_create();
    const char *url = arena_copy_text(arena, http_header(call, "location"));
    transfer->was_redirected = true;
    call->status = 0;
    call->is_hopeless = !launch(client, transfer, call, url, &call->failure);
    arena_destroy(arena);
}

static HttpCall *take_finished(HttpClient *client) {
    const CURLMsg *message;
    while ((message = curl.curl_multi_info_read(client->multi, &(int){0}))) {
        Transfer *transfer = NULL;
        curl.curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
        HttpCall *call = transfer->call;
        record_outcome(transfer, call, message->data.result);
        stop(client, transfer);
        if (call->status == 307 && call->request.follows_redirect && !transfer->was_redirected)
            redirect(client, transfer, call);
        if (!call->is_running)
            return call;
    }
    return NULL;
}

void http_advance(HttpClient *client) {
    curl.curl_multi_perform(client->multi, &(int){0});
}

bool http_wait(HttpClient *client, Deadline deadline, HttpCall **finished, Error *error) {
    *finished = NULL;
    if (!context_continues(client->context, error))
        return false;
    *finished = take_finished(client);
    if (*finished)
        return true;
    curl.curl_multi_poll(client->multi, NULL, 0, deadline_slice_ms(deadline), NULL);
    http_advance(client);
    *finished = take_finished(client);
    return true;
}

bool http_finish(HttpClient *client, HttpCall *call, Error *error) {
    while (call->is_running) {
        HttpCall *finished;
        if (!http_wait(client, deadline_after(client->context, CONNECT_MS), &finished, error)) {
            http_abandon(client, call);
            return false;
        }
    }
    return true;
}

static void resume(HttpClient *client, HttpCall *call) {
    if (call->is_running)
        curl.curl_easy_pause(transfer_of(client, call)->handle, CURLPAUSE_CONT);
}

bool http_send_more(HttpClient *client, HttpCall *call, Bytes bytes, Error *error) {
    call->unsent = bytes;
    resume(client, call);
    while (call->is_running && call->unsent.length) {
        if (!http_wait(client, deadline_after(client->context, CONNECT_MS), &(HttpCall *){NULL},
                       error)) {
            http_abandon(client, call);
            return false;
        }
    }
    return true;
}

void http_end_body(HttpClient *client, HttpCall *call) {
    call->has_whole_body = true;
    resume(client, call);
}

bool http_perform(HttpClient *client, HttpCall *call, Error *error) {
    return http_start(client, call, error) && http_finish(client, call, error);
}

// A challenge comes before the reply, so the last header of the name counts.
Bytes http_header(const HttpCall *call, const char *name) {
    Bytes found = bytes_of("");
    Bytes lines = buffer_bytes(&call->headers);
    Bytes line;
    while (bytes_next_part(&lines, '\n', &line)) {
        const char *colon = memchr(line.data, ':', line.length);
        if (colon && bytes_equal_ignoring_case(bytes_between(line.data, colon), name))
            found = bytes_trim(bytes_between(colon + 1, line.data + line.length));
    }
    return found;
}

bool http_failure_may_pass(const HttpCall *call) {
    if (!call->status)
        return !call->is_hopeless;
    return call->status == 408 || call->status == 429 ||
           (call->status >= 500 && call->status != 501);
}
