#include "clients/hbase/coprocessor.h"

#include "base/protobuf.h"
#include "clients/hbase/messages.h"
#include "clients/hbase/regions.h"

enum {
    // A call reads a whole region, and sends no heartbeats.
    CALL_TIMEOUT_MS = 60 * 60 * 1000
};

static const char *const methods[] = {
    [SUMMARY_ROW_COUNT] = "GetRowNum",
    [SUMMARY_SUM] = "GetSum",
    [SUMMARY_MIN] = "GetMin",
    [SUMMARY_MAX] = "GetMax",
};

static const FamilyChoice *first_family(FamilyChoiceList columns) {
    const FamilyChoice *first = columns.items;
    FOR_EACH (choice, columns) {
        if (bytes_compare(choice->family, first->family) < 0)
            first = choice;
    }
    return first;
}

// The count throws away the first qualifier of the first family, so it gets the empty one to spare.
bool hbase_can_count(const HBaseQuery *query) {
    FOR_EACH (qualifier, first_family(query->columns)->qualifiers) {
        if (!qualifier->length)
            return false;
    }
    return true;
}

static HBaseQuery with_spare_qualifier(HBaseQuery query, Arena *arena) {
    const FamilyChoice *first = query.columns.count ? first_family(query.columns) : NULL;
    if (!first || !first->qualifiers.count)
        return query;
    FamilyChoice spare = {.family = first->family};
    LIST_PUSH(arena, spare.qualifiers, bytes_of(""));
    query.columns.capacity = 0;
    LIST_PUSH(arena, query.columns, spare);
    return query;
}

static Bytes write_request(Summary summary, const HBaseQuery *query, const Region *region,
                           KeyRangeList ranges, Arena *arena) {
    HBaseQuery sent = summary == SUMMARY_ROW_COUNT ? with_spare_qualifier(*query, arena) : *query;
    Buffer *message = buffer_create(arena);
    query_put_region(message, region->name);
    size_t call = protobuf_open(message, SERVICE_REQUEST_CALL);
    protobuf_put_bytes(message, SERVICE_CALL_ROW, ranges.items[0].start);
    protobuf_put_text(message, SERVICE_CALL_SERVICE, "AggregateService");
    protobuf_put_text(message, SERVICE_CALL_METHOD, methods[summary]);
    size_t request = protobuf_open(message, SERVICE_CALL_REQUEST);
    protobuf_put_text(message, AGGREGATE_INTERPRETER,
                      "org.apache.hadoop.hbase.client.coprocessor.LongColumnInterpreter");
    query_put_scan(message, AGGREGATE_SCAN, &sent, ranges, 0);
    protobuf_close(message, request);
    protobuf_close(message, call);
    return buffer_bytes(message);
}

static void add_answer(Summary summary, Bytes answer, SummaryValue *result) {
    Bytes response = protobuf_bytes(protobuf_bytes(answer, SERVICE_RESPONSE_PAIR), PAIR_VALUE);
    Bytes part = protobuf_bytes(response, AGGREGATE_RESPONSE_FIRST_PART);
    if (!part.data)
        return;
    uint64_t bits = summary == SUMMARY_ROW_COUNT
                        ? wire_read_big_endian(&(WireReader){.bytes = part}, 8)
                        : protobuf_number(part, LONG_MESSAGE_VALUE, 0);
    int64_t value = (int64_t)bits;
    if (summary == SUMMARY_ROW_COUNT || summary == SUMMARY_SUM)
        result->value = (int64_t)((uint64_t)result->value + bits);
    else if (!result->is_known || (value < result->value) == (summary == SUMMARY_MIN))
        result->value = value;
    result->is_known = true;
}

// Gives the region that holds the start of the ranges, having summarized its part of them.
static const Region *summarize_first(HBaseClient *client, Summary summary, const HBaseQuery *query,
                                     KeyRangeList ranges, SummaryValue *result, Arena *arena,
                                     Failure *failure) {
    Retry retry = hbase_retry_start(client);
    Buffer *frame = buffer_create(arena);
    for (;;) {
        Region *region = hbase_try_locate(client, ranges.items[0].start, failure);
        KeyRangeList own = {0};
        for (size_t i = 0; region && i < ranges.count; i++) {
            if (key_is_before(ranges.items[i].start, region->keys.stop))
                LIST_PUSH(arena, own, key_range_intersect(ranges.items[i], region->keys));
        }
        Request request = {.method = "ExecService", .timeout_ms = CALL_TIMEOUT_MS};
        if (own.count)
            request.message = write_request(summary, query, region, own, arena);
        Reply reply;
        if (own.count && hbase_call(client, region->server, request, frame, &reply, failure)) {
            hbase_count_region(client, region);
            add_answer(summary, reply.message, result);
            return hbase_account(client, frame->length, failure) ? region : NULL;
        }
        if (!hbase_recover(client, &retry, region, failure))
            return NULL;
    }
}

bool hbase_summarize(HBaseClient *client, Summary summary, const HBaseQuery *query,
                     KeyRangeList ranges, SummaryValue *result, Error *error) {
    Arena *arena = arena_create();
    Failure failure = {.error = error};
    *result = (SummaryValue){0};
    while (ranges.count) {
        const Region *region =
            summarize_first(client, summary, query, ranges, result, arena, &failure);
        if (!region)
            break;
        KeyRangeList left = {0};
        for (size_t i = 0; region->keys.stop.length && i < ranges.count; i++) {
            KeyRange range =
                key_range_intersect(ranges.items[i], (KeyRange){.start = region->keys.stop});
            if (key_is_before(range.start, range.stop))
                LIST_PUSH(arena, left, range);
        }
        ranges = left;
    }
    arena_destroy(arena);
    return !ranges.count;
}

bool hbase_has_coprocessor(HBaseClient *client, Bytes key, bool *has_it, Error *error) {
    Arena *arena = arena_create();
    Failure failure = {.error = error};
    key = key.length ? key : (Bytes){"", 1};
    KeyRange one_key = {key, key_successor(arena, key)};
    *has_it = summarize_first(client, SUMMARY_ROW_COUNT, &(HBaseQuery){0},
                              (KeyRangeList){&one_key, 1, 0}, &(SummaryValue){0}, arena, &failure);
    arena_destroy(arena);
    return *has_it || text_equal(failure.exception, "UnknownProtocolException") ||
           text_equal(failure.exception, "AccessDeniedException");
}
