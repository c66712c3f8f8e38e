// sentences, by the rules that Java's BreakIterator has for most languages.
#include "base/characters.h"
#include "functions/nested/nested.h"
#include "functions/tables.h"

// Of the first character, or 0 at the end.
static int32_t peek(Bytes text) {
    return text.length ? code_point_of(take_character(&text)) : 0;
}

static int32_t peek_second(Bytes text) {
    take_character(&text);
    return peek(text);
}

static bool is_among(int32_t code, const char *ascii) {
    return code > 0 && code < 0x80 && strchr(ascii, code);
}

static bool is_letter(int32_t code) {
    return category_of(code) >= UTF8PROC_CATEGORY_LU && category_of(code) <= UTF8PROC_CATEGORY_ME;
}

static bool is_digit(int32_t code) {
    return category_of(code) >= UTF8PROC_CATEGORY_ND && category_of(code) <= UTF8PROC_CATEGORY_NO;
}

static bool is_space(int32_t code) {
    return is_among(code, "\t\n\f\r") || category_of(code) == UTF8PROC_CATEGORY_ZS;
}

static bool joins(int32_t before, int32_t mark, int32_t after) {
    utf8proc_category_t category = category_of(mark);
    if (is_digit(before))
        return is_digit(after) && is_among(mark, "\"',.");
    return is_letter(after) && (is_among(mark, "\"'.") || category == UTF8PROC_CATEGORY_PD ||
                                category == UTF8PROC_CATEGORY_PC);
}

// A sign before a number belongs to it, and Hive then drops the whole.
static Bytes take_word(Bytes *text) {
    const char *start = text->data;
    int32_t last = code_point_of(take_character(text));
    bool is_sign = is_among(last, "#.") || category_of(last) == UTF8PROC_CATEGORY_SC;
    if (!is_letter(last) && !is_digit(last) && !(is_sign && is_digit(peek(*text))))
        return bytes_between(start, text->data);
    while (text->length && (is_letter(peek(*text)) || is_digit(peek(*text)) ||
                            joins(last, peek(*text), peek_second(*text))))
        last = code_point_of(take_character(text));
    if (is_digit(last) && is_among(peek(*text), "%&"))
        take_character(text);
    return bytes_between(start, text->data);
}

static bool ends_sentence(int32_t code) {
    return is_among(code, "!?") || code == 0x3002 || code == 0xFF01 || code == 0xFF1F ||
           code == 0x2029;
}

// A full stop ends one only before a space and then something other than a small letter or a digit.
static Bytes take_sentence(Bytes *text) {
    const char *start = text->data;
    while (text->length) {
        int32_t code = code_point_of(take_character(text));
        if (code != '.' && !ends_sentence(code))
            continue;
        while (ends_sentence(peek(*text)) || is_among(peek(*text), ".\"')]}"))
            code = ends_sentence(code_point_of(take_character(text))) ? '!' : code;
        bool has_space = is_space(peek(*text));
        while (is_space(peek(*text)))
            take_character(text);
        if (code != '.' || (has_space && !is_digit(peek(*text)) &&
                            category_of(peek(*text)) != UTF8PROC_CATEGORY_LL))
            break;
    }
    return bytes_between(start, text->data);
}

static bool split_sentences(Row *row) {
    Column *sentences = row->result->children[0];
    row_start_list(row);
    for (Bytes text = row_text(row, 0); text.length;) {
        Row inner = {.result = sentences, .index = row_add_element(row)};
        row_start_list(&inner);
        for (Bytes sentence = take_sentence(&text); sentence.length;) {
            Bytes word = take_word(&sentence);
            if (is_letter(peek(word)) || is_digit(peek(word)))
                column_set_bytes(sentences->children[0], row_add_element(&inner), word);
        }
    }
    return true;
}

static bool refine_sentences(Call *call, UNUSED Error *error) {
    call->result_type = type_array(call->arena, call->result_type);
    return true;
}

const Function sentence_functions[] = {
    SCALAR("sentences", "sentences(text[, language, country])", "The words of each sentence.",
           "string string? string? -> strings", split_sentences, .refine = refine_sentences),
    {0},
};
