// Cassandra's replies and values.
#include "clients/cql/client.h"
#include "storage/cassandra/values.h"
#include "trial.h"
#include "types/text_format.h"

bool try_cql(Trial *trial) {
    CqlOptions options = {.user = "ann",
                          .password = "secret",
                          .compression = CQL_COMPRESS_ALWAYS,
                          .timeout_ms = 1000};
    LIST_PUSH(trial->arena, options.contacts, {"peer", 1});
    Arena *arena = arena_create();
    CqlClient *client = cql_client_open(trial->context, &options, arena, trial->error);
    bool is_valid = client && cql_prepare(client, "SELECT", trial->error) &&
                    cql_query(client, "SELECT", NULL, &(CqlRows){0}, trial->error);
    arena_destroy(arena);
    return is_valid;
}

// A type, and then a value of it. Printing that lets the sanitizers see each string and list.
bool try_cql_value(Trial *trial) {
    WireReader wire = {.bytes = trial->input};
    const CqlType *stored = cql_read_type(&wire, trial->arena);
    if (wire.failed)
        return error_set(trial->error, "the type is malformed");
    Bytes value = bytes_after(trial->input, wire.offset);
    Converter *converter = converter_create(trial->context, trial->arena);
    const Type *types[] = {natural_type(stored, trial->arena), type_of(TYPE_STRING),
                           type_of(TYPE_BINARY)};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (!pair_can_be_read(stored, types[i]))
            continue;
        Column *column = column_create(trial->arena, types[i], 1);
        convert_from_cql(converter, stored, value, column, 0);
        text_append_rows(buffer_create(trial->arena), &(Batch){1, 1, &(const Column *){column}},
                         converter->reader.zone);
    }
    return !converter->reader.unreadable_count || error_set(trial->error, "it is unreadable");
}
