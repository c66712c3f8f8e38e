#include "java/classes.h"

#include "base/spawn.h"
#include "fs/fs.h"
#include "java/java.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

// clang-format off
#define GLUE(X) \
    X(AggregateTask) X(Channel) X(CodingTask) X(FunctionTask) X(Host) X(InputFiles) X(Invoker) \
    X(KeyTask) X(ThriftSchema) X(Launcher) X(UserLoader) X(OutputFiles) X(RecordWriter) X(Records) \
    X(RowReader) X(ScalarTask) X(SimpleEvaluator) X(StorageTask) X(TableTask) X(Task)
// clang-format on
#define EMBED(name)                                                        \
    __asm__(".pushsection .rodata\nglue_" #name ":\n"                      \
            ".incbin \"java/glue/" #name ".java\"\n.byte 0\n.popsection"); \
    extern const char glue_##name[] __attribute__((visibility("hidden")));
#define LISTED(name) {#name ".java", glue_##name},

GLUE(EMBED)
static const struct {
    const char *name;
    const char *text;
} sources[] = {GLUE(LISTED)};

// These files are Osmia's own, whatever a statement may touch.
static const Context unrestricted = {0};

const char *java_tool(Arena *arena, const char *name) {
    const char *home = getenv("JAVA_HOME");
    return home && *home ? arena_format(arena, "%s/bin/%s", home, name) : name;
}

const char *java_log_tail(Arena *arena, int log) {
    char tail[600];
    off_t end = lseek(log, 0, SEEK_END);
    ssize_t length = pread(log, tail, sizeof tail, end - (off_t)min_size(sizeof tail, (size_t)end));
    return arena_copy_text(arena, bytes_trim((Bytes){tail, length > 0 ? (size_t)length : 0}));
}

static void add_jars(Arena *arena, const char *folder, const char *pattern, TextList *jars) {
    glob_t found = {0};
    if (folder && *folder)
        glob(fs_join(arena, folder, pattern), GLOB_BRACE, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        bool is_new = true;
        FOR_EACH (jar, *jars)
            is_new &= !text_equal(*jar, found.gl_pathv[i]);
        if (is_new)
            LIST_PUSH(arena, *jars, arena_copy_text(arena, bytes_of(found.gl_pathv[i])));
    }
    globfree(&found);
}

TextList java_user_jars(const Context *context, Arena *arena) {
    const char *lists[] = {properties_get(context->settings, ADDED_JARS_SETTING, NULL),
                           properties_get(context->settings, "hive.aux.jars.path", NULL),
                           getenv("HIVE_AUX_JARS_PATH")};
    TextList jars = {0};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        Bytes rest = bytes_of(lists[i] ? lists[i] : "");
        for (Bytes part; bytes_next_part(&rest, ',', &part) && part.length;) {
            const char *path = fs_normalize(arena_copy_text(arena, part), arena, &(Error){0});
            if (path)
                LIST_PUSH(arena, jars, path);
            add_jars(arena, path, "*.jar", &jars);
        }
    }
    return jars;
}

// The JVM opens jars in order until it finds a class, so those that it will need come first.
static bool list_classes(const Context *context, Arena *arena, TextList *jars, Error *error) {
    const char *hive = properties_get(context->settings, HIVE_HOME_SETTING, "");
    add_jars(arena, hive, "lib/hive-exec-*.jar", jars);
    if (!jars->count) {
        error_format(error, "Java code needs Hive's classes, and %s/lib has no hive-exec jar",
                     hive);
        return error_hint(error, "set HIVE_HOME, or get them from Maven with: osmia fetch-hive");
    }
    add_jars(arena, hive,
             "lib/"
             "{hadoop-common,slf4j-api,hadoop-mapreduce-client-core,commons-*,woodstox,stax2,"
             "hadoop-shaded}-*.jar",
             jars);
    add_jars(arena, hive, "lib/*.jar", jars);
    add_jars(arena, getenv("HADOOP_HOME"), "share/hadoop/{common,mapreduce,hdfs}{,/lib}/*.jar",
             jars);
    add_jars(arena, getenv("HADOOP_CONF_DIR"), ".", jars);
    add_jars(arena, getenv("HBASE_HOME"), "lib/hbase-*.jar", jars);
    return true;
}

