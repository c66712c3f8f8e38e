#include "clients/hbase/loader.h"

#include "base/protobuf.h"
#include "clients/hbase/messages.h"
#include "clients/hbase/query.h"
#include "clients/hbase/regions.h"

// Any of the table's regions will do. Its name goes after the rest of the message.
static bool call_first_region(HBaseClient *client, const char *method, Buffer *message,
                              Arena *arena, Bytes *answer, Error *error) {
    Failure failure = {.error = error};
    Retry retry = hbase_retry_start(client);
    size_t length = message->length;
    for (;;) {
        Region *region = hbase_try_locate(client, bytes_of(""), &failure);
        message->length = length;
        if (region)
            query_put_region_as(message, STAGING_REQUEST_REGION, region->name);
        Request request = {.method = method, .message = buffer_bytes(message)};
        Reply reply;
        if (region &&
            hbase_call(client, region->server, request, buffer_create(arena), &reply, &failure)) {
            *answer = reply.message;
            return true;
        }
        if (!hbase_recover(client, &retry, region, &failure))
            return false;
    }
}

const char *hbase_prepare_load(HBaseClient *client, Arena *arena, Error *error) {
    Buffer *message = buffer_create(arena);
    query_put_table(message, PREPARE_REQUEST_TABLE, client->table);
    Bytes answer;
    return call_first_region(client, "PrepareBulkLoad", message, arena, &answer, error)
               ? arena_copy_text(arena, protobuf_bytes(answer, PREPARE_RESPONSE_FOLDER))
               : NULL;
}

bool hbase_clean_up_load(HBaseClient *client, const char *folder, Error *error) {
    Arena *arena = arena_create();
    Buffer *message = buffer_create(arena);
    protobuf_put_text(message, CLEANUP_REQUEST_FOLDER, folder);
    bool is_done = call_first_region(client, "CleanupBulkLoad", message, arena, &(Bytes){0}, error);
    arena_destroy(arena);
    return is_done;
}

bool hbase_try_load(HBaseClient *client, const Region *region, const char *folder,
                    FamilyFileList files, Failure *failure) {
    Arena *arena = arena_create();
    Buffer *message = buffer_create(arena);
    query_put_region(message, region->name);
    FOR_EACH (file, files) {
        size_t pair = protobuf_open(message, LOAD_REQUEST_FILE);
        protobuf_put_text(message, PAIR_NAME, file->family);
        protobuf_put_text(message, PAIR_VALUE, file->location);
        protobuf_close(message, pair);
    }
    protobuf_put_number(message, LOAD_REQUEST_ASSIGNS_SEQUENCE, true);
    protobuf_put_text(message, LOAD_REQUEST_FOLDER, folder);
    Request request = {.method = "BulkLoadHFile", .message = buffer_bytes(message)};
    Reply reply;
    bool is_answered =
        hbase_call(client, region->server, request, buffer_create(arena), &reply, failure);
    bool is_loaded = is_answered && protobuf_number(reply.message, LOAD_RESPONSE_IS_LOADED, false);
    arena_destroy(arena);
    if (!is_answered || is_loaded)
        return is_loaded;
    error_format(failure->error, "%s:%d refused the files",
                 ADDRESS_FORMAT(region->server->address));
    error_format_hint(failure->error, "that region server's log says why.");
    return failure_set(failure, REMEDY_UNKNOWN);
}
