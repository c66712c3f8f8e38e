#include "session/spark.h"

#include "base/characters.h"
#include "session/secrets.h"

#include <dlfcn.h>
#include <stdio.h>

enum {
    LONGEST_DESCRIPTION = 500
};

SparkRequest spark_request(Run *run, Query *query, Arena *arena) {
    Bytes text = bytes_trim(bytes_of(secrets_hide_in_statement(run)));
    SparkRequest request = {run_execution_context(run),
                            run->session->engine,
                            query,
                            arena,
                            arena_copy_text(arena, first_characters(text, LONGEST_DESCRIPTION)),
                            .error = run->error};
    FOR_EACH (plugin, run->session->plugins) {
        Dl_info place;
        if (dladdr(*plugin, &place))
            LIST_PUSH(arena, request.plugins, place.dli_fname);
    }
    return request;
}

Execution *run_start_query(Run *run, Query *query, RowForm form, Arena *arena) {
    if (spark_is_chosen(run->context.settings)) {
        SparkRequest request = spark_request(run, query, arena);
        if (!spark_run_query(&request))
            return NULL;
    }
    return execution_start(run_execution_context(run), run->session->engine, query, form, arena,
                           run->error);
}

// Only the attempt that Spark counted has its files moved, so one that was repeated adds nothing.
static bool stage_files(Run *run, const Writing *writing, const Receipt *receipt, Map *folders) {
    Arena *arena = run->arena;
    StagedFileList files = {0};
    if (!files_read_commit_message(receipt->commit_message, arena, &files, run->error))
        return false;
    FOR_EACH (file, files) {
        const char *from = receipt->staging_folder;
        const char *to = writing->write.staging_folder;
        if (*file->partition) {
            from = fs_join(arena, from, file->partition);
            to = fs_join(arena, to, file->partition);
        }
        if ((!map_get(folders, bytes_of(to)) && !fs_make_folders(&run->context, to, run->error)) ||
            !stage_move(run, fs_join(arena, from, file->name), to))
            return false;
        map_put(arena, folders, bytes_of(to), to);
    }
    return true;
}

bool writing_add_receipts(Run *run, Writing *writing, ReceiptList receipts) {
    Map folders = {0};
    FOR_EACH (receipt, receipts) {
        if (!writing->table->handler && !stage_files(run, writing, receipt, &folders))
            return false;
        LIST_PUSH(run->arena, writing->messages, receipt->commit_message);
    }
    return true;
}

static void account_for_tasks(const Writing *writing, size_t written_rows, Error *cause) {
    size_t length = strlen(cause->message);
    snprintf(cause->message + length, sizeof cause->message - length,
             "; of the rows for table \"%s\", %zu were written, and others may have been",
             writing->table->name, written_rows);
}

bool writing_spread(Commit *commit, Writing *writing, bool *is_in_tasks) {
    Run *run = commit->run;
    *is_in_tasks = false;
    if (!spark_is_chosen(run->context.settings))
        return true;
    SparkWrite spread = {.write = &writing->write};
    if (!writing->table->handler) {
        spread.attempts_folder =
            workspace_stage(commit->workspace, writing->write.table->storage.location);
        if (!spread.attempts_folder)
            return false;
    }
    SparkRequest request = spark_request(run, writing->query, run->arena);
    bool succeeded = spark_run_write(&request, &spread);
    *is_in_tasks = spread.is_in_tasks;
    if (!succeeded && spread.is_in_tasks && writing->write.spreading.kind == SPREAD_DIRECT) {
        account_for_tasks(writing, spread.written_rows, run->error);
        writing->is_open = false;
    }
    return succeeded && writing_add_receipts(run, writing, spread.receipts);
}
