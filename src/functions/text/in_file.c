// in_file: whether a string is one of the lines of a file.
#include "fs/fs.h"
#include "functions/row.h"
#include "functions/tables.h"

static bool find_line(const Invocation *invocation, Column *result, UNUSED Error *error) {
    FOR_EACH_VALID_ROW (row, result)
        column_set_integer(
            result, row,
            map_get(invocation->call->data, column_bytes(invocation->arguments[0], row)) != NULL);
    return true;
}

// An added file is known by its bare name.
static bool find_file(const Call *call, const char *name, FileEntry *file, Error *error) {
    const Context *context = call->context;
    const char *added = arena_format(call->arena, "%s/" RESOURCE_FOLDER_NAME "/%s",
                                     context->scratch_folder, fs_name(name));
    const char *location = fs_normalize(name, call->arena, error);
    return location && fs_status(context, added, file, error) &&
           (file->location || fs_status(context, location, file, error)) &&
           (file->location || error_set(error, "there is no file %s", location));
}

static bool read_lines(Call *call, Error *error) {
    const Column *name = call->constants[1];
    FileEntry entry;
    if (!name)
        return call_refuses(call, 1, "a constant", error);
    Map *lines = ARENA_NEW(call->arena, Map);
    call->data = lines;
    if (!call_constant(call, 1))
        return true;
    InputFile *file =
        find_file(call, arena_copy_text(call->arena, column_bytes(name, 0)), &entry, error)
            ? fs_open(call->context, &entry, call->arena, error)
            : NULL;
    char *text = file ? arena_allocate(call->arena, entry.size) : NULL;
    if (!text || !fs_read(file, 0, text, entry.size, error))
        return false;
    Bytes rest = {text, entry.size};
    rest = bytes_after(rest, bytes_start_with(rest, bytes_of("\xEF\xBB\xBF")) ? 3 : 0);
    for (Bytes line; rest.length && bytes_next_part(&rest, '\n', &line);)
        map_put(
            call->arena, lines,
            (Bytes){line.data, line.length - (line.length && line.data[line.length - 1] == '\r')},
            lines);
    return true;
}

const Function in_file_functions[] = {
    SCALAR("in_file", "in_file(text, path)", "Whether the text is a line of the file.",
           "string string -> boolean", .kernel = find_line, .refine = read_lines),
    {0},
};
