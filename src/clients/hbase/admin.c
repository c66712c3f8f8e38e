#include "clients/hbase/admin.h"

#include "base/protobuf.h"
#include "clients/hbase/messages.h"
#include "clients/hbase/query.h"
#include "clients/hbase/regions.h"

#include <sys/random.h>

enum {
    PROCEDURE_IS_RUNNING = 1,
    FIRST_POLL_MS = 10,
    LONGEST_POLL_MS = 50,
    SNAPSHOT_LIFE_DAYS = 7,                // in case nobody is left to delete it
    LONGEST_PROCEDURE_MS = 10 * 60 * 1000, // as in HBase's own client
};

// Gives the master that answered.
static const Region *call_master(HBaseClient *client, const char *method, const Buffer *message,
                                 Arena *arena, Bytes *answer, Failure *failure) {
    Request request = {
        .service = SERVICE_MASTER, .method = method, .message = buffer_bytes(message)};
    Buffer *frame = buffer_create(arena);
    Retry retry = hbase_retry_start(client);
    Region *master;
    Reply reply;
    while (!(master = hbase_try_locate_master(client, failure)) ||
           !hbase_call(client, master->server, request, frame, &reply, failure)) {
        if (!hbase_recover(client, &retry, master, failure))
            return NULL;
    }
    *answer = reply.message;
    return master;
}

// With it, the master knows a request that is sent again.
static void put_nonce(Buffer *message, int group_field, int field) {
    uint64_t nonce[2] = {0};
    (void)!getrandom(nonce, sizeof nonce, 0);
    protobuf_put_number(message, group_field, nonce[0]);
    protobuf_put_number(message, field, nonce[1]);
}

static void put_attributes(Buffer *message, int field, const Properties *attributes) {
    FOR_EACH (attribute, *attributes) {
        size_t pair = protobuf_open(message, field);
        protobuf_put_text(message, PAIR_NAME, attribute->key);
        protobuf_put_bytes(message, PAIR_VALUE, attribute->value);
        protobuf_close(message, pair);
    }
}

static Properties read_attributes(Bytes message, int field, Arena *arena) {
    Properties attributes = {0};
    WireReader reader = {.bytes = message};
    for (ProtobufField pair; protobuf_next_of(&reader, field, &pair);)
        properties_set(arena, &attributes,
                       arena_copy_text(arena, protobuf_bytes(pair.bytes, PAIR_NAME)),
                       protobuf_bytes(pair.bytes, PAIR_VALUE));
    return attributes;
}

const FamilySchema *schema_family(const TableSchema *schema, const char *name) {
    FOR_EACH (family, schema->families) {
        if (text_equal(family->name, name))
            return family;
    }
    return NULL;
}

TableSchema schema_read(Bytes message, Arena *arena) {
    TableSchema schema = {.attributes = read_attributes(message, SCHEMA_ATTRIBUTE, arena)};
    WireReader reader = {.bytes = message};
    for (ProtobufField family; protobuf_next_of(&reader, SCHEMA_FAMILY, &family);)
        LIST_PUSH(arena, schema.families,
                  {arena_copy_text(arena, protobuf_bytes(family.bytes, FAMILY_NAME)),
                   read_attributes(family.bytes, FAMILY_ATTRIBUTE, arena)});
    return schema;
}

bool hbase_describe_table(HBaseClient *client, Arena *arena, TableSchema *schema, Error *error) {
    Buffer *message = buffer_create(arena);
    query_put_table(message, DESCRIBE_REQUEST_NAME, client->table);
    Bytes answer;
    if (!call_master(client, "GetTableDescriptors", message, arena, &answer,
                     &(Failure){.error = error}))
        return false;
    *schema = schema_read(protobuf_bytes(answer, DESCRIBE_RESPONSE_SCHEMA), arena);
    return true;
}

static bool await_procedure(HBaseClient *client, const char *method, uint64_t id, Arena *arena,
                            Failure *failure) {
    Buffer *message = buffer_create(arena);
    protobuf_put_number(message, PROCEDURE_ID, id);
    Bytes answer;
    Retry polling = retry_start(client->context, FIRST_POLL_MS, LONGEST_POLL_MS);
    const Region *master;
    do {
        error_format(failure->error, "HBase's master is still at work on %s", method);
        if (!retry_wait(&polling, LONGEST_PROCEDURE_MS, failure->error))
            return failure_set(failure, REMEDY_NONE);
        master = call_master(client, "getProcedureResult", message, arena, &answer, failure);
        if (!master)
            return false;
    } while (protobuf_number(answer, PROCEDURE_RESULT_STATE, 0) == PROCEDURE_IS_RUNNING);
    hbase_forget_regions(client);
    Bytes exception =
        protobuf_bytes(protobuf_bytes(answer, PROCEDURE_RESULT_FAILURE), FAILURE_EXCEPTION);
    return !exception.data ||
           failure_of_exception(failure, &master->server->address,
                                protobuf_bytes(exception, EXCEPTION_CLASS),
                                protobuf_bytes(exception, EXCEPTION_TRACE), true);
}

