// The osmia program.
#include "cli/fetch_hive.h"
#include "cli/options.h"
#include "cli/shell.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static bool assign(Shell *shell, Assignment assignment) {
    const char *equals = strchr(assignment.text, '=');
    char *name;
    if (asprintf(&name, "%s%.*s", assignment.prefix, (int)(equals - assignment.text),
                 assignment.text) < 0)
        return shell_fail(shell, "out of memory");
    bool assigned =
        osmia_set(shell->connection, name, equals + 1) || shell_report_error(shell, (Origin){0});
    free(name);
    return assigned;
}

static bool use_database(Shell *shell, const char *name) {
    char *statement;
    if (strchr(name, '`'))
        return shell_fail(shell, "the name after --database cannot hold a back quote");
    if (asprintf(&statement, "USE `%s`", name) < 0)
        return shell_fail(shell, "out of memory");
    bool used = osmia_execute(shell->connection, (OsmiaText){statement, strlen(statement)}) ||
                shell_report_error(shell, (Origin){.line = 1});
    free(statement);
    return used;
}

static bool prepare(Shell *shell, const Options *options) {
    for (size_t i = 0; i < options->assignment_count; i++)
        if (!assign(shell, options->assignments[i]))
            return false;
    if (options->database && !use_database(shell, options->database))
        return false;
    shell->is_silent = true;
    for (size_t i = 0; i < options->initial_file_count; i++)
        if (!shell_run_file(shell, options->initial_files[i]))
            return false;
    shell->is_silent = options->is_silent;
    return true;
}

static void run(Shell *shell, const Options *options) {
    if (!prepare(shell, options))
        return;
    for (size_t i = 0; i < options->query_count && shell_run_text(shell, options->queries[i]); i++)
        continue;
    if (options->script_file)
        shell_run_file(shell, options->script_file);
    else if (!options->query_count)
        shell_run_standard_input(shell);
}

// A write to many partitions keeps many files open.
static void allow_open_files(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

// Otherwise a file of the warehouse could take the place of one that was closed, and be printed to.
static void fill_standard_descriptors(void) {
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
            exit(EXIT_FAILURE);
}

// Freeing everything takes time that only a leak checker has a use for.
static int finish(Shell *shell, Options *options) {
    int status = shell->has_failed ? EXIT_FAILURE : EXIT_SUCCESS;
    int number = shell->lost_reader ? SIGPIPE : shell->interrupts.received;
    fflush(stdout);
    interrupts_stop(&shell->interrupts);
    options_free(options);
#ifdef __SANITIZE_ADDRESS__
    osmia_close(shell->connection);
    if (number)
        die_of_signal(number);
    return status;
#else
    osmia_abandon(shell->connection);
    if (number)
        die_of_signal(number);
    _exit(status);
#endif
}

int main(int count, char **arguments) {
    fill_standard_descriptors();
    allow_open_files();
    if (count == 2 && strcmp(arguments[1], "fetch-hive") == 0)
        return fetch_hive();
    Options options = options_read(count, arguments);
    Shell shell = {.connection = osmia_open(options.warehouse)};
    if (!interrupts_start(&shell.interrupts, shell.connection)) {
        shell_fail(&shell, "cannot start a thread");
        _exit(EXIT_FAILURE);
    }
    run(&shell, &options);
    return finish(&shell, &options);
}
