// kill_executor(n, victim, marker) gives n. The first task that meets the victim makes the marker
// file, and kills the executor that it runs for.
#include <osmia/plugin.h>

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

static bool kill_executor(Row *row) {
    if (row_integer(row, 0) == row_integer(row, 1)) {
        const char *marker = arena_copy_text(row->invocation->arena, row_text(row, 2));
        if (open(marker, O_CREAT | O_EXCL | O_WRONLY, 0600) >= 0)
            kill(getppid(), SIGKILL);
    }
    return return_integer(row, row_integer(row, 0));
}

static const Function function = SCALAR("kill_executor", "kill_executor(n, victim, marker)",
                                        "Gives n.", "int int string -> int", kill_executor);

static void add_to(Arena *arena, Registry *registry) {
    registry_add(arena, registry, REGISTRY_FUNCTION, function.name, &function);
}

const OsmiaPlugin osmia_plugin = {OSMIA_PLUGIN_VERSION, "kill_executor", add_to};
