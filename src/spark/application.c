#include "spark/application.h"

#include "base/resources.h"
#include "base/retry.h"
#include "base/spawn.h"
#include "fs/fs.h"
#include "java/glue.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define JAR_NAME "osmia-spark.jar"

enum {
    WAIT_SLICE_MS = 50,
    STOPPING_PATIENCE_MS = 20000,
};

#define GLUE(X) X(Driver) X(Message) X(Stage) X(Worker)
#define EMBED(name) GLUE_EMBED("spark/glue", name)

GLUE(EMBED)
static const GlueSource sources[] = {GLUE(GLUE_LISTED)};

static const char *find_submit(Arena *arena, Error *error) {
    const char *home = getenv("SPARK_HOME");
    bool has_home = home && *home;
    const char *path = spawn_find_program(arena, has_home ? fs_join(arena, home, "bin/spark-submit")
                                                          : "spark-submit");
    if (path)
        return path;
    error_format(error, "hive.execution.engine is spark, but %s",
                 has_home ? arena_format(arena, "SPARK_HOME, %s, has no bin/spark-submit", home)
                          : "SPARK_HOME is not set and there is no spark-submit on the PATH");
    error_format_hint(error, "point SPARK_HOME at Spark, or pip install pyspark. With "
                             "hive.execution.engine=mr, statements run on this machine.");
    return NULL;
}

// Run by spark-submit, the compiler sees the very classes that the driver will.
static bool build_jar(const void *submit, const char *folder, TextList paths, Arena *arena,
                      Error *error) {
    const char *compiler[] = {submit,
                              "--master",
                              "local",
                              "--deploy-mode",
                              "client",
                              "--class",
                              "com.sun.tools.javac.Main",
                              "spark-internal",
                              "-nowarn",
                              "-proc:none",
                              "-d",
                              folder};
    const char *packer[] = {
        java_tool(arena, "jar"), "cf", fs_join(arena, folder, JAR_NAME), "-C", folder, "osmia"};
    TextList words = {compiler, COUNT_OF(compiler), 0};
    FOR_EACH (path, paths)
        LIST_PUSH(arena, words, *path);
    if (tool_run(words, arena, NULL, error) &&
        tool_run((TextList){packer, COUNT_OF(packer), 0}, arena, NULL, error))
        return true;
    error_format_prefix(error, "cannot build the glue for Spark");
    return error_hint(error, "it needs Spark 3.5 or later, on a JDK of version 11 or later.");
}

static const char *find_jar(const char *submit, Arena *arena, Error *error) {
    struct stat status = {0};
    stat(submit, &status);
    const char *surroundings =
        arena_format(arena, "%s %lld", fs_resolve(submit, arena), (long long)status.st_mtime);
    Glue glue = {sources, COUNT_OF(sources), surroundings, submit, build_jar};
    const char *folder = glue_build(&glue, arena, error);
    return folder ? fs_join(arena, folder, JAR_NAME) : NULL;
}

static Properties spark_settings(const Context *context, Arena *arena) {
    Properties chosen = {0};
    FOR_EACH (setting, *context->settings) {
        if (bytes_start_with(bytes_of(setting->key), bytes_of("spark.")))
            properties_set(arena, &chosen, setting->key, setting->value);
    }
    return properties_sorted(arena, &chosen);
}

// Anyone on the machine can read a command line, so secrets follow in the first message.
static TextList submit_command(const char *submit, const char *jar, Properties settings,
                               Arena *arena) {
    const char *fixed[] = {submit, "--deploy-mode", "client", "--class", "osmia.spark.Driver"};
    TextList words = {arena_copy(arena, fixed, sizeof fixed), COUNT_OF(fixed), 0};
    FOR_EACH (setting, settings) {
        if (property_is_secret(setting->key))
            continue;
        LIST_PUSH(arena, words, "--conf");
        LIST_PUSH(arena, words, arena_format(arena, "%s=%s", setting->key, setting->value.data));
    }
    LIST_PUSH(arena, words, jar);
    return words;
}

static bool has_exited(const Application *application) {
    siginfo_t ending = {0};
    waitid(P_PID, (id_t)application->id, &ending, WEXITED | WNOHANG | WNOWAIT);
    return ending.si_pid != 0;
}

// At the end of its input, the driver gives its executors back and exits.
static void stop_application(void *resource) {
    Application *application = resource;
    close(application->conduit.input);
    int64_t until_ms = monotonic_ms() + (application->is_broken ? 0 : STOPPING_PATIENCE_MS);
    while (application->id && !has_exited(application) && monotonic_ms() < until_ms)
        usleep(WAIT_SLICE_MS * 1000);
    if (application->id) {
        kill(-application->id, SIGKILL);
        waitpid(application->id, NULL, 0);
    }
    close(application->log);
}

static int open_log(const Context *context, Error *error) {
    const char *path = properties_get(context->settings, SPARK_LOG_SETTING, "");
    int log = *path ? open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600)
                    : memfd_create("spark", MFD_CLOEXEC);
    if (log < 0)
        error_format_errno(error, "cannot open Spark's log %s", path);
    return log;
}

static bool launch(Application *application, TextList words, Error *error) {
    Arena *arena = application->arena;
    int ends[2] = {-1, -1};
    bool is_paired = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;
    application->conduit = (Conduit){ends[0], ends[0], true, buffer_create(arena)};
    arena_on_release(arena, stop_application, application);
    Spawn spawn = {.words = words, .streams = {ends[1], application->log, application->log}};
    application->id = is_paired ? spawn_start(arena, &spawn) : 0;
    if (!application->id)
        error_format_errno(error, "cannot run %s", words.items[0]);
    close(ends[1]);
    return application->id != 0;
}

