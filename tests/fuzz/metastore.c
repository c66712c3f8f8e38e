// The replies of Hive's metastore.
#include "catalog/metastore/entries.h"
#include "clients/metastore/client.h"
#include "trial.h"

static bool read_entries(Trial *trial, ThriftProtocol protocol, bool is_framed) {
    static const EntryKind kinds[] = {ENTRY_DATABASE, ENTRY_TABLE, ENTRY_PARTITION, ENTRY_FUNCTION};
    MetastoreOptions options = {
        .user = "ann", .protocol = protocol, .is_framed = is_framed, .timeout_ms = 1000};
    LIST_PUSH(trial->arena, options.addresses, {"peer", 1});
    MetastoreClient client = {.options = &options};
    MetastoreCall call = {"get_entry", {.type = THRIFT_STRUCT}, 0};
    const ThriftValue *result;
    bool is_valid = true;
    for (size_t i = 0; is_valid && i < COUNT_OF(kinds); i++) {
        is_valid =
            metastore_call(&client, trial->context, call, trial->arena, &result, trial->error) &&
            result && entry_decode(kinds[i], result, trial->arena, trial->error);
        // Changing an entry sends it back.
        if (is_valid)
            call.arguments = THRIFT_OF(trial->arena, 0, THRIFT_STRUCT, *result);
    }
    metastore_disconnect(&client);
    return is_valid;
}

bool try_metastore(Trial *trial) {
    return read_entries(trial, THRIFT_BINARY, false);
}

bool try_compact_metastore(Trial *trial) {
    return read_entries(trial, THRIFT_COMPACT, true);
}
