// LIKE. The pattern is cut at each %, and each piece is matched as early as it can be, so there is
// no going back.
#include "base/characters.h"
#include "functions/row.h"
#include "functions/tables.h"

typedef struct Piece {
    Bytes text;
    const bool *is_wild; // for each byte, whether it is a _; NULL if none is
} Piece;

// The first piece is at the start of the text and the last at its end. Either may be empty.
typedef LIST(Piece) Pattern;

static const void *compile_pattern(Arena *arena, Bytes source, Error *error UNUSED) {
    Pattern *pattern = ARENA_NEW(arena, Pattern);
    char *text = arena_allocate(arena, source.length + 1);
    bool *is_wild = ARENA_ARRAY(arena, bool, source.length + 1);
    size_t length = 0;
    LIST_PUSH(arena, *pattern, {.text = {text, 0}});
    for (size_t i = 0; i < source.length; i++) {
        if (source.data[i] == '%') {
            LIST_PUSH(arena, *pattern, {.text = {text + length, 0}});
            continue;
        }
        Piece *piece = &LIST_LAST(*pattern);
        is_wild[length] = source.data[i] == '_';
        if (is_wild[length])
            piece->is_wild = is_wild + length - piece->text.length;
        // A backslash escapes only the two wildcards.
        if (source.data[i] == '\\' && i + 1 < source.length &&
            (source.data[i + 1] == '_' || source.data[i + 1] == '%'))
            i++;
        text[length++] = source.data[i];
        piece->text.length++;
    }
    return pattern;
}

// Each of the three takes the piece off the text, if it is there.
static inline bool take_start(Bytes *text, const Piece *piece) {
    if (!piece->is_wild) {
        if (!bytes_start_with(*text, piece->text))
            return false;
        *text = bytes_after(*text, piece->text.length);
        return true;
    }
    for (size_t i = 0; i < piece->text.length; i++) {
        if (!text->length || (!piece->is_wild[i] && text->data[0] != piece->text.data[i]))
            return false;
        if (piece->is_wild[i])
            take_character(text);
        else
            *text = bytes_after(*text, 1);
    }
    return true;
}

static inline bool take_end(Bytes *text, const Piece *piece) {
    if (text->length < piece->text.length)
        return false;
    size_t start = text->length - piece->text.length;
    if (piece->is_wild) {
        size_t wanted = character_count(piece->text);
        for (start = text->length; start && wanted;)
            wanted -= !byte_continues(text->data[--start]);
    }
    Bytes end = bytes_after(*text, start);
    text->length = start;
    return take_start(&end, piece) && !end.length;
}

static inline bool take_through(Bytes *text, const Piece *piece) {
    if (!piece->is_wild) {
        const char *found = text_find(*text, piece->text);
        if (found)
            *text = bytes_between(found + piece->text.length, text->data + text->length);
        return found;
    }
    for (Bytes rest = *text; rest.length; take_character(&rest)) {
        *text = rest;
        if (take_start(text, piece))
            return true;
    }
    return false;
}

static bool like(Row *row) {
    const Pattern *pattern = row->prepared[1];
    Bytes text = row_text(row, 0);
    bool matches = take_start(&text, &pattern->items[0]) &&
                   (pattern->count == 1 ? !text.length : take_end(&text, &LIST_LAST(*pattern)));
    for (size_t i = 1; matches && i + 1 < pattern->count; i++)
        matches = take_through(&text, &pattern->items[i]);
    ((uint8_t *)row->result->values)[row->index] = matches;
    return true;
}

const Function like_functions[] = {
    SCALAR("like", "text LIKE pattern",
           "Whether all the text matches, where _ is any character and % is any number of them.",
           "string string -> boolean", like, .prepare[1] = compile_pattern),
    {0},
};
