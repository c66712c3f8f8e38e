#include "base/java_regex.h"

#include "base/characters.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum {
    MAX_MATCH_STEPS = 100000000,
    FIRST_STACK_BYTES = 32 << 10,
    MAX_STACK_BYTES = 64 << 20,
    MAX_GROUP_NAME_BYTES = 32,
};

struct Regex {
    Bytes source;
    Bytes literal;    // what it matches, if it is plain text
    pcre2_code *code; // NULL if so
    uint32_t group_count;
    bool is_compiled;              // to machine code
    const struct Regex *for_ascii; // if set, it is faster on such text
};

struct Matcher {
    pcre2_match_context *context;
    pcre2_jit_stack *stack;
    pcre2_match_data *data;
    const size_t *bounds; // the start and end of each group
    size_t literal_bounds[2];
    const Regex *regex;
    Bytes text;
    size_t next; // where the next search starts
};

static bool read_literal(Arena *arena, Bytes pattern, Bytes *literal) {
    char *text = arena_allocate(arena, pattern.length + 1);
    size_t length = 0;
    for (size_t i = 0; i < pattern.length; i++) {
        bool is_escaped = pattern.data[i] == '\\' && i + 1 < pattern.length;
        char letter = pattern.data[i += is_escaped];
        if (is_escaped ? ascii_is_letter(letter) || ascii_is_digit(letter)
                       : strchr("\\^$.|?*+()[{", letter) != NULL)
            return false;
        text[length++] = letter;
    }
    *literal = (Bytes){text, length};
    return true;
}

static void free_code(void *code) {
    pcre2_code_free(code);
}

static bool compile_code(Arena *arena, Regex *regex, uint32_t options, Error *error) {
    Buffer *translated = buffer_create(arena);
    buffer_append_text(translated, "(*ANYCRLF)(*BSR_UNICODE)");
    int status = PCRE2_ERROR_PARENTHESES_NEST_TOO_DEEP;
    size_t offset;
    if (regex_translate(translated, regex->source))
        regex->code = pcre2_compile((PCRE2_SPTR)translated->data, translated->length,
                                    options | PCRE2_NEVER_BACKSLASH_C, &status, &offset, NULL);
    if (!regex->code) {
        PCRE2_UCHAR reason[256];
        pcre2_get_error_message(status, reason, sizeof reason);
        return error_set(error, "the regular expression \"%.*s\" is not valid: %s",
                         BYTES_FORMAT(first_characters(regex->source, 200)), (const char *)reason);
    }
    arena_on_release(arena, free_code, regex->code);
    pcre2_pattern_info(regex->code, PCRE2_INFO_CAPTURECOUNT, &regex->group_count);
    size_t machine_bytes = 0;
    pcre2_jit_compile(regex->code, PCRE2_JIT_COMPLETE);
    pcre2_pattern_info(regex->code, PCRE2_INFO_JITSIZE, &machine_bytes);
    regex->is_compiled = machine_bytes > 0;
    return true;
}

const Regex *regex_compile(Arena *arena, Bytes pattern, Error *error) {
    Regex *regex = ARENA_MAKE(arena, Regex, .source = arena_copy_bytes(arena, pattern));
    return read_literal(arena, pattern, &regex->literal) ||
                   compile_code(arena, regex, PCRE2_UTF | PCRE2_MATCH_INVALID_UTF, error)
               ? regex
               : NULL;
}

// A pattern that names a character beyond one byte does not compile so, and needs no second form.
const Regex *regex_compile_thoroughly(Arena *arena, Bytes pattern, Error *error) {
    Regex *regex = (Regex *)regex_compile(arena, pattern, error);
    if (!regex || !regex->code || !text_is_ascii(pattern))
        return regex;
    Regex *plain = ARENA_MAKE(arena, Regex, .source = regex->source);
    if (compile_code(arena, plain, 0, &(Error){0}))
        regex->for_ascii = plain;
    return regex;
}

size_t regex_group_count(const Regex *regex) {
    return regex->group_count;
}

