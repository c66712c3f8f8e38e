// Runs one statement, and prints its rows, notices and error.
#include "cli/shell.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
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
    progress_stop(&shell->progress);
    fprintf(stderr, "FAILED: %s\n", message);
    shell->failure_count++;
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
    if (length && shell->progress.has_thread && isatty(STDOUT_FILENO))
        progress_stop(&shell->progress);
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

static bool print_as_hive(Shell *shell, Origin origin) {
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

static size_t terminal_width(void) {
    struct winsize size;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : SIZE_MAX;
}

static bool print_laid_out(Shell *shell, Output *output, Origin origin) {
    for (bool has_more = true; has_more; output->text->length = 0) {
        struct ArrowArray rows;
        if (!osmia_fetch_arrow(shell->connection,
                               output->format == OUTPUT_JSON ? OSMIA_JSON : OSMIA_PRINTED, &rows))
            return shell_report_error(shell, origin);
        has_more = rows.release != NULL;
        if (has_more) {
            output_add(output, &rows);
            rows.release(&rows);
        } else {
            output_finish(output);
        }
        if (!print(shell, output->text->data, output->text->length))
            return false;
    }
    return true;
}

static bool print_rows(Shell *shell, Origin origin) {
    OutputFormat format = shell->format           ? shell->format
                          : isatty(STDOUT_FILENO) ? OUTPUT_TABLE
                                                  : OUTPUT_TSV;
    if (format == OUTPUT_TSV)
        return print_as_hive(shell, origin);
    Arena *arena = arena_create();
    Output output = output_start(shell->connection, format, terminal_width(), arena);
    bool is_printed = print_laid_out(shell, &output, origin);
    arena_destroy(arena);
    return is_printed;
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

static void print_time(const Shell *shell, OsmiaText text, double seconds) {
    if (osmia_column_count(shell->connection))
        fprintf(stderr, "Time taken: %.3f seconds, Fetched: %zu row(s)\n", seconds,
                osmia_row_count(shell->connection));
    else if (strncasecmp(text.data, "set", text.length < 3 ? text.length : 3) != 0)
        fprintf(stderr, "Time taken: %.3f seconds\n", seconds);
}

bool shell_run_statement(Shell *shell, OsmiaText text, Origin origin) {
    OsmiaConnection *connection = shell->connection;
    double start = seconds_now();
    if (!shell->is_silent && isatty(STDERR_FILENO))
        progress_start(&shell->progress, connection);
    bool succeeded = osmia_execute(connection, text) || shell_report_error(shell, origin);
    if (succeeded && osmia_column_count(connection) && !shell->prints_no_rows)
        succeeded = print_rows(shell, origin);
    progress_stop(&shell->progress);
    if (!shell->is_silent && !shell->lost_reader)
        print_notices(shell);
    if (!shell->is_silent && !shell->only_checks && succeeded)
        print_time(shell, text, seconds_now() - start);
    osmia_finish(connection);
    return succeeded;
}
