#include "execute/process.h"

#include "base/spawn.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PIPE_BYTES = 1 << 20,
    WAIT_MS = 50,
    LONGEST_VARIABLE = 20 << 10,

    LAST_ERROR_BYTES = 600,
};

enum {
    INPUT,
    OUTPUT,
    ERRORS,
    STREAM_COUNT
};

struct Process {
    const Context *context;
    const char *command;
    pid_t id;
    bool has_exited;
    siginfo_t ending;
    int ends[STREAM_COUNT]; // ours; -1 once closed
    // We keep the script's end of its input open too, so that a write can never raise SIGPIPE.
    int far_ends[STREAM_COUNT];
    Buffer *errors;        // the end of what it has written there
    size_t reported_bytes; // of those
};

// The settings, under names such as hive_exec_parallel, and our own variables. No secret of either.
static TextList make_environment(const Context *context, const char *folder, Arena *arena) {
    Properties variables = {0};
    for (char **variable = environ; *variable; variable++) {
        const char *equals = strchrnul(*variable, '=');
        properties_set(arena, &variables, arena_copy_text(arena, bytes_between(*variable, equals)),
                       bytes_of(equals + (*equals != 0)));
    }
    FOR_EACH (setting, *context->settings) {
        char *name = arena_copy_text(arena, bytes_of(setting->key));
        for (char *letter = name; *letter; letter++)
            *letter = (char)(isalnum((unsigned char)*letter) ? *letter : '_');
        if (!property_is_secret(setting->key) && setting->value.length <= LONGEST_VARIABLE)
            properties_set(arena, &variables, name, setting->value);
    }
    properties_set(
        arena, &variables, "HIVE_SCRIPT_OPERATOR_ID",
        bytes_of(arena_format(arena, "SCR_%zu", (size_t)(uintptr_t)arena / 64 % 1000000)));
    if (folder)
        properties_set(
            arena, &variables, "PATH",
            bytes_of(arena_format(arena, "%s:%s",
                                  properties_get(&variables, "PATH", "/usr/bin:/bin"), folder)));
    TextList lines = {0};
    FOR_EACH (variable, variables) {
        if (!property_is_secret(variable->key))
            LIST_PUSH(arena, lines,
                      arena_format(arena, "%s=%s", variable->key, variable->value.data));
    }

    return lines;
}

static bool launch(Process *process, Arena *arena, Error *error) {
    const char *folder =
        arena_format(arena, "%s/" RESOURCE_FOLDER_NAME, process->context->scratch_folder);
    folder = access(folder, X_OK) == 0 ? folder : NULL;
    TextList words = spawn_split_words(arena, process->command);
    if (!words.count)
        return error_set(error, "the script's command is empty");
    const char *added = folder ? arena_format(arena, "%s/%s", folder, words.items[0]) : NULL;
    if (added && access(added, X_OK) == 0)
        words.items[0] = added;
    Spawn spawn = {
        words,
        make_environment(process->context, folder, arena),
        folder,
        {process->far_ends[INPUT], process->far_ends[OUTPUT], process->far_ends[ERRORS]}};
    process->id = spawn_start(arena, &spawn);
    // As in Java, a file with no #! line is a shell script.
    if (errno == ENOEXEC) {
        spawn.words = spawn_split_words(arena, "/bin/sh");
        FOR_EACH (word, words)
            LIST_PUSH(arena, spawn.words, *word);
        process->id = spawn_start(arena, &spawn);
    }
    if (process->id)
        return true;
    error_set_errno(error, "cannot run the script \"%s\"", process->command);
    return error_hint(
        error,
        "a script that is not on the PATH needs ADD FILE, and a #! line that ends without a CR.");
}

static void close_end(int *end) {
    if (*end >= 0)
        close(*end);
    *end = -1;
}

// The script stays a zombie until now, so that its group's id cannot have gone to another.
static void end_process(void *opaque) {
    Process *process = opaque;
    if (process->id) {
        kill(-process->id, SIGKILL);
        waitpid(process->id, NULL, 0);
    }
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        close_end(&process->ends[stream]);
        close_end(&process->far_ends[stream]);
    }
}

static bool open_pipes(Process *process, Error *error) {
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        int ends[2];
        if (pipe2(ends, O_CLOEXEC) != 0)
            return error_set_errno(error, "cannot make a pipe for the script \"%s\"",
                                   process->command);
        process->ends[stream] = ends[stream == INPUT];
        process->far_ends[stream] = ends[stream != INPUT];
        fcntl(process->ends[stream], F_SETFL, O_NONBLOCK);
        if (stream != ERRORS)
            fcntl(process->ends[stream], F_SETPIPE_SZ, PIPE_BYTES);
    }
    return true;
}