static Bytes start_request(const Context *context, Properties settings, Arena *arena) {
    Buffer *body = buffer_create(arena);
    const char *memory =
        properties_get(context->settings, TASK_MEMORY_SETTING, TASK_MEMORY_DEFAULT);
    message_add_number(body, size_of_text(memory) >> 20);
    message_add_number(body, *properties_get(context->settings, SPARK_LOG_SETTING, "") != '\0');
    FOR_EACH (setting, settings) {
        if (!property_is_secret(setting->key))
            continue;
        message_add_bytes(body, bytes_of(setting->key));
        message_add_bytes(body, setting->value);
    }
    return buffer_bytes(body);
}

static Application *start_application(const Context *context, const char *description, Arena *arena,
                                      Error *error) {
    Properties settings = spark_settings(context, arena);
    const char *submit = find_submit(arena, error);
    const char *jar = submit ? find_jar(submit, arena, error) : NULL;
    int log = jar ? open_log(context, error) : -1;
    if (log < 0)
        return NULL;
    Application *application = ARENA_MAKE(
        arena, Application, arena, arena_copy_text(arena, bytes_of(description)), .log = log);
    Message request = {MESSAGE_START, start_request(context, settings, arena)};
    if (launch(application, submit_command(submit, jar, settings, arena), error) &&
        application_ask(application, context, request, (ReplyTaker){0}, error))
        return application;
    error_format_prefix(error, "cannot start Spark");
    return NULL;
}

typedef struct Holder {
    Arena *arena;
    Application *current;
} Holder;

static void *create_holder(Arena *arena) {
    return ARENA_MAKE(arena, Holder, .arena = arena_create_child(arena));
}

static const char *describe_settings(const Context *context, Arena *arena) {
    Properties settings = spark_settings(context, arena);
    Buffer *text = buffer_create(arena);
    FOR_EACH (setting, settings)
        buffer_format(text, "%s=%s\n", setting->key, setting->value.data);
    buffer_format(text, "%s\n%s", properties_get(context->settings, SPARK_LOG_SETTING, ""),
                  properties_get(context->settings, TASK_MEMORY_SETTING, ""));
    return buffer_text(text);
}

Application *application_find(const Context *context, Error *error) {
    // Spark's settings can name code to run.
    if (!context_allows(context, ACCESS_COMMAND, "spark-submit", error))
        return NULL;
    Holder *holder = context_resource(context, "spark", create_holder);
    Application *current = holder->current;
    Arena *arena = arena_create();
    const char *description = describe_settings(context, arena);
    Message ping = {MESSAGE_PING, {"", 0}};
    if (!current || current->is_broken || !text_equal(current->settings, description) ||
        !application_ask(current, context_without_cancellation(context, arena), ping,
                         (ReplyTaker){0}, error)) {
        arena_reset(holder->arena);
        holder->current = start_application(context, description, holder->arena, error);
    }
    if (!holder->current)
        arena_reset(holder->arena);
    arena_destroy(arena);
    return holder->current;
}

static bool report_end(Application *application, Error *error) {
    Arena *arena = arena_create();
    application->is_broken = true;
    const char *last_words = java_log_tail(arena, application->log);
    error_format(error, "Spark's driver has ended%s%s", *last_words ? ", after it wrote:\n" : "",
                 last_words);
    error_format_hint(error, "set " SPARK_LOG_SETTING " to keep all of its log.");
    arena_destroy(arena);
    return false;
}

static bool is_last(Message message) {
    return message.kind == MESSAGE_DONE || message.kind == MESSAGE_FAILED;
}

// A driver that has yet to start has no tasks to wait for.
static void cancel_request(Application *application) {
    const Conduit *conduit = &application->conduit;
    int64_t until_ms = monotonic_ms() + (application->slot_count ? STOPPING_PATIENCE_MS : 0);
    Message message = {.kind = MESSAGE_CANCEL};
    Error ignored;
    bool is_open = conduit_send(conduit, MESSAGE_CANCEL, (Bytes){"", 0}, &ignored);
    while (is_open && !is_last(message) && monotonic_ms() < until_ms)
        is_open =
            !conduit_wait(conduit, WAIT_SLICE_MS) || conduit_receive(conduit, &message, &ignored);
    application->is_broken = !is_open || !is_last(message);
}

bool application_ask(Application *application, const Context *context, Message request,
                     ReplyTaker taker, Error *error) {
    const Conduit *conduit = &application->conduit;
    if (!conduit_send(conduit, request.kind, request.body, error))
        return request.body.length <= MESSAGE_MAX_BYTES && report_end(application, error);
    for (Message message; context_continues(context, error);) {
        if (!conduit_wait(conduit, WAIT_SLICE_MS))
            continue;
        if (!conduit_receive(conduit, &message, error))
            return report_end(application, error);
        if (message.kind == MESSAGE_FAILED)
            return message_to_error(message.body, error);
        if (message.kind == MESSAGE_DONE) {
            application->slot_count = max_size(message_first_number(message.body), 1);
            return true;
        }
        if (taker.take && !taker.take(taker.owner, message.body, error))
            break;
    }
    cancel_request(application);
    return false;
}
