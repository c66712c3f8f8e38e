// Delegation tokens, with which tasks sign in to an HDFS that uses Kerberos.
#include "base/delegation.h"
#include "base/resources.h"
#include "fs/hdfs_client.h"

static const char *setting_name(const char *location, Arena *arena) {
    return arena_format(arena, GRANTED_PREFIX "hdfs_token.%.*s",
                        BYTES_FORMAT(location_authority(location)));
}

typedef struct Issued {
    const Context *context;
    const char *root;
    const char *token;
} Issued;

// If this fails, the token runs out by itself.
static void give_back(void *resource) {
    const Issued *issued = resource;
    Arena *arena = arena_create();
    Error ignored;
    Hdfs *hdfs = hdfs_open(context_without_cancellation(issued->context, arena), issued->root,
                           arena, &ignored);
    const char *query = arena_format(arena, "op=CANCELDELEGATIONTOKEN&token=%s", issued->token);
    if (hdfs)
        hdfs_ask(hdfs, remote_call(&hdfs->remote, "PUT", issued->root, query), &ignored);
    arena_destroy(arena);
}

static bool get_token(Hdfs *hdfs, const char *root, Grants *grants, Error *error) {
    const JsonNode *reply =
        hdfs_ask(hdfs, remote_call(&hdfs->remote, "GET", root, "op=GETDELEGATIONTOKEN"), error);
    if (!reply)
        return error_prefix(error, "cannot get a token from HDFS for Spark's tasks");
    const char *token = url_escape(
        grants->arena, json_string(json_member(json_member(reply, "Token"), "urlString")), false);
    properties_set(grants->arena, &grants->settings, setting_name(root, grants->arena),
                   bytes_of(token));
    if (grants->revoker)
        arena_on_release(grants->revoker, give_back,
                         ARENA_MAKE(grants->arena, Issued, hdfs->remote.context, root, token));
    return true;
}

static bool issue(const Context *context, const Properties *options, Grants *grants, Error *error) {
    Arena *arena = arena_create();
    const char *root = properties_get(options, "root", "");
    Hdfs *hdfs = hdfs_open(context, root, arena, error);
    bool is_issued = hdfs && (!hdfs_uses_kerberos(hdfs) || get_token(hdfs, root, grants, error));
    arena_destroy(arena);
    return is_issued;
}

void hdfs_delegate(Hdfs *hdfs, const char *location) {
    Arena *arena = hdfs->remote.arena;
    const char *name = setting_name(location, arena);
    hdfs->token = properties_get(hdfs->remote.context->settings, name, NULL);
    Properties options = {0};
    properties_set(
        arena, &options, "root",
        bytes_of(arena_format(arena, "%.*s://%.*s/", BYTES_FORMAT(location_scheme(location)),
                              BYTES_FORMAT(location_authority(location)))));
    delegation_offer(hdfs->remote.context, name, issue, &options);
}
