// XPath 1.0, through libxml2. As in Hive, names are matched without their namespaces. Nothing that
// a document refers to is fetched.
#include "base/library.h"
#include "functions/nested/nested.h"
#include "functions/tables.h"
#include "types/text_format.h"

#include <libxml/parser.h>
#include <libxml/xpath.h>
#include <math.h>
#include <stdlib.h>

// clang-format off
#define XML_FUNCTIONS(X) \
    X(xmlInitParser) X(xmlReadMemory) X(xmlFreeDoc) X(xmlXPathNewContext) X(xmlXPathFreeContext) \
    X(xmlXPathCtxtCompile) X(xmlXPathFreeCompExpr) X(xmlXPathCompiledEval) X(xmlXPathFreeObject) \
    X(xmlXPathCastToString) X(xmlXPathCastToNumber) X(xmlXPathCastToBoolean) X(xmlXPathCastNodeToString)
// clang-format on
static struct {
    XML_FUNCTIONS(LIBRARY_POINTER)
} xml;
static LIBRARY library = {
    .file = "libxml2.so.2",
    .purpose = "reads XML",
    .hint = "install libxml2.",
    .names = (const char *[]){XML_FUNCTIONS(LIBRARY_NAME) NULL},
    .pointers = &xml,
};

enum {
    MOST_STEPS = 100000000
};

// One thread's, with the path that it last compiled.
typedef struct Searcher {
    xmlXPathContext *context;
    xmlXPathCompExpr *compiled;
    Buffer *path;
} Searcher;

static void release(void *resource) {
    Searcher *searcher = resource;
    xml.xmlXPathFreeCompExpr(searcher->compiled);
    xml.xmlXPathFreeContext(searcher->context);
}

// Without one of these, libxml2 prints its errors. The type of its second argument differs between
// versions.
static void stay_silent(UNUSED void *owner, UNUSED void *error) {
}

static Searcher *searcher_for(const Row *row) {
    Searcher **state = (Searcher **)row_state(row);
    Arena *arena = row->invocation->scratch_arena;
    if (!*state) {
        *state = ARENA_MAKE(arena, Searcher, .context = xml.xmlXPathNewContext(NULL),
                            .path = buffer_create(arena));
        (*state)->context->error = (xmlStructuredErrorFunc)stay_silent;
        (*state)->context->opLimit = MOST_STEPS;
        arena_on_release(arena, release, *state);
    }
    Searcher *searcher = *state;
    if (!bytes_equal(buffer_bytes(searcher->path), row_text(row, 1))) {
        searcher->path->length = 0;
        buffer_append(searcher->path, row_text(row, 1));
        xml.xmlXPathFreeCompExpr(searcher->compiled);
        searcher->compiled = xml.xmlXPathCtxtCompile(searcher->context,
                                                     (const xmlChar *)buffer_text(searcher->path));
    }
    return searcher;
}

// The parser refuses documents that nest more than 256 deep.
static void forget_namespaces(xmlNode *first) {
    for (xmlNode *node = first; node; node = node->next) {
        if (node->type != XML_ELEMENT_NODE)
            continue;
        node->ns = NULL;
        for (xmlAttr *attribute = node->properties; attribute; attribute = attribute->next)
            attribute->ns = NULL;
        forget_namespaces(node->children);
    }
}

static Bytes take_text(const Row *row, xmlChar *text) {
    row->buffer->length = 0;
    buffer_append_text(row->buffer, text ? (const char *)text : "");
    free(text);
    return buffer_bytes(row->buffer);
}

// An element has no value of its own.
static bool return_values(const Row *row, const xmlXPathObject *found) {
    if (found->type != XPATH_NODESET)
        return error_set(row->error, "the path \"%.*s\" does not give nodes",
                         BYTES_FORMAT(row_text(row, 1)));
    row_start_list(row);
    for (int i = 0; found->nodesetval && i < found->nodesetval->nodeNr; i++) {
        xmlNode *node = found->nodesetval->nodeTab[i];
        if (node->type != XML_ELEMENT_NODE && node->type != XML_DOCUMENT_NODE)
            column_set_copy(row->result->children[0], row_add_element(row),
                            take_text(row, xml.xmlXPathCastNodeToString(node)));
    }
    return true;
}

