#include "clients/hbase/admin.h"

#include "base/protobuf.h"
#include "clients/hbase/messages.h"
#include "clients/hbase/regions.h"

#include <sys/random.h>

enum {
    PROCEDURE_IS_RUNNING = 1,
    FIRST_POLL_MS = 10,
    LONGEST_POLL_MS = 50,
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

static void put_table_name(Buffer *message, int field, const char *table) {
    const char *colon = strchr(table, ':');
    size_t name = protobuf_open(message, field);
    protobuf_put_bytes(message, TABLE_NAME_NAMESPACE,
                       colon ? bytes_between(table, colon) : bytes_of("default"));
    protobuf_put_text(message, TABLE_NAME_QUALIFIER, colon ? colon + 1 : table);
    protobuf_close(message, name);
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

bool hbase_describe_table(HBaseClient *client, Arena *arena, TableSchema *schema, Error *error) {
    Buffer *message = buffer_create(arena);
    put_table_name(message, DESCRIBE_REQUEST_NAME, client->table);
    Bytes answer;
    if (!call_master(client, "GetTableDescriptors", message, arena, &answer,
                     &(Failure){.error = error}))
        return false;
    WireReader reader = {.bytes = protobuf_bytes(answer, DESCRIBE_RESPONSE_SCHEMA)};
    *schema = (TableSchema){.attributes = read_attributes(reader.bytes, SCHEMA_ATTRIBUTE, arena)};
    for (ProtobufField family; protobuf_next_of(&reader, SCHEMA_FAMILY, &family);)
        LIST_PUSH(arena, schema->families,
                  {arena_copy_text(arena, protobuf_bytes(family.bytes, FAMILY_NAME)),
                   read_attributes(family.bytes, FAMILY_ATTRIBUTE, arena)});
    return true;
}

static bool run_procedure(HBaseClient *client, const char *method, Buffer *message, Arena *arena,
                          Failure *failure) {
    Bytes answer;
    if (!call_master(client, method, message, arena, &answer, failure))
        return false;
    message->length = 0;
    protobuf_put_number(message, PROCEDURE_ID, protobuf_number(answer, PROCEDURE_ID, 0));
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

bool hbase_create_table(HBaseClient *client, const TableSchema *schema, BytesList split_keys,
                        Arena *arena, Error *error) {
    Buffer *message = buffer_create(arena);
    size_t table = protobuf_open(message, CREATE_REQUEST_SCHEMA);
    put_table_name(message, SCHEMA_NAME, client->table);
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
    put_table_name(message, TABLE_REQUEST_NAME, client->table);
    put_nonce(message, TABLE_REQUEST_NONCE_GROUP, TABLE_REQUEST_NONCE);
    Failure failure = {.error = error};
    return run_procedure(client, method, message, arena, &failure) ||
           text_equal(failure.exception, harmless);
}

bool hbase_delete_table(HBaseClient *client, Arena *arena, Error *error) {
    return change_table(client, "DisableTable", "TableNotEnabledException", arena, error) &&
           change_table(client, "DeleteTable", "TableNotFoundException", arena, error);
}
