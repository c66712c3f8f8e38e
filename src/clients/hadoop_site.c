#include "clients/hadoop_site.h"

#include "clients/xml.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MOST_INCLUDES = 100,
    MOST_SUBSTITUTIONS = 20, // in one value, as in Hadoop
    BLOCK_BYTES = 8192,
};

typedef struct SiteReader {
    Arena *arena;
    Properties *properties;
    Error *error;
    size_t include_count;
} SiteReader;

static bool read_file(SiteReader *reader, const char *path);

static bool include_file(SiteReader *reader, const char *name, const char *own_path) {
    const char *slash = strrchr(own_path, '/');
    int folder_length = slash && name[0] != '/' ? (int)(slash + 1 - own_path) : 0;
    if (++reader->include_count > MOST_INCLUDES)
        return error_set(reader->error, "%s includes too many files", own_path);
    return read_file(reader, arena_format(reader->arena, "%.*s%s", folder_length, own_path, name));
}

static const char *part_of(const SiteReader *reader, const XmlElement *property, const char *name) {
    const char *text = xml_child_text(property, name);
    return text ? arena_copy_text(reader->arena, bytes_trim(bytes_of(text)))
                : properties_get(&property->attributes, name, NULL);
}

static bool read_element(SiteReader *reader, const XmlElement *element, const char *path) {
    const char *included = properties_get(&element->attributes, "href", NULL);
    const char *name = part_of(reader, element, "name");
    const char *value = part_of(reader, element, "value");
    if (included && text_equal(element->name, "xi:include"))
        return include_file(reader, included, path);
    if (text_equal(element->name, "property") && name && value)
        properties_set(reader->arena, reader->properties, name, bytes_of(value));
    FOR_EACH (child, element->children)
        if (!read_element(reader, *child, path))
            return false;
    return true;
}

static bool read_file(SiteReader *reader, const char *path) {
    FILE *file = fopen(path, "re");
    Buffer *text = buffer_create(reader->arena);
    while (file && !feof(file) && !ferror(file))
        text->length += fread(buffer_reserve(text, BLOCK_BYTES), 1, BLOCK_BYTES, file);
    bool is_read =
        (file && !ferror(file)) || error_set_errno(reader->error, "cannot read %s", path);
    if (file)
        fclose(file);
    if (!is_read)
        return false;
    const XmlElement *root = xml_parse(buffer_bytes(text), reader->arena, reader->error);
    return root ? read_element(reader, root, path)
                : error_prefix(reader->error, "%s is not XML", path);
}

static Bytes substitute(Arena *arena, const Properties *properties, const char *value) {
    size_t done = 0;
    for (size_t count = 0; count < MOST_SUBSTITUTIONS; count++) {
        const char *start = strstr(value + done, "${");
        const char *end = start ? strchr(start, '}') : NULL;
        if (!end)
            break;
        const char *name = arena_copy_text(arena, bytes_between(start + 2, end));
        const char *found = strncmp(name, "env.", 4) == 0 ? getenv(name + 4)
                                                          : properties_get(properties, name, NULL);
        done = (size_t)((found ? start : end) - value);
        if (found)
            value = arena_format(arena, "%.*s%s%s", (int)done, value, found, end + 1);
    }
    return bytes_of(value);
}

bool hadoop_site_read(const char *path, Arena *arena, Properties *properties, Error *error) {
    if (!read_file(&(SiteReader){arena, properties, error, 0}, path))
        return false;
    // They are all looked up as written, so that values cannot grow by one another's growth.
    Properties written = {0};
    properties_set_all(arena, &written, properties);
    FOR_EACH (property, *properties) {
        if (strstr(property->value.data, "${"))
            property->value = substitute(arena, &written, property->value.data);
    }
    return true;
}

bool hadoop_site_read_from(const char *variable, const char *name, Arena *arena,
                           Properties *properties, Error *error) {
    const char *folder = getenv(variable);
    if (!folder || !*folder)
        return true;
    const char *path = arena_format(arena, "%s/%s", folder, name);
    return access(path, F_OK) != 0 || hadoop_site_read(path, arena, properties, error);
}
