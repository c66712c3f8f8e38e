// Reads scripts from text, files and the terminal, and has the commands that are the shell's own.
#include "cli/shell.h"

#include "base/spawn.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    READ_BYTES = 1 << 16,
    MAX_SOURCE_DEPTH = 32,
    LINGER_MS = 20
};

typedef struct Reading {
    Shell *shell;
    OsmiaScript *script;
    const char *file;
    int descriptor;
    bool is_typed;
    Editor *editor; // for what is typed, if there is libedit
} Reading;

static OsmiaText trimmed(OsmiaText text) {
    while (text.length && isspace((unsigned char)text.data[text.length - 1]))
        text.length--;
    while (text.length && isspace((unsigned char)text.data[0]))
        text = (OsmiaText){text.data + 1, text.length - 1};
    return text;
}

// Whether the statement starts with this word. If so, `rest` is what follows it.
static bool starts_with_word(OsmiaText text, const char *word, OsmiaText *rest) {
    size_t length = strlen(word);
    if (text.length < length || strncasecmp(text.data, word, length) != 0 ||
        (text.length > length && !isspace((unsigned char)text.data[length])))
        return false;
    *rest = trimmed((OsmiaText){text.data + length, text.length - length});
    return true;
}

static bool run_source(Shell *shell, OsmiaText argument, Origin origin) {
    if (shell->source_depth == MAX_SOURCE_DEPTH)
        return shell_fail(shell, "SOURCE nests more than %d deep; does a script source itself?",
                          MAX_SOURCE_DEPTH);
    const char *substituted = osmia_substitute(shell->connection, argument);
    if (!substituted)
        return shell_report_error(shell, origin);
    char *path = strdup(substituted);
    shell->source_depth++;
    bool succeeded = path && shell_run_file(shell, path);
    shell->source_depth--;
    free(path);
    return succeeded;
}

