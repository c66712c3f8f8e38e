#include "java/classes.h"

#include "base/buffer.h"
#include "fs/fs.h"
#include "java/java.h"

#include <glob.h>
#include <stdlib.h>

// clang-format off
#define GLUE(X) \
    X(AggregateTask) X(Channel) X(CodingTask) X(FunctionTask) X(Host) X(InputFiles) X(Invoker) \
    X(KeyTask) X(ThriftSchema) X(Launcher) X(UserLoader) X(OutputFiles) X(RecordWriter) X(Records) \
    X(RowReader) X(ScalarTask) X(SimpleEvaluator) X(StorageTask) X(TableTask) X(Task) \
    X(FlatRow) X(Rehearsal)
// clang-format on
#define EMBED(name) GLUE_EMBED("java/glue", name)

GLUE(EMBED)
static const GlueSource sources[] = {GLUE(GLUE_LISTED)};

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

static bool compile(const void *class_path, const char *folder, TextList paths, Arena *arena,
                    Error *error) {
    const char *options[] = {java_tool(arena, "javac"),
                             "-J-XX:TieredStopAtLevel=1",
                             "-nowarn",
                             "-proc:none",
                             "-Xmaxerrs",
                             "1",
                             "-cp",
                             class_path,
                             "-d",
                             folder};
    TextList words = {options, COUNT_OF(options), 0};
    FOR_EACH (path, paths)
        LIST_PUSH(arena, words, *path);
    bool is_found;
    if (tool_run(words, arena, &is_found, error))
        return true;
    error_format_prefix(error,
                        is_found ? "Hive's classes are not usable" : "Java code needs a JDK");
    return error_hint(error, is_found
                                 ? "if Hadoop's are missing, set HADOOP_HOME."
                                 : "install one, such as default-jdk-headless, or set JAVA_HOME.");
}

static const char *resolve_each(const char *class_path, Arena *arena) {
    Buffer *resolved = buffer_create(arena);
    Bytes rest = bytes_of(class_path);
    for (Bytes part; bytes_next_part(&rest, ':', &part);)
        buffer_format(resolved, "%s%s", resolved->length ? ":" : "",
                      fs_resolve(arena_copy_text(arena, part), arena));
    return buffer_text(resolved);
}

const char *java_class_path(const Context *context, Arena *arena, Error *error) {
    const char *shipped = properties_get(context->settings, CLASS_PATH_SETTING, NULL);
    if (shipped)
        return resolve_each(shipped, arena);
    TextList jars = {0};
    if (!list_classes(context, arena, &jars, error))
        return NULL;
    Buffer *joined = buffer_create(arena);
    FOR_EACH (jar, jars)
        buffer_format(joined, "%s%s", jar > jars.items ? ":" : "",
                      fs_normalize(*jar, arena, error));
    Glue glue = {sources, COUNT_OF(sources), buffer_text(joined), buffer_text(joined), compile};
    const char *folder = glue_build(&glue, arena, error);
    return folder ? arena_format(arena, "%s:%s", folder, buffer_text(joined)) : NULL;
}
