// The built-in function ascii once more, as a plug-in.
#include <osmia/plugin.h>

static bool first_byte(Row *row) {
    Bytes text = row_text(row, 0);
    return return_integer(row, text.length ? (int8_t)text.data[0] : 0);
}

static const Function function =
    SCALAR("first_byte", "first_byte(text)", "The same as ascii.", "string -> int", first_byte);

static void add_to(Arena *arena, Registry *registry) {
    registry_add(arena, registry, REGISTRY_FUNCTION, function.name, &function);
}

const OsmiaPlugin osmia_plugin = {OSMIA_PLUGIN_VERSION, "first_byte", add_to};
