// What a connection keeps between statements, and what one statement has while it runs.
#pragma once

#include "catalog/catalog.h"
#include "execute/execution.h"
#include "session/scratch.h"

typedef struct Warehouse Warehouse;

typedef enum ResourceKind {
    RESOURCE_FILE,
    RESOURCE_JAR,
    RESOURCE_ARCHIVE,
    RESOURCE_KIND_COUNT,
} ResourceKind;

// As OsmiaRights. A zeroed one allows everything.
typedef struct Rights {
    bool reads_only;
    bool is_guest;
    bool may_run_code;
    bool may_read_environment;
    TextList folders;
    TextList addresses;
    Map secret_names; // of the settings and variables that a guest may not read
} Rights;

typedef struct Session {
    Arena *arena;
    Registry registry;
    Resources resources;
    Engine *engine;
    atomic_bool cancelled;
    Progress progress;
    Rights rights;
    bool is_rehearsal;
    Registry real_handlers; // that those of a rehearsal stand in for

    Properties settings;
    Properties starting_settings;          // what RESET goes back to
    Properties variables;                  // hivevar:
    Properties system_properties;          // system:
    Properties added[RESOURCE_KIND_COUNT]; // from the path as it was written to the copy
    Map jar_classes;      // the files in the added jars, once they have been listed
    Properties functions; // the classes of the temporary ones
    LIST(const void *) plugins;
    const char *database;
    const char *fixed_warehouse; // from the command line, which no setting overrides
    Warehouse *warehouse;        // opened when first needed
    const char *user;
    const char *home;
    const char *zone_name;
    const char *temporary_folder; // the machine's
    Scratch scratch;
    size_t processor_count;
    size_t memory_bytes;
} Session;

// A query's rows, or those that a statement such as SHOW lists. Most statements have no fields.
typedef struct Result {
    FieldList fields;
    TextList headings;
    Query *query;
    Column **columns; // without a query
} Result;

// A function that takes a Run and fails has filled its `error`.
typedef struct Run {
    Session *session;
    Arena *arena;
    Context context;
    Error *error;
    Bytes text; // with its variables replaced
    BytesList secrets;
    Result result;

    TextList locks;
    LockMode snapshot;
    bool is_housekeeping; // it is at work on the warehouse's own files, which no rights govern
    bool has_unfinished_commit; // it failed, and so did undoing it
    LIST(const Table *) tables_read;
    Map loaded_paths; // tables over the files that a LOAD reads rows from, by their paths
    Map loaded_functions;
    struct Handover *handover; // if another program runs its tasks
} Run;

// The warehouse may be NULL, and then a setting or the user's home decides it.
Session *session_create(const char *warehouse);
// Removes the temporary tables and the scratch folder. Only session_destroy may follow.
void session_remove_files(Session *session);
void session_destroy(Session *session);

// The run, and a query's threads, end when the arena is released.
Run *run_create(Session *session, Arena *arena, Error *error);
// The context for running a query, whose scratch folder exists.
const Context *run_execution_context(Run *run);
// Does work on the warehouse's own files, whatever the connection's rights.
MUST_CHECK bool run_housekeeping(Run *run, bool (*work)(Run *run));
// Runs one statement. A query is only planned: its rows come when the result is read.
MUST_CHECK bool run_statement(Run *run, Bytes text);

// Gives the run a result of string columns, named by a list with commas.
void result_begin(Run *run, const char *names);
// Takes one text for each column, where NULL is NULL.
void result_add_row(Run *run, const char *const *cells);
#define RESULT_ROW(run, ...) result_add_row(run, (const char *const[]){__VA_ARGS__})
// Adds a row for each line of the text, to a result of one column.
void result_add_lines(Run *run, Bytes text);

uint64_t random_number(void);
