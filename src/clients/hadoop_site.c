#include "clients/hadoop_site.h"

#include "base/buffer.h"
#include "base/library.h"

#include <expat.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define EXPAT_FUNCTIONS(X)         \
    X(XML_ParserCreate)            \
    X(XML_ParserFree)              \
    X(XML_SetUserData)             \
    X(XML_SetElementHandler)       \
    X(XML_SetCharacterDataHandler) \
    X(XML_Parse)                   \
    X(XML_GetErrorCode)            \
    X(XML_ErrorString)             \
    X(XML_GetCurrentLineNumber)

static struct {
    EXPAT_FUNCTIONS(LIBRARY_POINTER)
} expat;

static Library library = {.file = "libexpat.so.1",
                          .purpose = "reads XML",
                          .hint = "install libexpat1.",
                          .names = (const char *[]){EXPAT_FUNCTIONS(LIBRARY_NAME) NULL},
                          .pointers = &expat};

enum {
    MOST_INCLUDES = 100,
    MOST_SUBSTITUTIONS = 20, // in one value, as in Hadoop
};

typedef struct SiteReader {
    Arena *arena;
    Properties *properties;
    Error *error;
    bool failed;
    const char *path;
    size_t include_count;
    Buffer *text;
    const char *name;
    const char *value;
} SiteReader;

static void read_file(SiteReader *reader, const char *path);

static const char *find_attribute(const char **attributes, const char *name) {
    for (; *attributes; attributes += 2) {
        if (text_equal(attributes[0], name))
            return attributes[1];
    }
    return NULL;
}

static void include_file(SiteReader *reader, const char *name) {
    const char *own_path = reader->path;
    const char *slash = strrchr(own_path, '/');
    int folder_length = slash && name[0] != '/' ? (int)(slash + 1 - own_path) : 0;
    if (++reader->include_count > MOST_INCLUDES)
        reader->failed = !error_set(reader->error, "%s includes too many files", own_path);
    else
        read_file(reader, arena_format(reader->arena, "%.*s%s", folder_length, own_path, name));
    reader->path = own_path;
}

static void start_element(void *self, const char *element, const char **attributes) {
    SiteReader *reader = self;
    reader->text->length = 0;
    if (text_equal(element, "property")) {
        reader->name = find_attribute(attributes, "name");
        reader->value = find_attribute(attributes, "value");
        if (reader->name)
            reader->name = arena_copy_text(reader->arena, bytes_of(reader->name));
        if (reader->value)
            reader->value = arena_copy_text(reader->arena, bytes_of(reader->value));
    }
    const char *included = find_attribute(attributes, "href");
    if (included && text_equal(element, "xi:include") && !reader->failed)
        include_file(reader, included);
}

static void add_text(void *self, const char *text, int length) {
    buffer_append(((SiteReader *)self)->text, (Bytes){text, (size_t)length});
}

static void end_element(void *self, const char *element) {
    SiteReader *reader = self;
    Bytes text = bytes_trim(buffer_bytes(reader->text));
    if (text_equal(element, "name"))
        reader->name = arena_copy_text(reader->arena, text);
    else if (text_equal(element, "value"))
        reader->value = arena_copy_text(reader->arena, text);
    else if (text_equal(element, "property") && reader->name && reader->value)
        properties_set(reader->arena, reader->properties, reader->name, bytes_of(reader->value));
}

static bool parse(XML_Parser parser, FILE *file, const char *path, Error *error) {
    char block[8192];
    size_t length;
    do {
        length = fread(block, 1, sizeof block, file);
        if (ferror(file))
            return error_set_errno(error, "cannot read %s", path);
        if (!expat.XML_Parse(parser, block, (int)length, length < sizeof block))
            return error_set(error, "%s is not XML: %s in line %lu", path,
                             expat.XML_ErrorString(expat.XML_GetErrorCode(parser)),
                             expat.XML_GetCurrentLineNumber(parser));
    } while (length == sizeof block);
    return true;
}

static void read_file(SiteReader *reader, const char *path) {
    FILE *file = fopen(path, "re");
    if (!file) {
        reader->failed = !error_set_errno(reader->error, "cannot read %s", path);
        return;
    }
    reader->path = path;
    XML_Parser parser = expat.XML_ParserCreate(NULL);
    expat.XML_SetUserData(parser, reader);
    expat.XML_SetElementHandler(parser, start_element, end_element);
    expat.XML_SetCharacterDataHandler(parser, add_text);
    if (!parse(parser, file, path, reader->error))
        reader->failed = true;
    expat.XML_ParserFree(parser);
    fclose(file);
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
    if (!library_load(&library, error))
        return false;
    SiteReader reader = {
        .arena = arena, .properties = properties, .error = error, .text = buffer_create(arena)};
    read_file(&reader, path);
    // They are all looked up as written, so that values cannot grow by one another's growth.
    Properties written = {0};
    properties_set_all(arena, &written, properties);
    FOR_EACH (property, *properties) {
        if (strstr(property->value.data, "${"))
            property->value = substitute(arena, &written, property->value.data);
    }
    return !reader.failed;
}

bool hadoop_site_read_from(const char *variable, const char *name, Arena *arena,
                           Properties *properties, Error *error) {
    const char *folder = getenv(variable);
    if (!folder || !*folder)
        return true;
    const char *path = arena_format(arena, "%s/%s", folder, name);
    return access(path, F_OK) != 0 || hadoop_site_read(path, arena, properties, error);
}
