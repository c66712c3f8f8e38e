#include "java/command.h"

#include "base/spawn.h"
#include "fs/fs.h"
#include "java/classes.h"
#include "java/java.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#define LAUNCHER_JAR "launcher.jar"
#define CLASS_ARCHIVE "classes.jsa"

typedef struct Launch {
    const char *launcher; // a folder or a jar that has osmia.Launcher
    const char *class_path;
    const char *class_name;
    TextList options;
} Launch;

static TextList launch_words(const Launch *launch, Arena *arena) {
    const char *fixed[] = {
        java_tool(arena, "java"),
        "-XX:+IgnoreUnrecognizedVMOptions",
        "--add-opens=java.base/java.net=ALL-UNNAMED",
        "--add-opens=java.base/java.nio=ALL-UNNAMED",
        "--add-opens=java.base/java.lang=ALL-UNNAMED",
        "--add-opens=java.base/java.util=ALL-UNNAMED",
        "-XX:+UseSerialGC",
        "-XX:-UsePerfData",
        "-Xms48m", // so that short-lived objects stay in the processor's cache
        "-XX:+UseCondCardMark",
        "-Dfile.encoding=UTF-8",
        "-cp",
        launch->launcher,
    };
    TextList words = {arena_copy(arena, fixed, sizeof fixed), COUNT_OF(fixed), 0};
    FOR_EACH (option, launch->options)
        LIST_PUSH(arena, words, *option);
    LIST_PUSH(arena, words, "osmia.Launcher");
    LIST_PUSH(arena, words, launch->class_path);
    LIST_PUSH(arena, words, launch->class_name);
    return words;
}

// When the JDK was last installed or updated, after which it would ignore an older archive.
static int64_t java_installation_time(Arena *arena) {
    const char *path = spawn_find_program(arena, java_tool(arena, "java"));
    struct stat status;
    return path && stat(path, &status) == 0 ? status.st_mtime : 0;
}

// These two count as built even if their tool fails, as one does before Java 13, so that it is
// tried only once.
static bool pack_launcher(const void *glue_folder, const char *folder, UNUSED TextList paths,
                          Arena *arena, UNUSED Error *error) {
    const char *jar = fs_join(arena, folder, LAUNCHER_JAR);
    const char *words[] = {java_tool(arena, "jar"), "cf0M", jar, "-C", glue_folder, "osmia"};
    if (!tool_run((TextList){words, COUNT_OF(words), 0}, arena, NULL, &(Error){0}))
        unlink(jar);
    return true;
}

static bool rehearse(const void *owner, const char *folder, UNUSED TextList paths, Arena *arena,
                     UNUSED Error *error) {
    const char *archive = fs_join(arena, folder, CLASS_ARCHIVE);
    Launch launch = *(const Launch *)owner;
    launch.class_name = "osmia.Rehearsal";
    LIST_PUSH(arena, launch.options, arena_format(arena, "-XX:ArchiveClassesAtExit=%s", archive));
    if (!tool_run(launch_words(&launch, arena), arena, NULL, &(Error){0}))
        unlink(archive);
    return true;
}

// NULL if it could not be made.
static const char *cached_file(Glue glue, const char *name, Arena *arena) {
    const char *folder = glue_build(&glue, arena, &(Error){0});
    const char *path = folder ? fs_join(arena, folder, name) : NULL;
    return path && access(path, F_OK) == 0 ? path : NULL;
}

// Classes that are mapped ready-made start much sooner. The JVM archives them only if its own class
// path is a jar, and records where that is, so the jar gets its place first.
static void use_archive(Launch *launch, Arena *arena) {
    Launch packed = *launch;
    packed.launcher = cached_file(
        (Glue){.surroundings = launch->launcher, .owner = launch->launcher, .build = pack_launcher},
        LAUNCHER_JAR, arena);
    if (!packed.launcher)
        return;
    const char *surroundings =
        arena_format(arena, "%s %" PRId64, packed.launcher, java_installation_time(arena));
    const char *archive =
        cached_file((Glue){.surroundings = surroundings, .owner = &packed, .build = rehearse},
                    CLASS_ARCHIVE, arena);
    if (!archive)
        return;
    launch->launcher = packed.launcher;
    LIST_PUSH(arena, launch->options, arena_format(arena, "-XX:SharedArchiveFile=%s", archive));
}

TextList java_host_command(const Context *context, const char *class_path, Arena *arena) {
    const Properties *settings = context->settings;
    Launch launch = {arena_copy_text(arena, (Bytes){class_path, strcspn(class_path, ":")}),
                     class_path, "osmia.Host", .options = {0}};
    // Shipped classes are at new paths each time, so an archive of them would never be used again.
    if (!properties_find(settings, CLASS_PATH_SETTING))
        use_archive(&launch, arena);
    LIST_PUSH(arena, launch.options,
              arena_format(arena, "-Duser.timezone=%s", context->moment.zone_name));
    LIST_PUSH(arena, launch.options,
              arena_format(arena, "-Djava.io.tmpdir=%s", context->scratch_folder));
    TextList chosen = spawn_split_words(arena, properties_get(settings, JAVA_OPTIONS_SETTING, ""));
    FOR_EACH (option, chosen)
        LIST_PUSH(arena, launch.options, *option);
    return launch_words(&launch, arena);
}
