// EXPLAIN, and EXPLAIN ANALYZE, which also runs the statement's queries but writes nothing.
#include "plan/planner.h"
#include "session/spark.h"
#include "session/statements.h"
#include "session/writing.h"

#include <time.h>

static void *open_counter(void *count, UNUSED size_t number, UNUSED Error *error) {
    return count;
}

static bool count_rows(void *count, const Batch *batch, UNUSED Error *error) {
    atomic_fetch_add((atomic_size_t *)count, batch->row_count);
    return true;
}

static double milliseconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static bool explain_stages(Run *run, Query *query, bool runs, TextList *lines) {
    SparkRequest request = spark_request(run, query, run->arena);
    request.explanation = lines;
    request.only_explains = !runs;
    return spark_run_query(&request);
}

static bool explain_query(Run *run, Query *query, bool runs, const char *indent) {
    runs &= !run->session->is_rehearsal;
    atomic_size_t row_count = 0;
    double start = milliseconds_now();
    TextList lines = {0};
    if (spark_is_chosen(run->context.settings) && !explain_stages(run, query, runs, &lines))
        return false;
    if (runs && !execution_drain(run_execution_context(run), run->session->engine, query,
                                 &(Sink){&row_count, open_counter, count_rows}, run->error))
        return false;
    if (!lines.count)
        lines = plan_explain(query, run->arena);
    if (runs)
        LIST_PUSH(run->arena, lines,
                  arena_format(run->arena, "rows: %zu, time: %.1f ms", (size_t)row_count,
                               milliseconds_now() - start));
    FOR_EACH (line, lines)
        RESULT_ROW(run, arena_format(run->arena, "%s%s", indent, *line));
    return true;
}

static bool explain_writings(Run *run, WritingList writings, bool runs) {
    static const char *const verbs[] = {
        [WRITE_INSERT] = "Append to", [WRITE_UPDATE] = "Update", [WRITE_DELETE] = "Delete from"};
    TableSource tables = run_table_source(run);
    FOR_EACH (writing, writings) {
        if (!plan_query(&run->context, &tables, writing->query, run->error))
            return false;
    }
    snapshot_release(run);
    FOR_EACH (writing, writings) {
        const Table *table = writing->table;
        RESULT_ROW(run, arena_format(run->arena, "%s %s%s%s",
                                     writing->overwrites ? "Overwrite" : verbs[writing->kind],
                                     table->database, *table->database ? "." : "", table->name));
        if (!explain_query(run, writing->query, runs, "  "))
            return false;
    }
    return true;
}

bool run_explain(Run *run, const Statement *statement) {
    const Statement *explained = statement->explained;
    WritingList writings;
    result_begin(run, "Explain");
    if (explained->kind == STATEMENT_INSERT)
        return insert_writings(run, explained, &writings) &&
               explain_writings(run, writings, statement->runs);
    if (explained->kind == STATEMENT_CHANGE)
        return change_writings(run, explained, &writings) &&
               explain_writings(run, writings, statement->runs);
    if (!explained->query) {
        RESULT_ROW(run, "No query: the statement works on the catalog and on whole files.");
        return true;
    }
    Query *query = prepare_query(run, explained->query);
    snapshot_release(run);
    return query && explain_query(run, query, statement->runs, "");
}