int regex_group_named(const Regex *regex, Bytes name) {
    PCRE2_UCHAR text[MAX_GROUP_NAME_BYTES + 1] = {0};
    if (!regex->code || name.length > MAX_GROUP_NAME_BYTES)
        return 0;
    memcpy(text, name.data, name.length);
    return pcre2_substring_number_from_name(regex->code, text);
}

static void free_matcher(void *resource) {
    Matcher *matcher = resource;
    pcre2_match_data_free(matcher->data);
    pcre2_jit_stack_free(matcher->stack);
    pcre2_match_context_free(matcher->context);
}

Matcher *matcher_create(Arena *arena) {
    Matcher *matcher = ARENA_MAKE(arena, Matcher, .context = pcre2_match_context_create(NULL));
    pcre2_set_match_limit(matcher->context, MAX_MATCH_STEPS);
    pcre2_set_heap_limit(matcher->context, MAX_STACK_BYTES >> 10);
    arena_on_release(arena, free_matcher, matcher);
    return matcher;
}

void matcher_start(Matcher *matcher, const Regex *regex, Bytes text) {
    matcher->regex = regex->for_ascii && text_is_ascii(text) ? regex->for_ascii : regex;
    matcher->text = text;
    matcher->next = 0;
    matcher->bounds = matcher->literal_bounds;
    if (!regex->code)
        return;
    if (!matcher->data || pcre2_get_ovector_count(matcher->data) <= regex->group_count) {
        pcre2_match_data_free(matcher->data);
        matcher->data = pcre2_match_data_create(regex->group_count + 1, NULL);
    }
    matcher->bounds = pcre2_get_ovector_pointer(matcher->data);
}

static int search(Matcher *matcher) {
    const Regex *regex = matcher->regex;
    Bytes text = matcher->text;
    if (matcher->next > text.length)
        return PCRE2_ERROR_NOMATCH;
    if (regex->code)
        return (regex->is_compiled ? pcre2_jit_match : pcre2_match)(
            regex->code, (PCRE2_SPTR)text.data, text.length, matcher->next, 0, matcher->data,
            matcher->context);
    const char *found = text_find(bytes_after(text, matcher->next), regex->literal);
    if (!found)
        return PCRE2_ERROR_NOMATCH;
    matcher->literal_bounds[0] = (size_t)(found - text.data);
    matcher->literal_bounds[1] = matcher->literal_bounds[0] + regex->literal.length;
    return 1;
}

bool matcher_find(Matcher *matcher, bool *is_found, Error *error) {
    int status = search(matcher);
    if (status == PCRE2_ERROR_JIT_STACKLIMIT && !matcher->stack) {
        matcher->stack = pcre2_jit_stack_create(FIRST_STACK_BYTES, MAX_STACK_BYTES, NULL);
        pcre2_jit_stack_assign(matcher->context, NULL, matcher->stack);
        status = search(matcher);
    }
    *is_found = status >= 0;
    if (status < 0 && status != PCRE2_ERROR_NOMATCH) {
        error_format(
            error, "the regular expression \"%.*s\" takes too much work on a string of %zu bytes",
            BYTES_FORMAT(first_characters(matcher->regex->source, 200)), matcher->text.length);
        return error_hint(error, "Avoid a repeat inside a repeat, as in (a+)+.");
    }
    if (!*is_found)
        return true;
    // After an empty match, the search moves on by a character.
    Bytes rest = bytes_after(matcher->text, matcher->bounds[1]);
    matcher->next = matcher->bounds[1];
    if (matcher->bounds[0] == matcher->bounds[1])
        matcher->next += rest.length ? take_character(&rest).length : 1;
    return true;
}

const size_t *matcher_bounds(const Matcher *matcher) {
    return matcher->bounds;
}

Bytes matcher_group(const Matcher *matcher, size_t group) {
    const size_t *bounds = matcher->bounds + 2 * group;
    return bounds[0] == PCRE2_UNSET
               ? (Bytes){0}
               : (Bytes){matcher->text.data + bounds[0], bounds[1] - bounds[0]};
}