static bool write_sources(const char *folder, Arena *arena, TextList *paths, Error *error) {
    if (!fs_make_folders(&unrestricted, folder, error))
        return false;
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        LIST_PUSH(arena, *paths, fs_join(arena, folder, sources[i].name));
        OutputFile *file = fs_create(&unrestricted, LIST_LAST(*paths), arena, error);
        if (!file || !fs_write(file, bytes_of(sources[i].text), error) || !fs_finish(file, error))
            return false;
    }
    return true;
}

static bool run_compiler(TextList words, Arena *arena, Error *error) {
    int log = memfd_create("javac", MFD_CLOEXEC);
    pid_t id = spawn_start(arena, &(Spawn){.words = words, .streams = {log, log, log}});
    int status = 1;
    if (!id) {
        error_format_errno(error, "Java code needs a JDK, and %s cannot be run", words.items[0]);
        error_format_hint(error, "install one, such as default-jdk-headless, or set JAVA_HOME.");
    }
    while (id && waitpid(id, &status, 0) < 0 && errno == EINTR)
        continue;
    if (id && status) {
        error_format(error, "Hive's classes are not usable:\n%s", java_log_tail(arena, log));
        error_format_hint(error, "if Hadoop's are missing, set HADOOP_HOME.");
    }
    close(log);
    return !status;
}

// Several processes may do this at once. The first to finish wins.
static bool compile(const char *folder, const char *class_path, Arena *arena, Error *error) {
    const char *draft = arena_format(arena, "%s.%d", folder, gettid());
    const char *options[] = {java_tool(arena, "javac"),
                             "-J-XX:TieredStopAtLevel=1",
                             "-nowarn",
                             "-proc:none",
                             "-Xmaxerrs",
                             "1",
                             "-cp",
                             class_path,
                             "-d",
                             draft};
    TextList words = {options, COUNT_OF(options), 0};
    bool is_compiled =
        fs_remove(&unrestricted, draft, error) && write_sources(draft, arena, &words, error) &&
        run_compiler(words, arena, error) &&
        (fs_rename(&unrestricted, draft, folder, error) || access(folder, F_OK) == 0);
    (void)!fs_remove(&unrestricted, draft, &(Error){0});
    return is_compiled;
}

static const char *glue_folder(const char *class_path, Arena *arena) {
    Buffer *inputs = buffer_create(arena);
    buffer_format(inputs, "%s %s", class_path, java_tool(arena, "javac"));
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        buffer_append_text(inputs, sources[i].text);
    const char *cache = getenv("XDG_CACHE_HOME");
    if (!cache || *cache != '/')
        cache = fs_join(arena, getenv("HOME") ? getenv("HOME") : "/", ".cache");
    return arena_format(arena, "%s/osmia/java/%016" PRIx64, cache,
                        bytes_hash(buffer_bytes(inputs)));
}

const char *java_class_path(const Context *context, Arena *arena, Error *error) {
    TextList jars = {0};
    if (!list_classes(context, arena, &jars, error))
        return NULL;
    Buffer *joined = buffer_create(arena);
    FOR_EACH (jar, jars)
        buffer_format(joined, "%s%s", jar > jars.items ? ":" : "",
                      fs_normalize(*jar, arena, error));
    const char *folder = glue_folder(buffer_text(joined), arena);
    if (access(folder, F_OK) != 0 && !compile(folder, buffer_text(joined), arena, error))
        return NULL;
    return arena_format(arena, "%s:%s", folder, buffer_text(joined));
}
