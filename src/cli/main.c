// The osmia program.
#include "base/properties.h"
#include "cli/fetch_hive.h"
#include "cli/options.h"
#include "cli/shell.h"
#include "cli/worker.h"
#include "fs/fs.h"
#include "parse/quote.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

typedef struct Program {
    Arena *arena;
    Options options;
    Shell shell;
} Program;

static bool assign(Shell *shell, const char *prefix, TextList assignments, Arena *arena) {
    FOR_EACH (assignment, assignments) {
        const char *equals = strchr(*assignment, '=');
        const char *name =
            arena_format(arena, "%s%.*s", prefix, BYTES_FORMAT(bytes_between(*assignment, equals)));
        if (!osmia_set(shell->connection, name, equals + 1))
            return shell_report_error(shell, (Origin){0});
    }
    return true;
}

static bool use_database(Shell *shell, const char *name, Arena *arena) {
    Buffer *statement = buffer_create(arena);
    buffer_append_text(statement, "USE ");
    quote_name(statement, name);
    return osmia_execute(shell->connection, (OsmiaText){statement->data, statement->length}) ||
           shell_report_error(shell, (Origin){.line = 1});
}

// Where Hive's own command line looks.
static TextList find_hiverc(Arena *arena) {
    static const char *const places[][2] = {
        {"HIVE_HOME", "bin/.hiverc"}, {"HIVE_CONF_DIR", ".hiverc"}, {"HOME", ".hiverc"}};
    TextList found = {0};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        const char *folder = getenv(places[i][0]);
        if (folder && *folder && access(fs_join(arena, folder, places[i][1]), F_OK) == 0)
            LIST_PUSH(arena, found, fs_join(arena, folder, places[i][1]));
    }
    return found;
}

// Sorts, joins and groups spill at half of a session's memory. The rest is for what cannot.
static bool limit_session_memory(const Program *program, Shell *shell) {
    size_t most = (size_t)program->options.session_memory_bytes;
    if (!most)
        most = size_of_text(osmia_get(shell->connection, "osmia.memory.limit")) / 6 * 5;
#if !defined __SANITIZE_ADDRESS__ && !defined __SANITIZE_THREAD__
    setrlimit(RLIMIT_DATA, &(struct rlimit){most, most});
#endif
    return osmia_set(shell->connection, "osmia.memory.limit",
                     arena_format(program->arena, "%zuMB", most >> 21)) ||
           shell_report_error(shell, (Origin){0});
}

// A guest's rights come last, so that the operator's own files can do what a client cannot.
static bool prepare(const Program *program, Shell *shell) {
    const Options *options = &program->options;
    Arena *arena = program->arena;
    bool is_server = options->command & (COMMAND_SERVE | COMMAND_SESSION);
    if (options->command == COMMAND_CHECK)
        osmia_rehearse(shell->connection);
    osmia_restrict(shell->connection, &(OsmiaRights){.reads_only = options->rights.reads_only});
    if ((options->command == COMMAND_SESSION && !limit_session_memory(program, shell)) ||
        !assign(shell, "", options->settings, arena) ||
        !assign(shell, "hivevar:", options->variables, arena) ||
        (options->database && !use_database(shell, options->database, arena)))
        return false;
    TextList files =
        options->initial_files.count || is_server ? options->initial_files : find_hiverc(arena);
    shell->is_silent = true;
    FOR_EACH (file, files) {
        if (!shell_run_file(shell, *file))
            return false;
    }
    shell->is_silent = options->is_silent;
    osmia_restrict(shell->connection, &options->rights);
    return true;
}

static void run(Program *program) {
    const Options *options = &program->options;
    Shell *shell = &program->shell;
    FOR_EACH (query, options->queries) {
        if (!shell_run_text(shell, *query))
            return;
    }
    if (options->script_files.count)
        shell_run_file(shell, options->script_files.items[0]);
    else if (!options->queries.count)
        shell_run_standard_input(shell);
}

static void check(Program *program) {
    Shell *shell = &program->shell;
    FOR_EACH (file, program->options.script_files) {
        shell_run_file(shell, *file);
        shell->has_quit = false;
    }
    printf("%zu of %zu statements would fail.\n", shell->failure_count, shell->statement_count);
}

static OsmiaConnection *connect_again(void *owner) {
    const Program *program = owner;
    Shell shell = {.connection = osmia_open(program->options.warehouse),
                   .interrupts.descriptor = -1,
                   .prints_no_rows = true};
    if (prepare(program, &shell))
        return shell.connection;
    osmia_close(shell.connection);
    return NULL;
}

static bool wait_for_request(void *program) {
    return interrupts_wait(&((Program *)program)->shell.interrupts, STDIN_FILENO, POLLIN, -1);
}

// The settings and the warehouse are tried once here, so that a mistake stops the server at once.
static int serve(Program *program) {
    static const char trial[] = "DESCRIBE DATABASE default";
    Shell *shell = &program->shell;
    shell->interrupts.descriptor = -1;
    bool is_ready = prepare(program, shell) &&
                    (osmia_execute(shell->connection, (OsmiaText){trial, strlen(trial)}) ||
                     shell_report_error(shell, (Origin){0}));
    const char *warehouse = fs_normalize(
        osmia_get(shell->connection, "hive.metastore.warehouse.dir"), program->arena, &(Error){0});
    osmia_close(shell->connection);
    int status = is_ready ? server_run(&program->options.server, warehouse) : EXIT_FAILURE;
    arena_destroy(program->arena);
    return status;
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
static int finish(Program *program) {
    Shell *shell = &program->shell;
    // The server takes EXIT_FAILURE to mean that a session ran out of memory.
    int status = !shell->failure_count                         ? EXIT_SUCCESS
                 : program->options.command == COMMAND_SESSION ? EXIT_USAGE
                                                               : EXIT_FAILURE;
    int number = shell->lost_reader ? SIGPIPE : shell->interrupts.received;
    fflush(stdout);
    interrupts_stop(&shell->interrupts);
#ifdef __SANITIZE_ADDRESS__
    osmia_close(shell->connection);
    arena_destroy(program->arena);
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
    signal(SIGXFSZ, SIG_IGN); // so that the write fails, and says why
    Program program = {.arena = arena_create()};
    program.options = options_read(count, arguments, program.arena);
    Command command = program.options.command;
    if (command == COMMAND_FETCH_HIVE)
        return fetch_hive();
    Shell *shell = &program.shell;
    *shell = (Shell){.connection = osmia_open(program.options.warehouse),
                     .format = program.options.format,
                     .prints_no_rows = command != COMMAND_RUN,
                     .only_checks = command == COMMAND_CHECK,
                     .reads_only = program.options.rights.reads_only};
    if (command == COMMAND_SERVE)
        return serve(&program);
    if (command == COMMAND_SESSION)
        prctl(PR_SET_NAME, "osmia");
    if (!interrupts_start(&shell->interrupts, shell->connection)) {
        shell_fail(shell, "cannot start a thread");
        _exit(EXIT_FAILURE);
    }
    bool is_prepared = command != COMMAND_WORKER && prepare(&program, shell);
    if (command == COMMAND_WORKER)
        worker_run(shell->connection);
    else if (is_prepared && command == COMMAND_SESSION)
        session_serve(shell->connection, (SessionSetup){&program, connect_again, wait_for_request});
    else if (is_prepared)
        (command == COMMAND_CHECK ? check : run)(&program);
    return finish(&program);
}
