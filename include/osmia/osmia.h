// Osmia as a library: run HiveQL, and read the rows as text or as Arrow.
//
// A connection runs one statement at a time, on one thread at a time; only osmia_cancel may be
// called from another. Connections share nothing but the warehouse, so a process may have many.
// The library never prints, exits or handles a signal.
#ifndef OSMIA_OSMIA_H
#define OSMIA_OSMIA_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define OSMIA_API __attribute__((visibility("default")))

typedef struct OsmiaConnection OsmiaConnection;

// Bytes that need not end in NUL.
typedef struct OsmiaText {
    const char *data;
    size_t length;
} OsmiaText;

OSMIA_API const char *osmia_version(void);

// Connections.

// Touches nothing until a statement needs it, so it cannot fail. Without a warehouse folder, the
// setting hive.metastore.warehouse.dir names it.
OSMIA_API OsmiaConnection *osmia_open(const char *warehouse);
OSMIA_API void osmia_close(OsmiaConnection *connection);
// Instead of osmia_close, for a process that is about to exit: it removes the connection's
// temporary files, and saves the time of freeing its memory and stopping its threads.
OSMIA_API void osmia_abandon(OsmiaConnection *connection);

// As SET name=value, but nothing in the value is replaced, and RESET keeps it. The name of a
// variable starts with "hivevar:". NULL removes a setting. It ends the current statement.
OSMIA_API bool osmia_set(OsmiaConnection *connection, const char *name, const char *value);
// A setting's value, or NULL if it has none.
OSMIA_API const char *osmia_get(const OsmiaConnection *connection, const char *name);
OSMIA_API const char *osmia_database(const OsmiaConnection *connection);
// The text with its ${...} replaced, or NULL on an error. It ends the current statement.
OSMIA_API const char *osmia_substitute(OsmiaConnection *connection, OsmiaText text);

typedef struct OsmiaRights {
    bool reads_only;
    // A guest is someone other than the process's own user. Its statements cannot see the secrets
    // among the settings so far, or reach outside the warehouse but for what follows.
    bool is_guest;
    bool may_run_code; // scripts, jars and plug-ins, which can then do all that the process can
    bool may_read_environment;
    const char *const *folders;   // NULL, or a list that ends with NULL
    const char *const *addresses; // likewise; each is a pattern for "host:port", such as "*.lan:*"
} OsmiaRights;

// Holds for the rest of the connection.
OSMIA_API void osmia_restrict(OsmiaConnection *connection, const OsmiaRights *rights);
// Makes the connection only compile its statements and try their connections. Queries give no rows,
// and changes to the catalog are seen by this connection alone. Call it before any statement.
OSMIA_API void osmia_rehearse(OsmiaConnection *connection);

// Statements. What these return is valid until the statement ends, unless they say otherwise.

// Ends the current statement and runs this one. If it has no columns, it is done and committed when
// this returns. If it has, its rows are made as they are fetched.
OSMIA_API bool osmia_execute(OsmiaConnection *connection, OsmiaText statement);
// Ends the current statement, whether or not its rows were read, and frees what it holds.
OSMIA_API void osmia_finish(OsmiaConnection *connection);
// Makes the statement that is running fail soon. Tables stay as they were, unless it has already
// begun to commit. Any thread may call it, but not a signal handler.
OSMIA_API void osmia_cancel(OsmiaConnection *connection);

typedef struct OsmiaProgress {
    bool changes_data; // then it has no columns
    size_t rows_read;
    size_t bytes_read;
    double fraction_read; // from 0 to 1
} OsmiaProgress;

// How far the statement has come. Any thread may call it.
OSMIA_API OsmiaProgress osmia_progress(const OsmiaConnection *connection);

typedef struct OsmiaColumn {
    const char *name;
    const char *heading; // as in Hive's header line, where it may be "table.name"
    const char *type;    // as HiveQL spells it: "map<string,decimal(5,2)>"
} OsmiaColumn;

OSMIA_API size_t osmia_column_count(const OsmiaConnection *connection);
OSMIA_API OsmiaColumn osmia_column(OsmiaConnection *connection, size_t index);

// Gives some whole rows as Hive's command line prints them: tabs between values, NULL, and a line
// break after each. They are valid until the next call. An empty text is the end.
OSMIA_API bool osmia_fetch_text(OsmiaConnection *connection, OsmiaText *rows);

// These are from Arrow's C data interface, whose header or any Arrow library declares them.
struct ArrowSchema;
struct ArrowArray;
struct ArrowArrayStream;

