#include "clients/xml.h"

#include "base/library.h"

#include <expat.h>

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

static LIBRARY library = {.file = "libexpat.so.1",
                          .purpose = "reads XML",
                          .hint = "install libexpat1.",
                          .names = (const char *[]){EXPAT_FUNCTIONS(LIBRARY_NAME) NULL},
                          .pointers = &expat};

typedef struct Builder {
    Arena *arena;
    XmlElement *open;
    Buffer *text;
} Builder;

static void start_element(void *self, const char *name, const char **attributes) {
    Builder *builder = self;
    Arena *arena = builder->arena;
    XmlElement *element = ARENA_MAKE(arena, XmlElement, arena_copy_text(arena, bytes_of(name)),
                                     .parent = builder->open);
    for (; *attributes; attributes += 2)
        properties_set(arena, &element->attributes, attributes[0], bytes_of(attributes[1]));
    LIST_PUSH(arena, builder->open->children, element);
    builder->open = element;
    builder->text->length = 0;
}

static void add_text(void *self, const char *text, int length) {
    buffer_append(((Builder *)self)->text, (Bytes){text, (size_t)length});
}

static void end_element(void *self, UNUSED const char *name) {
    Builder *builder = self;
    builder->open->text = arena_copy_text(builder->arena, buffer_bytes(builder->text));
    builder->open = builder->open->parent;
    builder->text->length = 0;
}

const XmlElement *xml_parse(Bytes document, Arena *arena, Error *error) {
    if (!library_load(&library, error))
        return NULL;
    XmlElement *top = ARENA_NEW(arena, XmlElement);
    Builder builder = {arena, top, buffer_create(arena)};
    XML_Parser parser = expat.XML_ParserCreate(NULL);
    expat.XML_SetUserData(parser, &builder);
    expat.XML_SetElementHandler(parser, start_element, end_element);
    expat.XML_SetCharacterDataHandler(parser, add_text);
    bool is_whole =
        expat.XML_Parse(parser, document.data, (int)min_size(document.length, INT32_MAX), true) &&
        top->children.count;
    if (!is_whole)
        error_format(error, "%s in line %lu", expat.XML_ErrorString(expat.XML_GetErrorCode(parser)),
                     expat.XML_GetCurrentLineNumber(parser));
    expat.XML_ParserFree(parser);
    return is_whole ? top->children.items[0] : NULL;
}

const char *xml_child_text(const XmlElement *element, const char *name) {
    if (element)
        FOR_EACH (child, element->children)
            if (text_equal((*child)->name, name))
                return (*child)->text;
    return NULL;
}

void xml_append_element(Buffer *document, const char *name, const char *text) {
    buffer_format(document, "<%s>", name);
    for (; *text; text++) {
        if (strchr("<>&\r\n", *text))
            buffer_format(document, "&#%d;", *text);
        else
            buffer_append_byte(document, *text);
    }
    buffer_format(document, "</%s>", name);
}
