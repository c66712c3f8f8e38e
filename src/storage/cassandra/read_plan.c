#include "storage/cassandra/read_plan.h"

Bytes read_plan_encode(const ReadPlan *plan, Arena *arena) {
    Buffer *bytes = buffer_create(arena);
    wire_write_varint(bytes, plan->limit);
    wire_write_varint(bytes, plan->cell_count);
    wire_write_varint(bytes, plan->calls_in_flight);
    wire_write_varint(bytes, plan->sources.count);
    FOR_EACH (source, plan->sources)
        wire_write_varint(bytes, *source);
    FOR_EACH (query, plan->queries)
        wire_write_sized(bytes, bytes_of(*query));
    return buffer_bytes(bytes);
}

ReadPlan read_plan_decode(Bytes bytes, Arena *arena) {
    WireReader wire = {.bytes = bytes};
    ReadPlan plan = {.limit = wire_read_varint(&wire)};
    plan.cell_count = wire_read_varint(&wire);
    plan.calls_in_flight = wire_read_varint(&wire);
    for (size_t left = wire_read_varint(&wire); left && !wire.failed; left--)
        LIST_PUSH(arena, plan.sources, wire_read_varint(&wire));
    while (wire_remaining(&wire))
        LIST_PUSH(arena, plan.queries, arena_copy_text(arena, wire_read_sized(&wire)));
    return plan;
}

void read_request_encode(const ReadRequest *request, Buffer *split) {
    wire_write_varint(split, request->query);
    wire_write_varint(split, (uint64_t)(request->token >> 64));
    wire_write_big_endian(split, (uint64_t)request->token, 8);
    wire_write_varint(split, request->value_count);
    wire_write_sized(split, request->values);
}

ReadRequest read_request_decode(WireReader *split) {
    ReadRequest request = {.query = wire_read_varint(split)};
    request.token = (Token)wire_read_varint(split) << 64;
    request.token |= wire_read_big_endian(split, 8);
    request.value_count = wire_read_varint(split);
    request.values = wire_read_sized(split);
    return request;
}
