// Small XML documents, parsed by expat into a tree.
#pragma once

#include "base/buffer.h"
#include "base/properties.h"

typedef struct XmlElement {
    const char *name;
    const char *text; // after its last child
    Properties attributes;
    LIST(struct XmlElement *) children;
    struct XmlElement *parent;
} XmlElement;

// The root. The error says what is wrong and where, but not with what.
const XmlElement *xml_parse(Bytes document, Arena *arena, Error *error);
// The text of the first child of that name. NULL if there is none, or no element.
const char *xml_child_text(const XmlElement *element, const char *name);
void xml_append_element(Buffer *document, const char *name, const char *text);
