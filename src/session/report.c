// An error as users see it: with its line of the statement, and without secrets.
#include "session/connection.h"
#include "session/secrets.h"

#include <utf8proc.h>

enum {
    MOST_BEFORE_BYTES = 100,
    MOST_AFTER_BYTES = 60
};

static bool is_continuation(char byte) {
    return (byte & 0xC0) == 0x80;
}

// Appends what a terminal can show of the text, and returns how many columns that takes.
static size_t append_shown(Buffer *out, Bytes text) {
    size_t width = 0;
    while (text.length) {
        int32_t code;
        utf8proc_ssize_t length =
            utf8proc_iterate((const uint8_t *)text.data, (utf8proc_ssize_t)text.length, &code);
        bool is_shown = length > 0 && utf8proc_category(code) != UTF8PROC_CATEGORY_CC;
        buffer_append(out, is_shown ? (Bytes){text.data, (size_t)length}
                                    : bytes_of(length > 0 ? " " : "?"));
        width += is_shown ? (size_t)utf8proc_charwidth(code) : 1;
        text = bytes_after(text, length > 0 ? (size_t)length : 1);
    }
    return width;
}

static void add_place(Arena *arena, Bytes statement, size_t position, OsmiaError *report) {
    const char *place = statement.data + min_size(position, statement.length);
    const char *start = statement.data;
    report->line = 1;
    for (const char *next = start; next < place; next++) {
        if (*next == '\n') {
            report->line++;
            start = next + 1;
        }
    }
    const char *end = place + strcspn(place, "\n");
    const char *first = place - min_size((size_t)(place - start), MOST_BEFORE_BYTES);
    const char *last = place + min_size((size_t)(end - place), MOST_AFTER_BYTES);
    while (first > start && first < place && is_continuation(*first))
        first++;
    while (last > place && is_continuation(*last))
        last--;
    Buffer *excerpt = buffer_create(arena);
    report->caret = append_shown(excerpt, bytes_of(first > start ? "..." : ""));
    report->caret += append_shown(excerpt, bytes_between(first, place));
    append_shown(excerpt, bytes_between(place, last));
    buffer_append_text(excerpt, last < end ? "..." : "");
    report->excerpt = buffer_text(excerpt);
}

static const char *without_secrets(Run *run, const char *text) {
    char *copy = arena_copy_text(run->arena, bytes_of(text));
    secrets_hide(run, copy);
    return copy;
}

OsmiaError osmia_error(OsmiaConnection *connection) {
    Run *run = connection->run;
    const Error *error = &connection->error;
    // This comes first, since it finds the secrets that the message may repeat.
    Bytes statement = {secrets_hide_in_statement(run), run->text.length};
    OsmiaError report = {.message = without_secrets(run, error->message),
                         .hint = without_secrets(run, error->hint),
                         .excerpt = ""};
    if (error->has_position)
        add_place(run->arena, statement, error->position, &report);
    return report;
}