Process *process_start(const Context *context, const char *command, Arena *arena, Error *error) {
    Process *process =
        ARENA_MAKE(arena, Process, .context = context, .command = command, .ends = {-1, -1, -1},
                   .far_ends = {-1, -1, -1}, .errors = buffer_create(arena));
    arena_on_release(arena, end_process, process);
    if (!open_pipes(process, error) || !launch(process, arena, error))
        return NULL;
    close_end(&process->far_ends[OUTPUT]);
    close_end(&process->far_ends[ERRORS]);
    return process;
}

void process_close_input(Process *process) {
    close_end(&process->ends[INPUT]);
}

// How much was read. A stream that has ended is closed.
static size_t read_stream(Process *process, int stream, char *bytes, size_t capacity) {
    ssize_t length = process->ends[stream] < 0 ? 0 : read(process->ends[stream], bytes, capacity);
    if (length == 0)
        close_end(&process->ends[stream]);
    return length > 0 ? (size_t)length : 0;
}

static void report_lines(Process *process) {
    Bytes rest = bytes_after(buffer_bytes(process->errors), process->reported_bytes);
    const char *last_break = memrchr(rest.data, '\n', rest.length);
    if (process->ends[ERRORS] >= 0)
        rest.length = last_break ? (size_t)(last_break - rest.data) + 1 : 0;
    process->reported_bytes += rest.length;
    if (bytes_trim(rest).length)
        notices_add_printed(process->context->notices, process->command, bytes_trim(rest));
}

static size_t read_errors(Process *process) {
    Buffer *errors = process->errors;
    size_t length =
        read_stream(process, ERRORS, buffer_reserve(errors, PIPE_BYTES / 16), PIPE_BYTES / 16);
    errors->length += length;
    report_lines(process);
    size_t dropped = errors->length - min_size(errors->length, LAST_ERROR_BYTES);
    memmove(errors->data, errors->data + dropped, errors->length -= dropped);
    process->reported_bytes -= min_size(process->reported_bytes, dropped);
    return length;
}

static bool check_ending(Process *process, Bytes unsent, Error *error) {
    const siginfo_t *ending = &process->ending;
    Bytes last_words = bytes_trim(buffer_bytes(process->errors));
    if (ending->si_code != CLD_EXITED || ending->si_status)
        return error_set(error, "the script \"%s\" %s %d%s%.*s", process->command,
                         ending->si_code == CLD_EXITED ? "exited with status"
                                                       : "was killed by signal",
                         ending->si_status, last_words.length ? ", after it wrote:\n" : "",
                         BYTES_FORMAT(last_words));
    if (!unsent.length || properties_flag(process->context->settings,
                                          "hive.exec.script.allow.partial.consumption", false))
        return true;
    error_set(error, "the script \"%s\" exited before it had read all its rows", process->command);
    return error_hint(error,
                      "if it means to, SET hive.exec.script.allow.partial.consumption=true.");
}

bool process_exchange(Process *process, Bytes *input, char *output, size_t capacity, size_t *length,
                      bool *has_ended, Error *error) {
    ssize_t sent = input->length ? write(process->ends[INPUT], input->data, input->length) : 0;
    *input = bytes_after(*input, sent > 0 ? (size_t)sent : 0);
    *length = read_stream(process, OUTPUT, output, capacity);
    if (sent > 0 || *length || read_errors(process))
        return context_continues(process->context, error);
    // Nothing has moved since it exited. What it started may still have rows to print.
    bool had_exited = process->has_exited;
    *has_ended = had_exited && (process->ends[OUTPUT] < 0 || process->ending.si_status);
    if (*has_ended)
        return check_ending(process, *input, error);
    waitid(P_PID, (id_t)process->id, &process->ending, WEXITED | WNOHANG | WNOWAIT);
    process->has_exited = process->ending.si_pid != 0;
    struct pollfd waits[] = {{input->length ? process->ends[INPUT] : -1, POLLOUT, 0},
                             {process->ends[OUTPUT], POLLIN, 0},
                             {process->ends[ERRORS], POLLIN, 0}};
    if (process->has_exited == had_exited)
        poll(waits, COUNT_OF(waits), process->ends[OUTPUT] < 0 ? 1 : WAIT_MS);
    return context_continues(process->context, error);
}
