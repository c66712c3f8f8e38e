// Lengths of strings, and parts of them that need no copy.
#include "base/characters.h"
#include "functions/row.h"
#include "functions/tables.h"

// Four loads that overlap cover a string of up to 32 bytes, with no branch on its length.
static inline bool is_short_ascii(const StringView *view) {
    uint64_t words[4];
    const char *text = string_view_bytes(view).data;
    size_t last = max_size(view->length, STRING_INLINE_BYTES) - sizeof *words;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        memcpy(&words[i], text + min_size(i * sizeof *words, last), sizeof *words);
    return view->length <= sizeof words &&
           !((words[0] | words[1] | words[2] | words[3]) & UINT64_C(0x8080808080808080));
}

static bool octet_lengths(const Invocation *invocation, Column *result, Error *error UNUSED) {
    const StringView *views = invocation->arguments[0]->values;
    uint32_t *restrict lengths = result->values;
    for (size_t row = 0, count = result->count; row < count; row++)
        lengths[row] = views[row].length;
    return true;
}

static bool lengths(const Invocation *invocation, Column *result, Error *error) {
    if (invocation->arguments[0]->type->kind == TYPE_BINARY)
        return octet_lengths(invocation, result, error);
    const StringView *views = invocation->arguments[0]->values;
    uint32_t *restrict counts = result->values;
    FOR_EACH_VALID_ROW (row, result)
        counts[row] = is_short_ascii(&views[row])
                          ? views[row].length
                          : (uint32_t)character_count(string_view_bytes(&views[row]));
    return true;
}

static inline bool substring(Row *row) {
    Bytes text = row_text(row, 0);
    bool is_binary = row->result->type->kind == TYPE_BINARY;
    int64_t start = row_integer(row, 1);
    int64_t wanted = row->argument_count > 2 ? row_integer(row, 2) : INT64_MAX;
    if (start < 0)
        start += (int64_t)(is_binary ? text.length : character_count(text));
    else
        start -= start > 0;
    if (start < 0 || wanted <= 0 || (size_t)start >= text.length)
        return return_slice(row, (Bytes){"", 0});
    size_t end = min_size((size_t)start + (size_t)wanted, text.length);
    if (is_binary || text_is_ascii((Bytes){text.data, end}))
        return return_slice(row, bytes_between(text.data + start, text.data + end));
    text = bytes_after(text, first_characters(text, (size_t)start).length);
    return return_slice(row, first_characters(text, (size_t)wanted));
}

static bool substrings(const Invocation *invocation, Column *result, Error *error) {
    return run_inlined(invocation, result, substring, error);
}

static bool refine_substring(Call *call, Error *error UNUSED) {
    if (call->argument_types[0]->kind == TYPE_BINARY)
        call->result_type = call->argument_types[0];
    return true;
}

typedef struct Ends {
    bool start;
    bool end;
} Ends;

static inline bool is_trimmed(const Row *row, Bytes character) {
    return row->argument_count == 1 ? character.data[0] == ' '
                                    : text_find(row_text(row, 1), character) != NULL;
}

static bool trim(Row *row) {
    const Ends *ends = row_detail(row);
    Bytes text = row_text(row, 0);
    for (Bytes rest = text; ends->start && rest.length && is_trimmed(row, take_character(&rest));)
        text = rest;
    while (ends->end && text.length) {
        size_t last = text.length - 1;
        while (last && byte_continues(text.data[last]))
            last--;
        if (!is_trimmed(row, bytes_after(text, last)))
            break;
        text.length = last;
    }
    return return_slice(row, text);
}

static bool substring_index(Row *row) {
    Bytes text = row_text(row, 0);
    Bytes separator = row_text(row, 1);
    int64_t count = row_integer(row, 2);
    if (!separator.length || !count)
        return return_slice(row, (Bytes){"", 0});
    size_t places = text.length < separator.length ? 0 : text.length - separator.length + 1;
    for (size_t i = 0; i < places; i++) {
        size_t place = count > 0 ? i : places - 1 - i;
        if (text.data[place] != separator.data[0] ||
            !bytes_start_with(bytes_after(text, place), separator))
            continue;
        if (count == 1 || count == -1)
            return return_slice(row, count > 0 ? (Bytes){text.data, place}
                                               : bytes_after(text, place + separator.length));
        count += count > 0 ? -1 : 1;
    }
    return return_slice(row, text);
}

static bool choose(Row *row) {
    size_t index = row_has(row, 0) ? (size_t)row_integer(row, 0) : 0;
    return index && row_has(row, index) ? return_slice(row, row_text(row, index))
                                        : return_null(row);
}

#define TRIM(name, summary, ...)                                                         \
    SCALAR(name, name "(text[, characters])", summary, "string string? -> string", trim, \
           .detail = &(const Ends){__VA_ARGS__})

const Function slice_functions[] = {
    SCALAR("length", "length(text)", "The number of characters, or of bytes in a BINARY.",
           "string -> int", .kernel = lengths),
    SCALAR("octet_length", "octet_length(text)", "The number of bytes.", "string -> int",
           .kernel = octet_lengths),
    SCALAR("substr", "substr(text, start[, length])",
           "The characters from a position, counted from 1, or from the end if negative.",
           "string int int? -> string", .kernel = substrings, .refine = refine_substring),
    SCALAR(
        "substring_index", "substring_index(text, separator, count)",
        "What comes before that many separators or, counted from the end if negative, after them.",
        "string string int -> string", substring_index),
    TRIM("trim", "The text without spaces, or those characters, at either end.", true, true),
    TRIM("ltrim", "The text without spaces, or those characters, at its start.", true, false),
    TRIM("rtrim", "The text without spaces, or those characters, at its end.", false, true),
    SCALAR("elt", "elt(position, text, ...)", "The text at that position, from 1.",
           "int string string* -> string", choose, .sees_nulls = true),
    {0},
};
