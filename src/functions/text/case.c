// Upper and lower case.
#include "base/characters.h"
#include "functions/row.h"
#include "functions/tables.h"
#include "types/text_parse.h"

enum {
    SHARP_S = 0xDF,
    DOTTED_CAPITAL_I = 0x130,
    CAPITAL_SIGMA = 0x3A3,
    FINAL_SIGMA = 0x3C2
};

static bool has_case(int32_t code_point) {
    utf8proc_category_t category = category_of(code_point);
    return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LT;
}

static void append_in_case(Buffer *buffer, Bytes text, bool is_upper) {
    for (int32_t previous = 0; text.length;) {
        Bytes character = take_character(&text);
        int32_t code_point = code_point_of(character);
        Bytes rest = text;
        if (code_point == REPLACEMENT_CHARACTER)
            buffer_append(buffer, character);
        else if (code_point == (is_upper ? SHARP_S : DOTTED_CAPITAL_I))
            buffer_append_text(buffer, is_upper ? "SS" : "i\u0307");
        else if (!is_upper && code_point == CAPITAL_SIGMA && has_case(previous) &&
                 !(rest.length && has_case(code_point_of(take_character(&rest)))))
            buffer_append_code_point(buffer, FINAL_SIGMA);
        else
            buffer_append_code_point(buffer, is_upper ? utf8proc_toupper(code_point)
                                                      : utf8proc_tolower(code_point));
        previous = code_point;
    }
}

// Changes the case of eight ASCII bytes. Adding carries into a byte's top bit from a letter on.
static inline uint64_t word_in_case(uint64_t word, bool is_upper) {
    const uint64_t ones = UINT64_C(0x0101010101010101);
    uint64_t from_first = word + ones * (0x80 - (is_upper ? 'a' : 'A'));
    uint64_t past_last = word + ones * (0x7F - (is_upper ? 'z' : 'Z'));
    return word ^ (from_first & ~past_last & ones * 0x80) >> 2;
}

static inline void copy_word_in_case(char *target, const char *source, size_t offset,
                                     bool is_upper) {
    uint64_t word;
    memcpy(&word, source + offset, sizeof word);
    word = word_in_case(word, is_upper);
    memcpy(target + offset, &word, sizeof word);
}

static bool change_case(Row *row) {
    bool is_upper = *(const bool *)row_detail(row);
    const StringView *view = (const StringView *)row->arguments[0]->values + row->index;
    Bytes text = string_view_bytes(view);
    bool is_short = text.length <= STRING_INLINE_BYTES;
    Bytes whole = {text.data, is_short ? STRING_INLINE_BYTES : text.length};
    if (!text_is_ascii(whole)) {
        append_in_case(row->buffer, text, is_upper);
        return return_text(row, text_fit(buffer_bytes(row->buffer), row->result->type));
    }
    StringView *changed = (StringView *)row->result->values + row->index;
    char *target = is_short ? changed->inlined : arena_allocate(row->result->arena, text.length);
    for (size_t offset = 0; offset + sizeof(uint64_t) < whole.length; offset += sizeof(uint64_t))
        copy_word_in_case(target, whole.data, offset, is_upper);
    copy_word_in_case(target, whole.data, whole.length - sizeof(uint64_t), is_upper);
    changed->length = view->length;
    return is_short || return_slice(row, (Bytes){target, text.length});
}

static bool refine_case(Call *call, Error *error UNUSED) {
    if (type_is_text(call->argument_types[0]))
        call->result_type = call->argument_types[0];
    return true;
}

static bool is_white_space(int32_t code_point) {
    utf8proc_category_t category = category_of(code_point);
    return (code_point >= '\t' && code_point <= '\r') ||
           (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP &&
            code_point != 0xA0);
}

static bool capitalize(Row *row) {
    bool starts_word = true;
    for (Bytes text = row_text(row, 0); text.length;) {
        Bytes character = take_character(&text);
        int32_t code_point = code_point_of(character);
        if (code_point == REPLACEMENT_CHARACTER)
            buffer_append(row->buffer, character);
        else if (code_point < 0x80)
            buffer_append_byte(row->buffer,
                               (starts_word ? ascii_upper : ascii_lower)(character.data[0]));
        else
            buffer_append_code_point(row->buffer, starts_word && code_point != SHARP_S
                                                      ? utf8proc_totitle(code_point)
                                                      : utf8proc_tolower(code_point));
        starts_word = is_white_space(code_point);
    }
    return return_buffer(row);
}

const Function case_functions[] = {
    SCALAR("upper", "upper(text)", "The text in upper case.", "string -> string", change_case,
           .refine = refine_case, .detail = &(const bool){true}),
    SCALAR("lower", "lower(text)", "The text in lower case.", "string -> string", change_case,
           .refine = refine_case, .detail = &(const bool){false}),
    SCALAR("initcap", "initcap(text)",
           "The text with only the first letter of each word in upper case.", "string -> string",
           capitalize),
    {0},
};
