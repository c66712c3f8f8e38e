#include "session/view_text.h"

#include "parse/quote.h"

#include <stdlib.h>

static int compare_positions(const void *left, const void *right) {
    size_t first = *(const size_t *)left;
    size_t second = *(const size_t *)right;
    return (first > second) - (first < second);
}

static void append_qualified(Run *run, Bytes text, IndexList mentions, Buffer *out) {
    const char *done = text.data;
    if (mentions.count)
        qsort(mentions.items, mentions.count, sizeof *mentions.items, compare_positions);
    FOR_EACH (position, mentions) {
        if (position > mentions.items && position[-1] == *position)
            continue;
        buffer_append(out, bytes_between(done, run->text.data + *position));
        quote_name(out, run->session->database);
        buffer_append_byte(out, '.');
        done = run->text.data + *position;
    }
    buffer_append(out, bytes_between(done, text.data + text.length));
}

const char *view_text_for_hive(Run *run, Bytes text, IndexList mentions, FieldList outputs,
                               const Table *view) {
    const Field *columns = view->storage.columns.items;
    Buffer *out = buffer_create(run->arena);
    bool renames = false;
    for (size_t i = 0; i < outputs.count; i++)
        renames |= !text_equal(outputs.items[i].name, columns[i].name);
    for (size_t i = 0; renames && i < outputs.count; i++) {
        buffer_append_text(out, i ? ", " : "SELECT ");
        quote_name(out, outputs.items[i].name);
        buffer_append_text(out, " AS ");
        quote_name(out, columns[i].name);
    }
    buffer_append_text(out, renames ? " FROM (" : "");
    append_qualified(run, text, mentions, out);
    if (renames) {
        buffer_append_text(out, ") ");
        quote_name(out, view->name);
    }
    return buffer_text(out);
}
