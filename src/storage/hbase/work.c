#include "storage/hbase/work.h"

static void write_ranges(Buffer *buffer, KeyRangeList ranges) {
    wire_write_varint(buffer, ranges.count);
    FOR_EACH (range, ranges) {
        wire_write_sized(buffer, range->start);
        wire_write_sized(buffer, range->stop);
    }
}

static KeyRangeList read_ranges(WireReader *reader, Arena *arena) {
    KeyRangeList ranges = {0};
    for (size_t count = wire_read_varint(reader); count && !reader->failed; count--) {
        Bytes start = wire_read_sized(reader);
        LIST_PUSH(arena, ranges, {start, wire_read_sized(reader)});
    }
    return ranges;
}

static bool check_end(const WireReader *reader, Error *error) {
    return (!reader->failed && !wire_remaining(reader)) ||
           error_set(error, "the plan of an HBase scan is malformed");
}

Bytes read_plan_pack(Arena *arena, const ReadPlan *plan) {
    Buffer *buffer = buffer_create(arena);
    wire_write_sized(buffer, plan->filter);
    wire_write_varint(buffer, plan->needs_cell);
    wire_write_varint(buffer, (uint64_t)plan->from_ms);
    wire_write_varint(buffer, (uint64_t)plan->before_ms);
    wire_write_varint(buffer, plan->skip.free_part_count);
    write_ranges(buffer, plan->skip.tails);
    wire_write_sized(buffer, plan->snapshot_root);
    wire_write_sized(buffer, plan->snapshot_schema);
    wire_write_varint(buffer, plan->summaries.count);
    FOR_EACH (task, plan->summaries) {
        wire_write_varint(buffer, task->summary);
        wire_write_sized(buffer, task->filter);
        wire_write_varint(buffer, task->columns.count);
        FOR_EACH (column, task->columns)
            wire_write_varint(buffer, *column);
    }
    return buffer_bytes(buffer);
}

bool read_plan_unpack(Bytes bytes, Arena *arena, ReadPlan *plan, Error *error) {
    WireReader reader = {.bytes = bytes};
    *plan = (ReadPlan){.filter = wire_read_sized(&reader)};
    plan->needs_cell = wire_read_varint(&reader);
    plan->from_ms = (int64_t)wire_read_varint(&reader);
    plan->before_ms = (int64_t)wire_read_varint(&reader);
    plan->skip.free_part_count = wire_read_varint(&reader);
    plan->skip.tails = read_ranges(&reader, arena);
    plan->snapshot_root = wire_read_sized(&reader);
    plan->snapshot_schema = wire_read_sized(&reader);
    for (size_t count = wire_read_varint(&reader); count && !reader.failed; count--) {
        SummaryTask task = {.summary = wire_read_varint(&reader)};
        task.filter = wire_read_sized(&reader);
        for (size_t left = wire_read_varint(&reader); left && !reader.failed; left--)
            LIST_PUSH(arena, task.columns, wire_read_varint(&reader));
        LIST_PUSH(arena, plan->summaries, task);
    }
    return check_end(&reader, error);
}

Bytes split_pack(Arena *arena, const Split *split) {
    Buffer *buffer = buffer_create(arena);
    write_ranges(buffer, split->ranges);
    wire_write_sized(buffer, split->filter);
    wire_write_varint(buffer, split->is_reversed);
    wire_write_varint(buffer, split->drops_null_keys);
    wire_write_varint(buffer, split->expected_rows);
    wire_write_varint(buffer, split->stops_there);
    wire_write_sized(buffer, split->files);
    return buffer_bytes(buffer);
}

bool split_unpack(Bytes bytes, Arena *arena, Split *split, Error *error) {
    WireReader reader = {.bytes = bytes};
    *split = (Split){.ranges = read_ranges(&reader, arena)};
    split->filter = wire_read_sized(&reader);
    split->is_reversed = wire_read_varint(&reader);
    split->drops_null_keys = wire_read_varint(&reader);
    split->expected_rows = wire_read_varint(&reader);
    split->stops_there = wire_read_varint(&reader);
    split->files = wire_read_sized(&reader);
    return check_end(&reader, error);
}
