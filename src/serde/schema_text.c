#include "serde/schema_text.h"

#include "fs/fs.h"

enum {
    LARGEST_SCHEMA_BYTES = 16 << 20
};

static bool read_file(const Context *context, const char *url, Arena *arena, Bytes *text,
                      Error *error) {
    FileEntry entry;
    const char *location = fs_normalize(url, arena, error);
    if (!location || !fs_status(context, location, &entry, error))
        return false;
    if (!entry.location || entry.is_folder || entry.size > LARGEST_SCHEMA_BYTES)
        return error_set(error, "\"%s\" is not a file of at most %d MiB", url,
                         LARGEST_SCHEMA_BYTES >> 20);
    InputFile *file = fs_open(context, &entry, arena, error);
    char *bytes = arena_allocate_zeroed(arena, entry.size + 1);
    if (!file || (entry.size && !fs_read(file, 0, bytes, entry.size, error)))
        return false;
    Bytes mark = bytes_of("\xEF\xBB\xBF");
    *text = (Bytes){bytes, entry.size};
    *text = bytes_after(*text, bytes_start_with(*text, mark) ? mark.length : 0);
    return true;
}

bool schema_text_read(const Context *context, const Properties *options, const char *prefix,
                      Arena *arena, Bytes *text, Error *error) {
    const char *url_key = arena_format(arena, "%s.url", prefix);
    const char *literal =
        properties_get(options, arena_format(arena, "%s.literal", prefix), "none");
    const char *url = properties_get(options, url_key, "none");
    *text = text_equal(literal, "none") ? (Bytes){0} : bytes_of(literal);
    return text->data || text_equal(url, "none") || read_file(context, url, arena, text, error) ||
           error_prefix(error, "%s", url_key);
}

bool schema_check_current(const RowSchema *schema, const Type *row, Error *error) {
    if (type_equal(
            row,
            &(Type){.kind = TYPE_STRUCT, .layout = LAYOUT_STRUCT, .children = schema->columns}))
        return true;
    error_set(error, "the schema of table \"%s\" no longer has the table's columns",
              schema->table_name);
    return error_hint(error, "set the property that names the schema again, with ALTER TABLE.");
}
