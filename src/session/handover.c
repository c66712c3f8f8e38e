// The public API's tasks.
#include "session/handover.h"

#include "base/delegation.h"
#include "catalog/record.h"
#include "session/connection.h"
#include "session/settings.h"
#include "session/spark.h"
#include "session/worker.h"
#include "storage/arrow/frames.h"

#include <inttypes.h>

static Bytes bytes_of_text(OsmiaText text) {
    return (Bytes){text.data, text.length};
}

static Run *begin_handover(OsmiaConnection *connection) {
    osmia_finish(connection);
    atomic_store(&connection->session->cancelled, false);
    connection->run->handover = ARENA_NEW(connection->arena, Handover);
    return connection->run;
}

static bool export(Run *run, Query *query, const Write *write) {
    SparkRequest request = spark_request(run, query, run->arena);
    return spark_export(&request, write, run->handover->slot_count, &run->handover->parts);
}

// The statement's own staging folder goes with its connection, so the tasks get a hidden one in the
// table's, as Hadoop's jobs do.
static bool export_write(Run *run, const Writing *writing) {
    Write write = writing->write;
    if (writing->table->handler && write.spreading.kind != SPREAD_DIRECT)
        return error_set(run->error, "this way of writing table \"%s\" cannot be handed to tasks",
                         writing->table->name);
    if (!writing->table->handler)
        write.staging_folder = arena_format(run->arena, "%s/_osmia-tasks-%016" PRIx64,
                                            writing->table->storage.location, random_number());
    return (!write.staging_folder ||
            fs_make_folders(&run->context, write.staging_folder, run->error)) &&
           export(run, writing->query, &write);
}

static Bytes layout_of(Arena *arena, const Table *table) {
    Table layout = {table->database, table->name, .storage = table->storage,
                    .partition_columns = table->partition_columns};
    Buffer *bytes = buffer_create(arena);
    record_write_entry(&(RecordWriter){bytes, ""}, ENTRY_TABLE, &layout);
    return buffer_bytes(bytes);
}

static bool remove_attempts(Run *run, const Job *job) {
    return !job->write.staging_folder ||
           fs_remove(&run->context, job->write.staging_folder, run->error);
}

bool writing_hand_over(Run *run, Writing *writing) {
    const Job *job = run->handover->job;
    if (!job) {
        writing->is_open = !export_write(run, writing);
        return false;
    }
    if (!bytes_equal(layout_of(run->arena, job->write.table),
                     layout_of(run->arena, writing->write.table)))
        return error_set(run->error, "table \"%s\" was altered while its tasks ran",
                         writing->table->name);
    return writing_add_receipts(run, writing, run->handover->receipts) && remove_attempts(run, job);
}

static bool check_can_hand_over(Run *run, Bytes text) {
    const Statement *statement =
        variables_substitute(run, text) ? parse_statement(run->arena, run->text, run->error) : NULL;
    if (!statement)
        return false;
    if (setting_is_on(run->session, "osmia.hbase.snapshot.auto"))
        return error_set(run->error, "the snapshot of osmia.hbase.snapshot.auto would be gone "
                                     "before the tasks ran");
    return statement->kind == STATEMENT_QUERY ||
           (statement->kind == STATEMENT_INSERT && statement->inserts.count == 1) ||
           error_set(run->error, "only a query or one INSERT can be handed to tasks");
}

bool osmia_plan_tasks(OsmiaConnection *connection, OsmiaText statement, size_t slot_count) {
    Run *run = begin_handover(connection);
    run->handover->slot_count = slot_count;
    run->context.delegations = delegations_create(run->arena);
    connection->cursor.has_ended = true;
    if (check_can_hand_over(run, bytes_of_text(statement)) &&
        run_statement(run, bytes_of_text(statement)))
        return run->result.query ? export(run, run->result.query, NULL)
                                 : error_set(run->error, "the statement has nothing to write");
    return run->handover->parts.count > 0;
}

OsmiaText osmia_task_part(const OsmiaConnection *connection, size_t index) {
    const Handover *handover = connection->run->handover;
    Bytes part =
        handover && index < handover->parts.count ? handover->parts.items[index] : (Bytes){"", 0};
    return (OsmiaText){part.data, part.length};
}

// The rows take the place of the table that stood for them when the statement was planned.
static bool read_given_rows(Run *run, const Attempt *attempt, struct ArrowArrayStream *rows) {
    LeafList leaves = plan_leaves(run->arena, attempt->query->root);
    if (leaves.count != 1 || !leaves.items[0]->handler->reads_here)
        return error_set(run->error, "the statement must read one table, from osmia_add_table");
    Scan *scan = leaves.items[0]->scan;
    const Type *planned = type_struct(run->arena, scan->table->storage.columns);
    Table *table = ARENA_MAKE(run->arena, Table, .database = "", .name = scan->table->name);
    if (!frame_keep(&run->context, rows, table, run->arena, run->error))
        return false;
    if (!type_equal(planned, type_struct(run->arena, table->storage.columns)))
        return error_set(run->error, "the task's rows are not of the planned type, %s",
                         type_name(run->arena, planned));
    scan->table = table;
    scan->splits = (BytesList){0};
    return leaves.items[0]->handler->plan_scan(scan, run->error);
}

static bool run_task(Run *run, Bytes job_bytes, Bytes task_bytes, size_t number,
                     struct ArrowArrayStream *rows) {
    Job *job = ARENA_NEW(run->arena, Job);
    Task task;
    if (!context_allows(&run->context, ACCESS_COMMAND, "a task", run->error) ||
        !job_unpack(job_bytes, run->arena, job, run->error) ||
        !task_unpack(task_bytes, run->arena, &task, run->error))
        return false;
    task.number = number;
    Attempt *attempt = attempt_open(run, job, &task);
    if (!attempt)
        return false;
    Query *query = attempt->query;
    if (!job->write.table) {
        properties_remove(&run->session->settings, "hive.execution.engine");
        run->result = (Result){query_fields(query), query_headings(query), .query = query};
        return true;
    }
    if ((rows && !read_given_rows(run, attempt, rows)) ||
        !attempt_run(attempt, (PacketTaker){0}, run->error))
        return false;
    LIST_PUSH(run->arena, run->handover->parts, receipt_pack(&attempt->receipt, run->arena));
    return true;
}

bool osmia_run_task(OsmiaConnection *connection, OsmiaText job, OsmiaText task, size_t number,
                    struct ArrowArrayStream *rows) {
    bool succeeded =
        run_task(begin_handover(connection), bytes_of_text(job), bytes_of_text(task), number, rows);
    if (rows)
        rows->release(rows);
    return succeeded;
}

bool osmia_end_tasks(OsmiaConnection *connection, OsmiaText statement, OsmiaText job,
                     const OsmiaText *receipts, size_t count) {
    Run *run = begin_handover(connection);
    Job *planned = ARENA_NEW(run->arena, Job);
    if (!job_unpack(bytes_of_text(job), run->arena, planned, run->error))
        return false;
    if (!receipts || !planned->write.table)
        return remove_attempts(run, planned);
    run->handover->job = planned;
    for (size_t i = 0; i < count; i++) {
        Receipt receipt;
        if (!receipt_unpack(bytes_of_text(receipts[i]), run->arena, &receipt, run->error))
            return false;
        LIST_PUSH(run->arena, run->handover->receipts, receipt);
    }
    return check_can_hand_over(run, bytes_of_text(statement)) &&
           run_statement(run, bytes_of_text(statement));
}
