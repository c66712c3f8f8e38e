// Finding strings, and measuring how alike they are.
#include "base/characters.h"
#include "functions/row.h"
#include "functions/tables.h"
#include "types/compare.h"

// levenshtein takes time by the product of the two lengths.
#define MAX_EDIT_STEPS UINT64_C(10000000000)

static int64_t position_of(Bytes text, Bytes part, int64_t start) {
    if (start < 1 || (start > 1 && (size_t)start - 1 > character_count(text)))
        return 0;
    if (!part.length)
        return 1;
    const char *found = text_find(
        bytes_after(text, start > 1 ? first_characters(text, (size_t)start - 1).length : 0), part);
    return found ? (int64_t)character_count(bytes_between(text.data, found)) + 1 : 0;
}

static bool instr(Row *row) {
    Bytes text = row_text(row, 0);
    return return_integer(row, text.length ? position_of(text, row_text(row, 1), 1) : 0);
}

static bool locate(Row *row) {
    if (!row_has(row, 0) || !row_has(row, 1))
        return return_null(row);
    int64_t start = row_has(row, 2) ? row_integer(row, 2) : row->argument_count == 2;
    return return_integer(row, position_of(row_text(row, 1), row_text(row, 0), start));
}

static bool find_in_set(Row *row) {
    Bytes rest = row_text(row, 1);
    int64_t position = 1;
    for (Bytes part; bytes_next_part(&rest, ',', &part); position++) {
        if (bytes_equal(part, row_text(row, 0)))
            return return_integer(row, position);
    }
    return return_integer(row, 0);
}

static inline bool is_equal(const Row *row, size_t argument) {
    const Column *sought = row->arguments[0];
    if (type_is_integer(sought->type))
        return row_has(row, argument) && row_integer(row, argument) == row_integer(row, 0);
    return !compare_rows(sought, row->index, row->arguments[argument], row->index);
}

// An argument of another type is never equal.
static bool field(Row *row) {
    const Column *sought = row->arguments[0];
    for (size_t i = 1; row_has(row, 0) && i < row->argument_count; i++) {
        const Column *other = row->arguments[i];
        bool is_alike = sought->type == other->type || type_equal(sought->type, other->type) ||
                        (type_is_text(sought->type) && type_is_text(other->type));
        if (is_alike && is_equal(row, i))
            return return_integer(row, i);
    }
    return return_integer(row, 0);
}

static bool levenshtein(Row *row) {
    Bytes left = row_text(row, 0);
    Bytes right = row_text(row, 1);
    if ((uint64_t)left.length * right.length > MAX_EDIT_STEPS)
        return error_set(row->error, "strings of %zu and %zu bytes are too long for levenshtein",
                         left.length, right.length);
    int32_t *letters =
        (int32_t *)buffer_reserve(row->buffer, (2 * right.length + 1) * sizeof *letters);
    int32_t *distances = letters + right.length;
    size_t count = 0;
    for (distances[0] = 0; right.length; distances[count] = (int32_t)count)
        letters[count++] = code_point_of(take_character(&right));
    while (left.length) {
        int32_t letter = code_point_of(take_character(&left));
        int32_t diagonal = distances[0]++;
        for (size_t i = 0; i < count; i++) {
            int32_t replaced = diagonal + (letter != letters[i]);
            diagonal = distances[i + 1];
            int32_t skipped = (diagonal < distances[i] ? diagonal : distances[i]) + 1;
            distances[i + 1] = replaced < skipped ? replaced : skipped;
        }
    }
    return return_integer(row, distances[count]);
}

static bool soundex(Row *row) {
    // For A to Z. A vowel parts two equal sounds; H and W do not.
    static const char sounds[] = "0123012-02245501262301-202";
    char code[] = "0000";
    size_t length = 0;
    char previous = 0;
    for (Bytes text = row_text(row, 0); text.length && length < 4;) {
        int32_t letter = code_point_of(take_character(&text));
        utf8proc_category_t category = utf8proc_category(letter);
        if (category < UTF8PROC_CATEGORY_LU || category > UTF8PROC_CATEGORY_LO)
            continue;
        if (letter >= 0x80)
            return return_null(row);
        char sound = sounds[ascii_lower((char)letter) - 'a'];
        if (!length)
            code[length++] = ascii_upper((char)letter);
        else if (sound > '0' && sound != previous)
            code[length++] = sound;
        if (sound != '-')
            previous = sound;
    }
    return return_text(row, (Bytes){code, length ? 4 : 0});
}

const Function search_functions[] = {
    SCALAR("instr", "instr(text, part)", "The position of the part, from 1, or 0.",
           "string string -> int", instr),
    SCALAR("locate", "locate(part, text[, start])", "The position of the part, from 1, or 0.",
           "string string int? -> int", locate, .sees_nulls = true),
    SCALAR("find_in_set", "find_in_set(text, list)",
           "The position of the text in a list with commas, from 1, or 0.", "string string -> int",
           find_in_set),
    SCALAR("field", "field(value, a, ...)",
           "The position of the value among the others, from 1, or 0.",
           "primitive primitive primitive* -> int", field, .sees_nulls = true),
    SCALAR("levenshtein", "levenshtein(a, b)",
           "How many characters must be added, dropped or changed to turn a into b.",
           "string string -> int", levenshtein),
    SCALAR("soundex", "soundex(text)", "The Soundex code of an English name.", "string -> string",
           soundex),
    {0},
};
