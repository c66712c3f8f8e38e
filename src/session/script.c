// Cuts a script into statements at each ";" outside quotes and comments.
#include "base/memory.h"
#include "osmia/osmia.h"
#include "parse/lexer.h"
#include "session/settings.h"

#include <stdlib.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

struct OsmiaScript {
    Buffer text;
    size_t start;   // of the next statement
    size_t scanned; // no ";" ends it before here
    size_t line;    // of `start`
    bool has_begun; // `start` is past the blanks, and `is_command` is known
    bool is_command;
    bool has_ended;
};

OsmiaScript *osmia_script_create(void) {
    OsmiaScript *script = memory_allocate(sizeof *script);
    *script = (OsmiaScript){.line = 1};
    return script;
}

void osmia_script_destroy(OsmiaScript *script) {
    buffer_free(&script->text);
    free(script);
}

void osmia_script_add(OsmiaScript *script, OsmiaText text) {
    Buffer *buffer = &script->text;
    if (script->start > buffer->length / 2) {
        buffer->length -= script->start;
        memmove(buffer->data, buffer->data + script->start, buffer->length);
        script->scanned -= script->start;
        script->start = 0;
    }
    script->has_ended |= !text.length;
    char *next = buffer_reserve(buffer, text.length);
    for (size_t i = 0; i < text.length; i++) {
        // The last byte is never counted as scanned, so a CR there can still go.
        if (text.data[i] == '\n' && next > buffer->data + script->scanned && next[-1] == '\r')
            next--;
        *next++ = text.data[i];
    }
    buffer->length = (size_t)(next - buffer->data);
}

size_t osmia_script_pending(const OsmiaScript *script) {
    return skip_blank(bytes_after(buffer_bytes(&script->text), script->start)).length;
}

static void advance_start(OsmiaScript *script, size_t position) {
    for (; script->start < position; script->start++)
        script->line += script->text.data[script->start] == '\n';
    script->scanned = position;
}

// The length of what starts the text and can hold no end of a statement, or 0 if more text may
// change that. In a command, "/*" is part of a path.
static size_t unit_length(const OsmiaScript *script, Bytes rest) {
    bool is_closed = true;
    size_t length =
        script->is_command && rest.data[0] == '/' ? 0 : lex_quoted_or_comment(rest, &is_closed);
    if (!length)
        length = script->is_command && bytes_start_with(rest, bytes_of("\\;")) ? 2 : 1;
    return length < rest.length || script->has_ended ? length : 0;
}

// Moves past blanks and comments to the first word. False until that is whole.
static bool begin_statement(OsmiaScript *script) {
    Bytes text = buffer_bytes(&script->text);
    script->is_command = false;
    while (script->start < text.length) {
        Bytes rest = bytes_after(text, script->start);
        // Scripts that were joined have marks in the middle.
        size_t length = bytes_start_with(rest, bytes_of(BYTE_ORDER_MARK))
                            ? strlen(BYTE_ORDER_MARK)
                            : unit_length(script, rest);
        if (!length)
            return false;
        if (rest.data[0] != ';' && !bytes_start_with(rest, bytes_of(BYTE_ORDER_MARK)) &&
            skip_blank((Bytes){rest.data, length}).length) {
            size_t looked_at = min_size(rest.length, sizeof "compile");
            script->is_command = is_command((Bytes){rest.data, looked_at});
            return looked_at == sizeof "compile" || script->has_ended ||
                   memchr(rest.data, ';', looked_at);
        }
        advance_start(script, script->start + length);
    }
    return false;
}

// Leaves `scanned` at the ";", or at the end of the script.
static bool find_end(OsmiaScript *script) {
    Bytes text = buffer_bytes(&script->text);
    while (script->scanned < text.length && text.data[script->scanned] != ';') {
        size_t length = unit_length(script, bytes_after(text, script->scanned));
        if (!length)
            return false;
        script->scanned += length;
    }
    return script->scanned < text.length || script->has_ended;
}

static OsmiaScriptState refuse(OsmiaText *text, const char *reason) {
    *text = (OsmiaText){reason, strlen(reason)};
    return OSMIA_SCRIPT_REFUSED;
}

OsmiaScriptState osmia_script_next(OsmiaScript *script, OsmiaText *text, size_t *line) {
    script->has_begun = script->has_begun || begin_statement(script);
    Bytes rest = bytes_after(buffer_bytes(&script->text), script->start);
    *line = script->line;
    if (bytes_start_with(rest, bytes_of("\xFF\xFE")) ||
        bytes_start_with(rest, bytes_of("\xFE\xFF")) ||
        memchr(rest.data, '\0', min_size(rest.length, 2)))
        return refuse(text, "the script is in UTF-16, or is not text; save it as UTF-8");
    if (script->has_begun && find_end(script)) {
        *text = (OsmiaText){rest.data, script->scanned - script->start};
        advance_start(script, min_size(script->scanned + 1, script->text.length));
        script->has_begun = false;
        return OSMIA_SCRIPT_STATEMENT;
    }
    if (rest.length > MAX_STATEMENT_BYTES)
        return refuse(text, STATEMENT_TOO_LONG);
    return script->has_ended ? OSMIA_SCRIPT_ENDED : OSMIA_SCRIPT_NEEDS_TEXT;
}
