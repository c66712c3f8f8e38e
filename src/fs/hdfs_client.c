#include "fs/hdfs_client.h"

#include "base/resources.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    HTTP_PORT = 9870,
    HTTPS_PORT = 9871,
    RPC_PORT = 8020,
};

// What a connection has learned of a cluster.
typedef struct HdfsCluster {
    atomic_size_t active; // of the name nodes
    atomic_bool uses_kerberos;
} HdfsCluster;

static void *create_cluster(Arena *arena) {
    return ARENA_NEW(arena, HdfsCluster);
}

static const char *setting(const Hdfs *hdfs, const char *key, const char *fallback) {
    return hadoop_setting(hdfs->remote.context, hdfs->remote.site, key, fallback);
}

typedef struct Finder {
    Hdfs *hdfs;
    const char *protocol; // "http" or "https"
    Error *error;
} Finder;

// A name node that listens on every address is reached by the name of its RPC address.
static bool add_name_node(Finder *finder, const char *web_address, const char *known_host) {
    Arena *arena = finder->hdfs->remote.arena;
    Address address;
    Address known;
    if (!address_parse(bytes_of(web_address),
                       text_equal(finder->protocol, "http") ? HTTP_PORT : HTTPS_PORT, &address,
                       finder->error) ||
        (known_host && !address_parse(bytes_of(known_host), RPC_PORT, &known, finder->error)))
        return false;
    const char *host = known_host ? known.host : address.host;
    LIST_PUSH(arena, finder->hdfs->name_nodes,
              arena_format(arena, strchr(host, ':') ? "%s://[%s]:%d" : "%s://%s:%d",
                           finder->protocol, host, address.port));
    return true;
}

// `suffix` is empty, ".service" or ".service.node".
static bool add_configured(Finder *finder, const char *suffix, const char *known_host) {
    Hdfs *hdfs = finder->hdfs;
    Arena *arena = hdfs->remote.arena;
    const char *web =
        setting(hdfs, arena_format(arena, "dfs.namenode.%s-address%s", finder->protocol, suffix),
                "0.0.0.0");
    if (!known_host && strstr(web, "0.0.0.0") == web)
        known_host = setting(hdfs, arena_format(arena, "dfs.namenode.rpc-address%s", suffix), NULL);
    return add_name_node(finder, web, known_host);
}

static bool add_name_service(Finder *finder, const char *service) {
    Hdfs *hdfs = finder->hdfs;
    Arena *arena = hdfs->remote.arena;
    const char *nodes = setting(hdfs, arena_format(arena, "dfs.ha.namenodes.%s", service), NULL);
    if (!nodes)
        return !setting(hdfs, arena_format(arena, "dfs.namenode.rpc-address.%s", service), NULL) ||
               add_configured(finder, arena_format(arena, ".%s", service), NULL);
    Bytes rest = bytes_of(nodes);
    Bytes node;
    while (bytes_next_part(&rest, ',', &node))
        if (bytes_trim(node).length &&
            !add_configured(
                finder, arena_format(arena, ".%s.%.*s", service, BYTES_FORMAT(bytes_trim(node))),
                NULL))
            return false;
    return true;
}

// The suffix of the setting that has this RPC address, or else the empty one.
static const char *suffix_of_address(const Hdfs *hdfs, const char *authority) {
    const char *prefix = "dfs.namenode.rpc-address";
    FOR_EACH (property, *hdfs->remote.site)
        if (strstr(property->key, prefix) == property->key &&
            text_equal(property->value.data, authority))
            return property->key + strlen(prefix);
    return "";
}

// hdfs: names the port of RPC, so the port of HTTP must come from the settings.
static bool find_name_nodes(Hdfs *hdfs, const char *location, Error *error) {
    Bytes scheme = location_scheme(location);
    const char *authority = arena_copy_text(hdfs->remote.arena, location_authority(location));
    bool is_web = !bytes_equal(scheme, bytes_of("hdfs"));
    bool is_secure = is_web ? *scheme.data == 's'
                            : strstr(setting(hdfs, "dfs.http.policy", ""), "HTTPS") != NULL;
    Finder finder = {hdfs, is_secure ? "https" : "http", error};
    if (!add_name_service(&finder, authority))
        return false;
    return hdfs->name_nodes.count ||
           (is_web ? add_name_node(&finder, authority, NULL)
                   : add_configured(&finder, suffix_of_address(hdfs, authority), authority));
}

// Under Kerberos the ticket says who calls, and a name that differs is refused.
static const char *caller(const Hdfs *hdfs, Arena *arena) {
    if (hdfs->token)
        return arena_format(arena, "&delegation=%s", hdfs->token);
    return hdfs_uses_kerberos(hdfs) ? "" : arena_format(arena, "&user.name=%s", hdfs->user);
}