static bool run_procedure(HBaseClient *client, const char *method, const Buffer *message,
                          Arena *arena, Failure *failure) {
    Bytes answer;
    return call_master(client, method, message, arena, &answer, failure) &&
           await_procedure(client, method, protobuf_number(answer, PROCEDURE_ID, 0), arena,
                           failure);
}

bool hbase_create_table(HBaseClient *client, const TableSchema *schema, BytesList split_keys,
                        Arena *arena, Error *error) {
    Buffer *message = buffer_create(arena);
    size_t table = protobuf_open(message, CREATE_REQUEST_SCHEMA);
    query_put_table(message, SCHEMA_NAME, client->table);
    put_attributes(message, SCHEMA_ATTRIBUTE, &schema->attributes);
    FOR_EACH (family, schema->families) {
        size_t opened = protobuf_open(message, SCHEMA_FAMILY);
        protobuf_put_text(message, FAMILY_NAME, family->name);
        put_attributes(message, FAMILY_ATTRIBUTE, &family->attributes);
        protobuf_close(message, opened);
    }
    protobuf_close(message, table);
    FOR_EACH (key, split_keys)
        protobuf_put_bytes(message, CREATE_REQUEST_SPLIT_KEY, *key);
    put_nonce(message, CREATE_REQUEST_NONCE_GROUP, CREATE_REQUEST_NONCE);
    return run_procedure(client, "CreateTable", message, arena, &(Failure){.error = error});
}

// `harmless` is the exception which says that the work had already been done.
static bool change_table(HBaseClient *client, const char *method, const char *harmless,
                         Arena *arena, Error *error) {
    Buffer *message = buffer_create(arena);
    query_put_table(message, TABLE_REQUEST_NAME, client->table);
    put_nonce(message, TABLE_REQUEST_NONCE_GROUP, TABLE_REQUEST_NONCE);
    Failure failure = {.error = error};
    return run_procedure(client, method, message, arena, &failure) ||
           text_equal(failure.exception, harmless);
}

bool hbase_delete_table(HBaseClient *client, Arena *arena, Error *error) {
    return change_table(client, "DisableTable", "TableNotEnabledException", arena, error) &&
           change_table(client, "DeleteTable", "TableNotFoundException", arena, error);
}

static Buffer *snapshot_request(const HBaseClient *client, const char *name, Arena *arena) {
    Buffer *message = buffer_create(arena);
    size_t snapshot = protobuf_open(message, SNAPSHOT_REQUEST_SNAPSHOT);
    protobuf_put_text(message, SNAPSHOT_NAME, name);
    protobuf_put_text(message, SNAPSHOT_TABLE, client->table);
    protobuf_put_number(message, SNAPSHOT_LIFE_SECONDS,
                        (uint64_t)SNAPSHOT_LIFE_DAYS * 24 * 60 * 60);
    protobuf_close(message, snapshot);
    return message;
}

bool hbase_take_snapshot(HBaseClient *client, const char *name, Arena *arena, Error *error) {
    Failure failure = {.error = error};
    Buffer *message = snapshot_request(client, name, arena);
    put_nonce(message, SNAPSHOT_REQUEST_NONCE_GROUP, SNAPSHOT_REQUEST_NONCE);
    Bytes answer;
    if (!call_master(client, "Snapshot", message, arena, &answer, &failure))
        return false;
    // Before HBase 2.6, a snapshot is not a procedure.
    uint64_t id = protobuf_number(answer, SNAPSHOT_RESPONSE_PROCEDURE, 0);
    if (id)
        return await_procedure(client, "a snapshot", id, arena, &failure);
    message = snapshot_request(client, name, arena);
    Retry polling = retry_start(client->context, FIRST_POLL_MS, LONGEST_POLL_MS);
    do {
        error_format(error, "HBase's master is still taking a snapshot");
        if (!retry_wait(&polling, LONGEST_PROCEDURE_MS, error) ||
            !call_master(client, "IsSnapshotDone", message, arena, &answer, &failure))
            return false;
    } while (!protobuf_number(answer, SNAPSHOT_PROGRESS_IS_DONE, false));
    return true;
}

bool hbase_delete_snapshot(HBaseClient *client, const char *name, Error *error) {
    Arena *arena = arena_create();
    bool is_deleted = call_master(client, "DeleteSnapshot", snapshot_request(client, name, arena),
                                  arena, &(Bytes){0}, &(Failure){.error = error});
    arena_destroy(arena);
    return is_deleted;
}