// libxml2 would give only fifteen digits of a fraction.
static bool return_string(const Row *row, xmlXPathObject *found) {
    if (found->type != XPATH_NUMBER || !isfinite(found->floatval) ||
        found->floatval == trunc(found->floatval))
        return return_text(row, take_text(row, xml.xmlXPathCastToString(found)));
    text_append_value(row->buffer,
                      &(Column){.type = type_of(TYPE_DOUBLE), .values = &found->floatval}, 0, NULL);
    return return_buffer(row);
}

// As Java narrows a double.
static bool return_number(const Row *row, double number) {
    if (row->result->type->layout == LAYOUT_REAL)
        return return_real(row, number);
    Int128 most = row->result->type->kind == TYPE_BIGINT ? INT64_MAX : INT32_MAX;
    return return_integer(row, isnan(number)                 ? 0
                               : number >= (double)most      ? most
                               : number <= -(double)most - 1 ? -most - 1
                                                             : (Int128)number);
}

static bool return_found(const Row *row, xmlXPathObject *found) {
    switch (row->result->type->kind) {
    case TYPE_ARRAY:
        return return_values(row, found);
    case TYPE_STRING:
        return return_string(row, found);
    case TYPE_BOOLEAN:
        return return_integer(row, xml.xmlXPathCastToBoolean(found));
    default:
        return return_number(row, xml.xmlXPathCastToNumber(found));
    }
}

static bool search_document(Row *row, xmlDoc *document) {
    Searcher *searcher = searcher_for(row);
    forget_namespaces(document->children);
    searcher->context->doc = document;
    searcher->context->node = (xmlNode *)document;
    searcher->context->opCount = 0;
    xmlXPathObject *found =
        searcher->compiled ? xml.xmlXPathCompiledEval(searcher->compiled, searcher->context) : NULL;
    bool succeeded =
        found ? return_found(row, found)
              : error_set(row->error, "\"%s\" is not valid XPath, or takes too many steps",
                          buffer_text(searcher->path));
    xml.xmlXPathFreeObject(found);
    return succeeded;
}

static bool search(Row *row) {
    Bytes text = row_text(row, 0);
    if (!text.length || !row_text(row, 1).length) {
        if (row->result->type->kind != TYPE_ARRAY)
            return return_null(row);
        row_start_list(row);
        return true;
    }
    xmlDoc *document = xml.xmlReadMemory(text.data, (int)text.length, NULL, "UTF-8",
                                         XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING |
                                             XML_PARSE_NOCDATA | XML_PARSE_IGNORE_ENC);
    if (!document)
        return error_set(row->error, "%s was given text that is not well-formed XML: \"%.*s\"",
                         row->invocation->call->function->name, (int)min_size(text.length, 60),
                         text.data);
    bool succeeded = search_document(row, document);
    xml.xmlFreeDoc(document);
    return succeeded;
}

static bool refine_search(Call *call, Error *error) {
    TypeKind kind = *(const TypeKind *)((const Signature *)call->function->definition)->detail;
    call->result_type =
        kind == TYPE_ARRAY ? type_array(call->arena, type_of(TYPE_STRING)) : type_of(kind);
    if (!library_load(&library, error))
        return false;
    xml.xmlInitParser();
    return true;
}

#define XPATH(name, kind, summary)                                                              \
    SCALAR(name, name "(xml, path)", summary, "string string", search, .refine = refine_search, \
           .detail = &(const TypeKind){kind})

const Function xpath_functions[] = {
    XPATH("xpath", TYPE_ARRAY, "The values of the texts and attributes that the path finds."),
    XPATH("xpath_string", TYPE_STRING, "What the path gives, as a string."),
    XPATH("xpath_boolean", TYPE_BOOLEAN, "What the path gives, as a BOOLEAN."),
    XPATH("xpath_short", TYPE_SMALLINT, "What the path gives, as a SMALLINT."),
    XPATH("xpath_int", TYPE_INT, "What the path gives, as an INT."),
    XPATH("xpath_long", TYPE_BIGINT, "What the path gives, as a BIGINT."),
    XPATH("xpath_float", TYPE_FLOAT, "What the path gives, as a FLOAT."),
    XPATH("xpath_double", TYPE_DOUBLE, "What the path gives, as a DOUBLE."),
    {0},
};