static bool address(Remote *remote, RemoteCall *call, UNUSED Error *error) {
    Hdfs *hdfs = (Hdfs *)remote;
    HttpRequest *request = &call->http->request;
    const char *name_node = hdfs->name_nodes.items[hdfs->cluster->active % hdfs->name_nodes.count];

    request->url =
        call->url
            ? call->url
            : arena_format(call->attempt, "%s/webhdfs/v1%s?%s%s", name_node,
                           url_escape(call->attempt,
                                      bytes_of(hdfs->read_path ? hdfs->read_path
                                                               : location_path(call->location)),
                                      true),
                           call->query, caller(hdfs, call->attempt));
    request->negotiates = !hdfs->token;
    request->follows_redirect = text_equal(call->method, "GET");
    request->streams_body = call->url && !call->body.data;
    request->authorities_file = getenv("CURL_CA_BUNDLE");
    if (call->method[0] == 'P')
        LIST_PUSH(call->attempt, request->headers, "content-type:application/octet-stream");
    return true;
}

// Other calls may have moved on from this name node already.
static Verdict fail_over(Hdfs *hdfs, const RemoteCall *call) {
    size_t count = hdfs->name_nodes.count;
    size_t active = hdfs->cluster->active;
    if (call->url)
        return VERDICT_FAILED;
    if (bytes_equal(url_authority(call->http->request.url),
                    url_authority(hdfs->name_nodes.items[active % count])))
        atomic_compare_exchange_strong(&hdfs->cluster->active, &active, active + 1);
    return ++hdfs->tried_count < count ? VERDICT_AGAIN : VERDICT_LATER;
}

static Verdict judge_exception(Hdfs *hdfs, const RemoteCall *call, const JsonNode *exception,
                               Error *error) {
    const char *name =
        arena_copy_text(call->attempt, json_string(json_member(exception, "exception")));
    const char *message =
        arena_copy_text(call->attempt, json_string(json_member(exception, "message")));
    error_format(error, "HDFS answered %s: %.*s", name, (int)strcspn(message, "\n"), message);
    if (text_equal(name, "FileNotFoundException"))
        return VERDICT_ABSENT;
    if (text_equal(name, "StandbyException") || strstr(message, "StandbyException") ||
        strstr(name, "ObserverRetry"))
        return fail_over(hdfs, call);
    return text_equal(name, "RetriableException") || strstr(message, "in startup mode")
               ? VERDICT_LATER
               : VERDICT_FAILED;
}

static Verdict judge(Remote *remote, RemoteCall *call, Error *error) {
    Hdfs *hdfs = (Hdfs *)remote;
    const HttpCall *http = call->http;
    bool was_challenged =
        bytes_start_with(http_header(http, "www-authenticate"), bytes_of("Negotiate"));
    if (http->status / 100 == 2 || (http->status == 307 && !http->request.follows_redirect)) {
        hdfs->tried_count = 0;
        return VERDICT_DONE;
    }
    Verdict verdict = remote_judge_status(call, error);
    const JsonNode *exception = json_member(
        json_parse_strictly(hdfs->parser, buffer_bytes(&http->body)), "RemoteException");
    if (exception)
        verdict = judge_exception(hdfs, call, exception, error);
    if (was_challenged && !atomic_exchange(&hdfs->cluster->uses_kerberos, true))
        return VERDICT_AGAIN;
    if (http->status == 401 || (was_challenged && !http->status))
        error_format_hint(error, "get a Kerberos ticket with kinit.");
    else if (!http->status && !*remote->has_answered)
        error_format_hint(error,
                          "WebHDFS is used, so set HADOOP_CONF_DIR, or dfs.namenode.http-address.");
    return !exception && verdict == VERDICT_LATER ? fail_over(hdfs, call) : verdict;
}

static void ask_range(RemoteCall *call, uint64_t offset, size_t length, Arena *arena) {
    call->query = arena_format(arena, "op=OPEN&offset=%" PRIu64 "&length=%zu&buffersize=131072",
                               offset, length);
}

Hdfs *hdfs_open(const Context *context, const char *location, Arena *arena, Error *error) {

    const char *name = arena_format(arena, "hdfs %.*s", BYTES_FORMAT(location_authority(location)));
    Hdfs *hdfs = ARENA_MAKE(arena, Hdfs, {context, arena, address, judge, .ask_range = ask_range},
                            .user = url_escape(arena, bytes_of(context->moment.user), false),
                            .cluster = context_resource(context, name, create_cluster),
                            .parser = json_parser_create(arena));
    if (!remote_open(&hdfs->remote, location, error) || !find_name_nodes(hdfs, location, error))
        return NULL;
    if (bytes_equal_ignoring_case(bytes_of(setting(hdfs, "hadoop.security.authentication", "")),
                                  "kerberos"))
        hdfs->cluster->uses_kerberos = true;
    hdfs_delegate(hdfs, location);
    return hdfs;
}

bool hdfs_uses_kerberos(const Hdfs *hdfs) {
    return hdfs->cluster->uses_kerberos;
}

const JsonNode *hdfs_ask(Hdfs *hdfs, RemoteCall *call, Error *error) {
    if (!remote_perform(&hdfs->remote, call, error) || call->is_absent)
        return NULL;
    const JsonNode *reply = json_parse_strictly(
        hdfs->parser, call->http->body.length ? buffer_bytes(&call->http->body) : bytes_of("{}"));
    if (!reply)
        error_format(error, "%.*s does not answer as WebHDFS does",
                     BYTES_FORMAT(url_authority(call->http->request.url)));
    return reply;
}
