#include "spark/job.h"

#include "algebra/serialize.h"

static void archive_enclosures(Archive *archive, EnclosureList *enclosures) {
    ARCHIVE_LIST(archive, *enclosures);
    FOR_EACH (enclosure, *enclosures) {
        ARCHIVE_NUMBER(archive, enclosure->stage);
        archive_bytes_list(archive, &enclosure->packets);
    }
}

static void archive_write(Archive *archive, Write *write) {
    ARCHIVE(archive, write->table, archive_entry(archive, ENTRY_TABLE, write->table));
    ARCHIVE_NUMBER(archive, write->kind);
    ARCHIVE_NUMBERS(archive, write->assigned);
    ARCHIVE_NUMBER(archive, write->overwrites);
    ARCHIVE_TEXT(archive, write->staging_folder);
    ARCHIVE_BYTES(archive, write->spreading.ticket);
}

static void archive_job(Archive *archive, void *value) {
    Job *job = value;
    archive_properties(archive, &job->briefing.settings);
    archive_properties(archive, &job->briefing.variables);
    archive_texts(archive, &job->briefing.plugins);
    ARCHIVE_TEXT(archive, job->briefing.resource_folder);
    ARCHIVE_BYTES(archive, job->query);
    ARCHIVE_NUMBER(archive, job->route.kind);
    ARCHIVE_NUMBER(archive, job->route.bucket_count);
    ARCHIVE_NUMBER(archive, job->route.column_count);
    archive_order(archive, &job->route.order);
    ARCHIVE_BYTES(archive, job->route.bounds);
    if (archive_number(archive, job->write.table != NULL))
        archive_write(archive, &job->write);
    ARCHIVE_NUMBER(archive, job->peer_count);
    ARCHIVE_NUMBER(archive, job->most_returned_bytes);
    archive_enclosures(archive, &job->enclosures);
}

static void archive_task(Archive *archive, void *value) {
    Task *task = value;
    ARCHIVE_NUMBER(archive, task->number);
    ARCHIVE_NUMBER(archive, task->scan);
    archive_bytes_list(archive, &task->splits);
    ARCHIVE_NUMBER(archive, task->whole_split_count);
    archive_enclosures(archive, &task->enclosures);
}

static void archive_receipt(Archive *archive, void *value) {
    Receipt *receipt = value;
    ARCHIVE_NUMBER(archive, receipt->task);
    ARCHIVE_NUMBER(archive, receipt->row_count);
    ARCHIVE_NUMBER(archive, receipt->size_bytes);
    ARCHIVE_NUMBER(archive, receipt->packet_count);
    ARCHIVE_NUMBER(archive, receipt->checksum);
    archive_bytes_list(archive, &receipt->packets);
    ARCHIVE_BYTES(archive, receipt->sample);
    for (size_t i = 0; i < SKETCH_REGISTERS; i++)
        ARCHIVE_NUMBER(archive, receipt->keys.ranks[i]);
    ARCHIVE_BYTES(archive, receipt->commit_message);
    ARCHIVE_TEXT(archive, receipt->staging_folder);
    ARCHIVE_NUMBER(archive, receipt->read_rows);
    ARCHIVE_NUMBER(archive, receipt->read_bytes);
    for (size_t i = 0; i < TRAFFIC_COUNTERS; i++)
        ARCHIVE_NUMBER(archive, receipt->traffic[i]);
    ARCHIVE_BYTES(archive, receipt->notices);
}

typedef void Describer(Archive *archive, void *value);

static Bytes pack(Describer *describe, void *value, Arena *arena) {
    Archive archive = {.writer = {.out = buffer_create(arena), .root = ""}};
    archive_text(&archive, OSMIA_VERSION);
    describe(&archive, value);
    return buffer_bytes(archive.writer.out);
}

static bool unpack(Describer *describe, void *value, Bytes bytes, Arena *arena, Error *error) {
    Archive archive = {.is_reading = true,
                       .reader = {.wire.bytes = bytes, .arena = arena, .root = ""}};
    const char *version = archive_text(&archive, NULL);
    if (!version || !text_equal(version, OSMIA_VERSION))
        return error_set(error, "the task was not made by Osmia %s", OSMIA_VERSION);
    describe(&archive, value);
    return !archive.reader.wire.failed || error_set(error, "the task is cut short");
}

Bytes job_pack(Job *job, Arena *arena) {
    return pack(archive_job, job, arena);
}

Bytes task_pack(Task *task, Arena *arena) {
    return pack(archive_task, task, arena);
}

Bytes receipt_pack(Receipt *receipt, Arena *arena) {
    return pack(archive_receipt, receipt, arena);
}

bool job_unpack(Bytes bytes, Arena *arena, Job *job, Error *error) {
    *job = (Job){0};
    return unpack(archive_job, job, bytes, arena, error);
}

bool task_unpack(Bytes bytes, Arena *arena, Task *task, Error *error) {
    *task = (Task){0};
    return unpack(archive_task, task, bytes, arena, error);
}

bool receipt_unpack(Bytes bytes, Arena *arena, Receipt *receipt, Error *error) {
    *receipt = (Receipt){0};
    return unpack(archive_receipt, receipt, bytes, arena, error);
}

typedef struct Walk {
    Arena *arena;
    LeafList leaves;
} Walk;

static void add_leaves(Walk *walk, Plan *plan);

static bool add_subquery_leaves(void *walk, Subquery *subquery) {
    add_leaves(walk, subquery->plan);
    return true;
}

static void add_leaves(Walk *walk, Plan *plan) {
    if (plan->kind == PLAN_SCAN || plan->kind == PLAN_RECEIVE)
        LIST_PUSH(walk->arena, walk->leaves, plan);
    FOR_EACH (input, plan->inputs)
        add_leaves(walk, *input);
    plan_visit_subqueries(plan, add_subquery_leaves, walk);
}

LeafList plan_leaves(Arena *arena, Plan *plan) {
    Walk walk = {.arena = arena};
    add_leaves(&walk, plan);
    return walk.leaves;
}

atomic_uint_fast64_t *traffic_counter(Traffic *traffic, size_t index) {
    atomic_uint_fast64_t *counters[TRAFFIC_COUNTERS] = {&traffic->regions, &traffic->calls,
                                                        &traffic->rows, &traffic->bytes};
    return counters[index];
}
