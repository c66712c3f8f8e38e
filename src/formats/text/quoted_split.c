// The first line after an offset starts either inside quotes or outside. Both guesses are followed
// until they agree on where a record ends, or one has a quote stay open beyond the limit.
#include "formats/text/quoted_split.h"

#include "formats/file_window.h"

enum {
    READ_BYTES = 32 << 10
};

typedef struct Guess {
    bool is_in_quotes;
    uint64_t open_since; // the end of the first line of this record
    uint64_t first_end;  // of a record; 0 until there is one
} Guess;

// With its LF, if it has one.
static bool read_line(FileWindow *window, uint64_t offset, Bytes *line, Error *error) {
    for (size_t least = 1;; least = 2 * line->length) {
        if (!file_window_peek(window, offset, least, line, error))
            return false;
        const char *end = memchr(line->data, '\n', line->length);
        if (end)
            *line = bytes_between(line->data, end + 1);
        if (end || offset + line->length >= window->file_size)
            return true;
    }
}

// A CR ends a line too.
static void follow(Guess *guess, FieldSyntax syntax, Bytes line, uint64_t end) {
    for (Bytes part; bytes_next_part(&line, '\r', &part);) {
        guess->is_in_quotes = quoting_pass_line(syntax, part, guess->is_in_quotes);
        if (!guess->is_in_quotes)
            guess->open_since = 0;
    }
    if (guess->is_in_quotes && !guess->open_since)
        guess->open_since = end;
    if (!guess->is_in_quotes && !guess->first_end)
        guess->first_end = end;
}

static bool is_refuted(const Guess *guess, uint64_t offset) {
    return guess->is_in_quotes && offset - guess->open_since > QUOTED_MAX_BYTES;
}

static bool settle(FileWindow *window, FieldSyntax syntax, uint64_t *place, Error *error) {
    Bytes line;
    if (!*place || *place >= window->file_size)
        return true;
    if (!read_line(window, *place - 1, &line, error))
        return false;
    uint64_t offset = *place - 1 + line.length;
    Guess guesses[] = {{.first_end = offset}, {.is_in_quotes = true, .open_since = offset}};
    while (offset < window->file_size && (guesses[0].is_in_quotes || guesses[1].is_in_quotes)) {
        for (size_t i = 0; i < 2; i++) {
            if (is_refuted(&guesses[i], offset) && !guesses[1 - i].is_in_quotes) {
                *place = guesses[1 - i].first_end;
                return true;
            }
        }
        if (!read_line(window, offset, &line, error))
            return false;
        offset += line.length;
        follow(&guesses[0], syntax, line, offset);
        follow(&guesses[1], syntax, line, offset);
    }
    *place = offset;
    return true;
}

bool quoted_split_settle(InputFile *file, uint64_t size, FieldSyntax syntax, uint64_t *start,
                         uint64_t *end, Arena *arena, Error *error) {
    FileWindow window = file_window_create(arena, READ_BYTES);
    file_window_attach(&window, file, size);
    return settle(&window, syntax, start, error) && settle(&window, syntax, end, error);
}
