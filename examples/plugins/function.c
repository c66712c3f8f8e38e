// A function: SELECT count_byte('banana', 'a') gives 3.
#include <osmia/plugin.h>

static bool count_byte(Row *row) {
    Bytes text = row_text(row, 0);
    Bytes wanted = row_text(row, 1);
    if (wanted.length != 1)
        return error_set(row->error, "count_byte looks for one byte, not %zu", wanted.length);
    int count = 0;
    for (size_t i = 0; i < text.length; i++)
        count += text.data[i] == wanted.data[0];
    return return_integer(row, count);
}

static const Function function =
    SCALAR("count_byte", "count_byte(text, byte)", "How often the byte is in the text.",
           "string string -> int", count_byte);

static void add_to(Arena *arena, Registry *registry) {
    registry_add(arena, registry, REGISTRY_FUNCTION, function.name, &function);
}

const OsmiaPlugin osmia_plugin = {OSMIA_PLUGIN_VERSION, "function", add_to};