typedef enum OsmiaArrowForm {
    // Arrow's own types. Microseconds span Hive's years, and nanoseconds only 1678 to 2261.
    // Fetching a timestamp that the unit cannot hold exactly is an error.
    OSMIA_MICROSECONDS,
    OSMIA_NANOSECONDS,
    // As HiveServer2 sends them: booleans, integers, DOUBLE and BINARY as they are, FLOAT as the
    // DOUBLE that it prints as, and the rest as strings.
    OSMIA_NUMBERS_AND_STRINGS,
    // Each value that is not NULL as the bytes that Hive prints for it.
    OSMIA_PRINTED,
    // Each value that is not NULL as valid JSON, which Hive's text for nested values need not be.
    OSMIA_JSON,
} OsmiaArrowForm;

// Both give a struct with a child for each column. The caller releases it, and it may outlive the
// connection. An array whose `release` is NULL is the end. A result is fetched in one form only.
OSMIA_API void osmia_arrow_schema(const OsmiaConnection *connection, OsmiaArrowForm form,
                                  struct ArrowSchema *schema);
OSMIA_API bool osmia_fetch_arrow(OsmiaConnection *connection, OsmiaArrowForm form,
                                 struct ArrowArray *rows);

// Makes a temporary table that reads the stream's arrays in place, or replaces one that was made
// so. It reads the stream to its end, and releases it. It ends the current statement.
OSMIA_API bool osmia_add_table(OsmiaConnection *connection, const char *name,
                               struct ArrowArrayStream *rows);

// How many rows have been fetched; as text, how many lines.
OSMIA_API size_t osmia_row_count(const OsmiaConnection *connection);

// What the statement has to say besides its rows, such as how many values could not be read.
// It is complete once the last row has been fetched. NULL comes after the last one.
OSMIA_API const char *osmia_notice(OsmiaConnection *connection, size_t index);

// Why the last call failed. Passwords and keys are starred out.
typedef struct OsmiaError {
    const char *message;
    const char *hint;    // what to do about it; may be empty
    size_t line;         // in the statement, from 1; 0 if the error has no place
    const char *excerpt; // that line, or the part of it around the place
    size_t caret;        // the place, in columns of a terminal from the start of the excerpt
} OsmiaError;

OSMIA_API OsmiaError osmia_error(OsmiaConnection *connection);

// Tasks, for a program that has a scheduler of its own, as a Spark data source does. Each of these
// ends the current statement. A job holds the connection's settings and credentials.

// Plans a query, or an INSERT from one table of osmia_add_table, for about `slot_count` tasks at
// once. Part 0 is then the job, and the other parts are its tasks. An INSERT has one, which is run
// for each portion of the rows.
OSMIA_API bool osmia_plan_tasks(OsmiaConnection *connection, OsmiaText statement,
                                size_t slot_count);
// An empty text comes after the last one.
OSMIA_API OsmiaText osmia_task_part(const OsmiaConnection *connection, size_t index);
// Runs a task, in any process. The connection takes the job's settings. A query's rows are then
// fetched as usual. An INSERT takes its portion from `rows`, which is released, and leaves a
// receipt as part 0. Each portion has a `number` of its own, and may be run more than once.
OSMIA_API bool osmia_run_task(OsmiaConnection *connection, OsmiaText job, OsmiaText task,
                              size_t number, struct ArrowArrayStream *rows);
// Commits an INSERT, given its text again and one receipt for each portion. If `receipts` is NULL,
// it removes the files that the tasks wrote.
OSMIA_API bool osmia_end_tasks(OsmiaConnection *connection, OsmiaText statement, OsmiaText job,
                               const OsmiaText *receipts, size_t count);

// Scripts. A script is cut into statements as its text arrives. A byte-order mark is dropped, and
// CRLF is a line break.

typedef struct OsmiaScript OsmiaScript;

typedef enum OsmiaScriptState {
    OSMIA_SCRIPT_STATEMENT,
    OSMIA_SCRIPT_NEEDS_TEXT,
    OSMIA_SCRIPT_ENDED,
    OSMIA_SCRIPT_REFUSED, // it cannot be cut any further
} OsmiaScriptState;

OSMIA_API OsmiaScript *osmia_script_create(void);
OSMIA_API void osmia_script_destroy(OsmiaScript *script);
// An empty text says that there is no more. An open string or comment is looked through again for
// each piece, so make the pieces large.
OSMIA_API void osmia_script_add(OsmiaScript *script, OsmiaText text);
// Gives the next statement, without its ";", and the line that it starts on; or why the script is
// refused. The text is valid until the next call on the script.
OSMIA_API OsmiaScriptState osmia_script_next(OsmiaScript *script, OsmiaText *text, size_t *line);
// The length of the statement that has begun and not yet ended.
OSMIA_API size_t osmia_script_pending(const OsmiaScript *script);

#ifdef __cplusplus
}
#endif

#endif
