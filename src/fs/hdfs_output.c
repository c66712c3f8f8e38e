// Writes a file in one call to a data node, which the name node chooses. A large file is sent while
// it is being made, since appending is slow, and impossible under erasure coding.
#include "fs/hdfs_client.h"

enum {
    HELD_BYTES = 4 << 20
};

typedef struct HdfsOutput {
    Hdfs *hdfs;
    const char *location;
    Buffer *held;
    RemoteCall *stream; // once the file has outgrown what is held
} HdfsOutput;

void *hdfs_create(const Context *context, const char *location, Arena *arena, Error *error) {
    Hdfs *hdfs = hdfs_open(context, location, arena, error);
    return hdfs ? ARENA_MAKE(arena, HdfsOutput, hdfs, arena_copy_text(arena, bytes_of(location)),
                             .held = buffer_create(arena))
                : NULL;
}

// Without a body, the call streams one.
static RemoteCall *start_call(HdfsOutput *output, Bytes body, Error *error) {
    Remote *remote = &output->hdfs->remote;
    RemoteCall *call = remote_call(remote, "PUT", output->location, "op=CREATE&overwrite=false");
    if (!remote_perform(remote, call, error) || call->is_absent)
        return NULL;
    call->url = arena_copy_text(remote->arena, http_header(call->http, "location"));
    call->body = body;
    return remote_start(remote, call, error) ? call : NULL;
}

static bool await_reply(HdfsOutput *output, RemoteCall *call, Error *error) {
    return remote_finish(&output->hdfs->remote, call, error) && !call->is_absent &&
           (call->http->status == 201 ||
            error_set(error, "the data node answered with status %d", call->http->status));
}

// A reply before the end is a refusal.
static bool send_bytes(HdfsOutput *output, Bytes bytes, Error *error) {
    RemoteCall *stream = output->stream;
    if (!http_send_more(output->hdfs->remote.http, stream->http, bytes, error))
        return false;
    return stream->http->is_running || (await_reply(output, stream, error) &&
                                        error_set(error, "the data node closed the file early"));
}

bool hdfs_write(void *created, Bytes bytes, Error *error) {
    HdfsOutput *output = created;
    if (!output->stream && output->held->length + bytes.length <= HELD_BYTES) {
        buffer_append(output->held, bytes);
        return true;
    }
    if (!output->stream) {
        output->stream = start_call(output, (Bytes){0}, error);
        if (!output->stream || !send_bytes(output, buffer_bytes(output->held), error))
            return error_prefix(error, "cannot write %s", output->location);
    }
    return send_bytes(output, bytes, error) ||
           error_prefix(error, "cannot write %s", output->location);
}

bool hdfs_finish(void *created, Error *error) {
    HdfsOutput *output = created;
    RemoteCall *call =
        output->stream ? output->stream : start_call(output, buffer_bytes(output->held), error);
    if (output->stream)
        http_end_body(output->hdfs->remote.http, call->http);
    return (call && await_reply(output, call, error)) ||
           error_prefix(error, "cannot write %s", output->location);
}