static bool await_program(Shell *shell, pid_t id, const char *name) {
    int status;
    while (!waitpid(id, &status, WNOHANG)) {
        interrupts_wait(&shell->interrupts, -1, 0, 2);
        if (shell->interrupts.received)
            kill(-id, SIGKILL);
    }
    return !status || shell_fail(shell, "%s %s %d", name,
                                 WIFEXITED(status) ? "exited with status" : "was killed by signal",
                                 WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
}

// "!command". As in Hive, no shell sees it, and it has no input.
static bool run_program(Shell *shell, OsmiaText command, Origin origin) {
    const char *substituted = osmia_substitute(shell->connection, command);
    if (!substituted)
        return shell_report_error(shell, origin);
    if (shell->only_checks || shell->reads_only)
        return shell->only_checks ||
               shell_fail(shell,
                          "a command could change something, and the connection is read-only");
    Arena *arena = arena_create();
    Spawn spawn = {
        .words = spawn_split_words(arena, substituted),
        .streams = {open("/dev/null", O_RDONLY | O_CLOEXEC), STDOUT_FILENO, STDERR_FILENO}};
    pid_t id = spawn.words.count ? spawn_start(arena, &spawn) : 0;
    bool succeeded = !spawn.words.count || (id ? await_program(shell, id, spawn.words.items[0])
                                               : shell_fail(shell, "cannot run %s: %s",
                                                            spawn.words.items[0], strerror(errno)));
    close(spawn.streams[0]);
    arena_destroy(arena);
    return succeeded;
}

// False if the script must stop.
static bool run_one(Shell *shell, OsmiaText text, Origin origin) {
    OsmiaText rest;
    if ((starts_with_word(text, "quit", &rest) || starts_with_word(text, "exit", &rest)) &&
        !rest.length)
        shell->has_quit = true;
    if (shell->has_quit || shell->interrupts.received)
        return false;
    shell->statement_count++;
    bool succeeded = starts_with_word(text, "source", &rest) ? run_source(shell, rest, origin)
                     : text.length && text.data[0] == '!'
                         ? run_program(shell, (OsmiaText){text.data + 1, text.length - 1}, origin)
                         : shell_run_statement(shell, text, origin);
    return (succeeded || shell->only_checks ||
            shell_setting_is_on(shell, "hive.cli.errors.ignore")) &&
           !shell->has_quit && !shell->interrupts.received;
}

static const char *make_prompt(const Reading *reading, char *room, size_t size) {
    const Shell *shell = reading->shell;
    char name[320] = "osmia";
    if (shell_setting_is_on(shell, "hive.cli.print.current.db"))
        snprintf(name, sizeof name, "osmia (%s)", osmia_database(shell->connection));
    snprintf(room, size, "%*s> ", (int)strlen(name),
             osmia_script_pending(reading->script) ? "" : name);
    return room;
}

static bool read_edited(const Reading *reading, const char *prompt) {
    Bytes line = editor_read(reading->editor, prompt, osmia_script_pending(reading->script));
    if (reading->shell->interrupts.received)
        return false;
    osmia_script_add(reading->script, (OsmiaText){line.data, line.length});
    return true;
}

// While text keeps coming it reads as much again as is pending, so a long string is not looked
// through once for every piece.
static bool read_more(const Reading *reading) {
    Shell *shell = reading->shell;
    size_t wanted = osmia_script_pending(reading->script);
    char piece[READ_BYTES];
    if (reading->editor)
        return read_edited(reading, make_prompt(reading, piece, sizeof piece));
    if (reading->is_typed) {
        fputs(make_prompt(reading, piece, sizeof piece), stdout);
        fflush(stdout);
    }
    for (size_t total = 0; !total || (wanted > READ_BYTES && total < wanted);) {
        if (!interrupts_wait(&shell->interrupts, reading->descriptor, POLLIN,
                             total ? LINGER_MS : -1))
            return !shell->interrupts.received;
        ssize_t count = read(reading->descriptor, piece, sizeof piece);
        if (count < 0 && (errno == EINTR || errno == EAGAIN))
            continue;
        if (count < 0) {
            shell->has_quit |= reading->is_typed;
            return shell_fail(shell, "cannot read %s: %s",
                              reading->file ? reading->file : "standard input", strerror(errno));
        }
        osmia_script_add(reading->script, (OsmiaText){piece, (size_t)count});
        if (!count)
            break;
        total += (size_t)count;
    }
    return true;
}

static bool run_statements(const Reading *reading) {
    for (;;) {
        OsmiaText text;
        Origin origin = {.file = reading->file};
        OsmiaScriptState state = osmia_script_next(reading->script, &text, &origin.line);
        if (state == OSMIA_SCRIPT_ENDED)
            return true;
        if (state == OSMIA_SCRIPT_REFUSED)
            return shell_fail(reading->shell, "%.*s", (int)text.length, text.data);
        if (reading->is_typed)
            origin.line = 1;
        if (!(state == OSMIA_SCRIPT_STATEMENT ? run_one(reading->shell, text, origin)
                                              : read_more(reading)))
            return false;
    }
}

static bool run_script(Reading reading, const char *text) {
    reading.script = osmia_script_create();
    if (text) {
        osmia_script_add(reading.script, (OsmiaText){text, strlen(text)});
        osmia_script_add(reading.script, (OsmiaText){0});
    }
    bool succeeded = run_statements(&reading);
    osmia_script_destroy(reading.script);
    return succeeded;
}

bool shell_run_text(Shell *shell, const char *text) {
    return run_script((Reading){.shell = shell, .descriptor = -1}, text);
}

bool shell_run_file(Shell *shell, const char *path) {
    if (strncmp(path, "file:/", strlen("file:/")) == 0)
        path += strlen("file:");
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return shell_fail(shell, "cannot open %s: %s", path, strerror(errno));
    bool succeeded =
        run_script((Reading){.shell = shell, .file = path, .descriptor = descriptor}, NULL);
    close(descriptor);
    return succeeded;
}

bool shell_run_standard_input(Shell *shell) {
    Reading reading = {.shell = shell,
                       .descriptor = STDIN_FILENO,
                       .is_typed = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO)};
    if (!reading.is_typed)
        return run_script(reading, NULL);
    Arena *arena = arena_create();
    reading.editor = editor_open(shell->connection, &shell->interrupts, arena);
    if (!shell->is_silent)
        printf("Osmia %s. A statement ends with \";\". Tab completes, and Ctrl-D quits.\n",
               osmia_version());
    // An error or Ctrl-C drops only what was typed so far.
    while (!run_script(reading, NULL) && !shell->has_quit &&
           (shell->interrupts.received == SIGINT || !shell->interrupts.received)) {
        if (shell->interrupts.received)
            putchar('\n');
        interrupts_clear(&shell->interrupts);
    }
    arena_destroy(arena);
    if (!shell->has_quit)
        putchar('\n');
    shell->failure_count = 0;
    return !shell->interrupts.received;
}
