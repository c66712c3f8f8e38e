// Makes objects: a small one in one call, and a large one in parts, several at once. Either way it
// appears whole or not at all.
#include "base/resources.h"
#include "fs/s3_client.h"

#include <inttypes.h>

enum {
    PARTS_IN_FLIGHT = 3,
    PART_BYTES = 8 << 20,
    PARTS_OF_ONE_SIZE = 500, // then they grow, since an object has at most 10,000
    COPIED_PART_BYTES = 1 << 30,
};

typedef struct Part {
    RemoteCall *call;
    Buffer *bytes;
} Part;

typedef struct Upload {
    S3 *s3;
    const char *location;
    const char *query; // that names it, while it is open
    Part parts[PARTS_IN_FLIGHT];
    size_t sent_count;
    size_t done_count;
    Buffer *manifest;
} Upload;

// S3 charges for the parts of an upload that is left open.
static void abort_upload(void *resource) {
    const Upload *upload = resource;
    if (!upload->query)
        return;
    for (size_t i = 0; i < PARTS_IN_FLIGHT; i++)
        http_abandon(upload->s3->remote.http, upload->parts[i].call->http);
    Arena *arena = arena_create();
    Error ignored;
    S3 *s3 = s3_open(context_without_cancellation(upload->s3->remote.context, arena),
                     upload->location, arena, &ignored);
    if (s3)
        (void)!remote_perform(&s3->remote,
                              remote_call(&s3->remote, "DELETE", upload->location, upload->query),
                              &ignored);
    arena_destroy(arena);
}

static Upload *create_upload(S3 *s3, const char *location) {
    Arena *arena = s3->remote.arena;
    Upload *upload = ARENA_MAKE(arena, Upload, s3, arena_copy_text(arena, bytes_of(location)),
                                .manifest = buffer_create(arena));
    for (size_t i = 0; i < PARTS_IN_FLIGHT; i++)
        upload->parts[i] =
            (Part){remote_call(&s3->remote, "PUT", upload->location, NULL), buffer_create(arena)};
    arena_on_release(arena, abort_upload, upload);
    return upload;
}

static bool open_upload(Upload *upload, Error *error) {
    S3 *s3 = upload->s3;
    RemoteCall *call = remote_call(&s3->remote, "POST", upload->location, "uploads=");
    s3_add_encryption(s3, call);
    const XmlElement *reply = s3_ask(s3, call, error);
    const char *id = xml_child_text(reply, "UploadId");
    if (!id)
        return reply && error_set(error, "S3 gave the upload no name");
    upload->query = arena_format(s3->remote.arena, "uploadId=%s",
                                 url_escape(s3->remote.arena, bytes_of(id), false));
    buffer_append_text(upload->manifest, "<CompleteMultipartUpload>");
    return true;
}

static bool await_part(Upload *upload, Error *error) {
    Part *part = &upload->parts[upload->done_count++ % PARTS_IN_FLIGHT];
    RemoteCall *call = part->call;
    if (!remote_finish(&upload->s3->remote, call, error) || call->is_absent)
        return false;
    // A part that was copied has its tag in the body.
    const char *tag =
        call->headers.count
            ? xml_child_text(xml_parse(buffer_bytes(&call->http->body), call->attempt, error),
                             "ETag")
            : arena_copy_text(call->attempt, http_header(call->http, "etag"));
    if (!tag || !*tag)
        return error_set(error, "S3 gave a part no tag");
    buffer_format(upload->manifest, "<Part><PartNumber>%zu</PartNumber>", upload->done_count);
    xml_append_element(upload->manifest, "ETag", tag);
    buffer_append_text(upload->manifest, "</Part>");
    part->bytes->length = 0;
    return true;
}

static Part *next_part(Upload *upload) {
    return &upload->parts[upload->sent_count % PARTS_IN_FLIGHT];
}

// Leaves the part after it free.
static bool send_part(Upload *upload, Error *error) {
    Remote *remote = &upload->s3->remote;
    Part *part = next_part(upload);
    if (!upload->query && !open_upload(upload, error))
        return false;
    part->call->query =
        arena_format(remote->arena, "partNumber=%zu&%s", ++upload->sent_count, upload->query);
    part->call->body = buffer_bytes(part->bytes);
    return remote_start(remote, part->call, error) &&
           (upload->sent_count - upload->done_count < PARTS_IN_FLIGHT || await_part(upload, error));
}

// If the reply to an attempt that worked was lost, the next finds the upload gone and the object
// there.
static bool complete(Upload *upload, Error *error) {
    Remote *remote = &upload->s3->remote;
    while (upload->done_count < upload->sent_count)
        if (!await_part(upload, error))
            return false;
    buffer_append_text(upload->manifest, "</CompleteMultipartUpload>");
    RemoteCall *call = remote_call(remote, "POST", upload->location, upload->query);
    call->body = buffer_bytes(upload->manifest);
    if (!remote_perform(remote, call, error))
        return false;
    if (call->is_absent && call->may_have_acted) {
        call = remote_call(remote, "HEAD", upload->location, NULL);
        if (!remote_perform(remote, call, error))
            return false;
    }
    upload->query = NULL;
    return !call->is_absent;
}

static bool put_whole(Upload *upload, Error *error) {
    Part *part = upload->parts;
    part->call->body = buffer_bytes(part->bytes);
    s3_add_encryption(upload->s3, part->call);
    return remote_perform(&upload->s3->remote, part->call, error) && !part->call->is_absent;
}

void *s3_create(const Context *context, const char *location, Arena *arena, Error *error) {
    S3 *s3 = s3_open(context, location, arena, error);
    return s3 ? create_upload(s3, location) : NULL;
}

bool s3_write(void *created, Bytes bytes, Error *error) {
    Upload *upload = created;
    while (bytes.length) {
        Buffer *filling = next_part(upload)->bytes;
        size_t room = PART_BYTES * (1 + upload->sent_count / PARTS_OF_ONE_SIZE) - filling->length;
        Bytes taken = {bytes.data, min_size(bytes.length, room)};
        buffer_append(filling, taken);
        bytes = bytes_after(bytes, taken.length);
        if (bytes.length && !send_part(upload, error))
            return error_prefix(error, "cannot write %s", upload->location);
    }
    http_advance(upload->s3->remote.http);
    return true;
}

bool s3_finish(void *created, Error *error) {
    Upload *upload = created;
    bool is_written = upload->sent_count ? send_part(upload, error) && complete(upload, error)
                                         : put_whole(upload, error);
    return is_written || error_prefix(error, "cannot write %s", upload->location);
}

bool s3_copy(S3 *s3, const FileEntry *from, const char *to, Error *error) {
    Arena *arena = s3->remote.arena;
    Upload *upload = create_upload(s3, to);
    const char *source = arena_format(arena, "x-amz-copy-source:/%s/%s", s3->bucket,
                                      url_escape(arena, bytes_of(s3_key(from->location)), true));
    LIST_PUSH(arena, upload->parts[0].call->headers, source);
    if (from->size <= COPIED_PART_BYTES)
        return put_whole(upload, error);
    for (uint64_t start = 0; start < from->size; start += COPIED_PART_BYTES) {
        TextList *headers = &next_part(upload)->call->headers;
        headers->count = 0;
        LIST_PUSH(arena, *headers, source);
        LIST_PUSH(arena, *headers,
                  arena_format(arena, "x-amz-copy-source-range:bytes=%" PRIu64 "-%zu", start,
                               min_size(start + COPIED_PART_BYTES, from->size) - 1));
        if (!send_part(upload, error))
            return false;
    }
    return complete(upload, error);
}
