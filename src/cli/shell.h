// Runs scripts on a connection, and prints what comes of them.
#pragma once

#include "cli/editor.h"
#include "cli/output.h"
#include "cli/progress.h"

typedef struct Shell {
    OsmiaConnection *connection;
    Interrupts interrupts;
    ProgressLine progress;
    OutputFormat format;
    bool is_silent;
    bool prints_no_rows;
    bool only_checks;
    bool reads_only;
    size_t source_depth;
    size_t statement_count;
    size_t failure_count;
    bool has_quit;    // QUIT was run, or no more can be printed
    bool lost_reader; // of standard output
} Shell;

// Where a statement is from, for its errors.
typedef struct Origin {
    const char *file; // or NULL
    size_t line;
} Origin;

// These are false if the script was stopped by an error, a signal or QUIT.
bool shell_run_text(Shell *shell, const char *text);
bool shell_run_file(Shell *shell, const char *path);
bool shell_run_standard_input(Shell *shell);

// These two are in statement.c. They print the error, and are false, if the statement fails.
bool shell_run_statement(Shell *shell, OsmiaText text, Origin origin);
bool shell_report_error(Shell *shell, Origin origin);
// For an error of the program's own.
__attribute__((format(printf, 2, 3))) bool shell_fail(Shell *shell, const char *format, ...);
bool shell_setting_is_on(const Shell *shell, const char *name);
