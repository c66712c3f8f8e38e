// Runs one statement, and prints its rows, notices and error.
#include "cli/shell.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

bool shell_setting_is_on(const Shell *shell, const char *name) {
    return strcasecmp(osmia_get(shell->connection, name), "true") == 0;
}

bool shell_fail(Shell *shell, const char *format, ...) {
    char message[PATH_MAX + 256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "FAILED: %s\n", message);
    shell->has_failed = true;
    return false;
}

bool shell_report_error(Shell *shell, Origin origin) {
    OsmiaError error = osmia_error(shell->connection);
    shell_fail(shell, "%s", error.message);
    const char *file = origin.file ? origin.file : "";
    const char *comma = origin.file ? ", " : "";
    if (error.line)
        fprintf(stderr, "At %s%sline %zu:\n  %s\n  %*s^\n", file, comma,
                origin.line + error.line - 1, error.excerpt, (int)error.caret, "");
    else if (origin.file || origin.line > 1)
        fprintf(stderr, "In the statement at %s%sline %zu.\n", file, comma, origin.line);
    if (*error.hint)
        fprintf(stderr, "Hint: %s\n", error.hint);
    return false;
}

static bool print(Shell *shell, const char *data, size_t length) {
    while (length) {
        shell->interrupts.is_printing = true;
        ssize_t count = write(STDOUT_FILENO, data, length);
        shell->interrupts.is_printing = false;
        if (count >= 0) {
            data += count;
            length -= (size_t)count;
        } else if (errno == EAGAIN || errno == EINTR) {
            if (!interrupts_wait(&shell->interrupts, STDOUT_FILENO, POLLOUT, -1))
                return shell_fail(shell, "the statement was cancelled");
        } else {
            shell->has_quit = true;
            shell->lost_reader = errno == EPIPE;
            return !shell->lost_reader &&
                   shell_fail(shell, "cannot write to standard output: %s", strerror(errno));
        }
    }
    return true;
}

static bool print_header(Shell *shell) {
    size_t count = osmia_column_count(shell->connection);
    for (size_t i = 0; i < count; i++) {
        const char *heading = osmia_column(shell->connection, i).heading;
        if (!print(shell, heading, strlen(heading)) ||
            !print(shell, i + 1 < count ? "\t" : "\n", 1))
            return false;
    }
    return true;
}

static bool print_rows(Shell *shell, Origin origin) {
    // Hive prints no header over what SET shows.
    bool needs_header = shell_setting_is_on(shell, "hive.cli.print.header") &&
                        strcmp(osmia_column(shell->connection, 0).heading, "set") != 0;
    OsmiaText rows;
    do {
        if (!osmia_fetch_text(shell->connection, &rows))
            return shell_report_error(shell, origin);
        if ((needs_header && !print_header(shell)) || !print(shell, rows.data, rows.length))
            return false;
        needs_header = false;
    } while (rows.length);
    return true;
}

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void print_notices(const Shell *shell) {
    const char *notice;
    for (size_t i = 0; (notice = osmia_notice(shell->connection, i)); i++)
        fprintf(stderr, "Warning: %s\n", notice);
}

bool shell_run_statement(Shell *shell, OsmiaText text, Origin origin) {
    OsmiaConnection *connection = shell->connection;
    double start = seconds_now();
    bool succeeded = osmia_execute(connection, text) || shell_report_error(shell, origin);
    bool has_rows = osmia_column_count(connection) > 0;
    succeeded = succeeded && (!has_rows || print_rows(shell, origin));
    if (!shell->is_silent && !shell->lost_reader)
        print_notices(shell);
    if (!shell->is_silent && succeeded && has_rows)
        fprintf(stderr, "Time taken: %.3f seconds, Fetched: %zu row(s)\n", seconds_now() - start,
                osmia_row_count(connection));
    else if (!shell->is_silent && succeeded &&
             strncasecmp(text.data, "set", text.length < 3 ? text.length : 3) != 0)
        fprintf(stderr, "Time taken: %.3f seconds\n", seconds_now() - start);
    osmia_finish(connection);
    return succeeded;
}
