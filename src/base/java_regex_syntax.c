// From Java's syntax to PCRE2's. They differ in some escapes and flags, and in that Java's
// character classes nest and intersect. What is wrong in both is left for PCRE2 to report.
#include "base/characters.h"
#include "base/java_regex.h"
#include "base/radix.h"

enum {
    MAX_CLASS_DEPTH = 50
};

// Java finds the ends of words by Unicode, although its \w is only ASCII.
#define WORD_CHARACTER "[\\w\\p{L}\\p{Nd}]"

// The members of each, as they are written inside a class.
static const struct {
    const char *name;
    const char *members;
    const char *others;
} properties[] = {
#define POSIX(name, class) {name, "[:" class ":]", "[:^" class ":]"}
#define UNICODE(name, class) {name, "\\p{" class "}", "\\P{" class "}"}
    POSIX("Lower", "lower"),
    POSIX("Upper", "upper"),
    POSIX("ASCII", "ascii"),
    POSIX("Alpha", "alpha"),
    POSIX("Digit", "digit"),
    POSIX("Alnum", "alnum"),
    POSIX("Punct", "punct"),
    POSIX("Graph", "graph"),
    POSIX("Print", "print"),
    POSIX("Blank", "blank"),
    POSIX("Cntrl", "cntrl"),
    POSIX("XDigit", "xdigit"),
    POSIX("Space", "space"),
    UNICODE("javaLowerCase", "Ll"),
    UNICODE("javaUpperCase", "Lu"),
    UNICODE("javaLetter", "L"),
    UNICODE("javaDigit", "Nd"),
    UNICODE("javaLetterOrDigit", "Xan"),
    UNICODE("javaWhitespace", "Xsp"),
    UNICODE("IsLetter", "L"),
    UNICODE("IsDigit", "Nd"),
    UNICODE("IsPunctuation", "P"),
    UNICODE("IsControl", "Cc"),
    {"InCJKUnifiedIdeographs", "\\x{4E00}-\\x{9FFF}", "\\x{0}-\\x{4DFF}\\x{A000}-\\x{10FFFF}"},
#undef POSIX
#undef UNICODE
};

static bool take(Bytes *rest, const char *text) {
    bool is_next = bytes_start_with(*rest, bytes_of(text));
    if (is_next)
        *rest = bytes_after(*rest, strlen(text));
    return is_next;
}

static bool take_code_unit(Bytes *rest, unsigned *unit) {
    if (rest->length < 6 || !bytes_start_with(*rest, bytes_of("\\u")))
        return false;
    *unit = 0;
    for (size_t i = 2; i < 6; i++) {
        if (digit_value(rest->data[i]) >= 16)
            return false;
        *unit = *unit * 16 + digit_value(rest->data[i]);
    }
    *rest = bytes_after(*rest, 6);
    return true;
}

// A pair of surrogates is one character. One alone, as in the usual ranges for emoji, stands for
// the first or last of the characters that need a pair.
static void translate_code_unit(Buffer *output, Bytes *rest, unsigned unit) {
    Bytes after = *rest;
    unsigned low;
    if (unit >> 10 == 0x36 && take_code_unit(&after, &low) && low >> 10 == 0x37) {
        unit = 0x10000 + ((unit & 0x3FF) << 10 | (low & 0x3FF));
        *rest = after;
    } else if (unit >> 11 == 0x1B) {
        unit = unit == 0xDFFF ? 0x10FFFF : 0x10000 + ((unit - 0xD800) << 9);
    }
    buffer_format(output, "\\x{%X}", unit);
}

static void translate_property(Buffer *output, Bytes *rest, bool is_negated, bool is_in_class) {
    Bytes name;
    bytes_next_part(rest, '}', &name);
    for (size_t i = 0; i < COUNT_OF(properties); i++) {
        if (bytes_equal(name, bytes_of(properties[i].name))) {
            buffer_format(output, is_in_class ? "%s" : "[%s]",
                          is_negated ? properties[i].others : properties[i].members);
            return;
        }
    }
    take(&name, "Is");
    buffer_format(output, "\\%c{%.*s}", is_negated ? 'P' : 'p', BYTES_FORMAT(name));
}

// Returns whether the escape stands for a set of characters.
static bool translate_escape(Buffer *output, Bytes *rest, bool is_in_class) {
    unsigned unit;
    if (take_code_unit(rest, &unit)) {
        translate_code_unit(output, rest, unit);
        return false;
    }
    bool is_negated = take(rest, "\\P{");
    if (is_negated || take(rest, "\\p{")) {
        translate_property(output, rest, is_negated, is_in_class);
        return true;
    }
    if (take(rest, "\\0")) {
        unit = 0;
        for (int i = 0; i < 3 && unit < 32 && rest->length && digit_value(rest->data[0]) < 8; i++)
            unit = unit * 8 + digit_value(take_character(rest).data[0]);
        buffer_format(output, "\\x{%X}", unit);
        return false;
    }
    Bytes escape = {rest->data, min_size(rest->length, 2)};
    bool is_quote = bytes_equal(escape, bytes_of("\\Q"));
    if (is_quote) {
        const char *end = text_find(*rest, bytes_of("\\E"));
        escape.length = end ? (size_t)(end - rest->data) + 2 : rest->length;
    }
    buffer_append(output, escape);
    *rest = bytes_after(*rest, escape.length);
    return escape.length == 2 && escape.data[1] && strchr("dDsSwWhHvV", escape.data[1]);
}

// The members of a class up to its end, a class inside it, or "&&".
static void translate_members(Buffer *output, Bytes *rest) {
    bool follows_set = false;
    do {
        if (rest->data[0] == '\\') {
            follows_set = translate_escape(output, rest, true);
            continue;
        }
        Bytes character = take_character(rest);
        if (strchr("]^:.=", character.data[0]) ? character.data[0] != 0
                                               : character.data[0] == '-' && follows_set)
            buffer_append_byte(output, '\\');
        buffer_append(output, character);
        follows_set = false;
    } while (rest->length && rest->data[0] != ']' && rest->data[0] != '[' &&
             !bytes_start_with(*rest, bytes_of("&&")));
}

static bool translate_class(Buffer *output, Bytes *rest, int depth);

// As alternatives for a union, and with a look back for each intersection.
static bool translate_compound_class(Buffer *output, Bytes *rest, bool is_negated, int depth) {
    buffer_append_text(output, is_negated ? "(?:(?!(?:(*F)" : "(?:(?:(*F)");
    do {
        if (take(rest, "&&")) {
            buffer_append_text(output, ")(?<=(*F)(?s:.)");
        } else if (take(rest, "[")) {
            buffer_append_byte(output, '|');
            if (!translate_class(output, rest, depth + 1))
                return false;
        } else {
            buffer_append_text(output, "|[");
            translate_members(output, rest);
            buffer_append_byte(output, ']');
        }
    } while (rest->length && rest->data[0] != ']');
    buffer_append_text(output, !take(rest, "]") ? "[" : is_negated ? "))(?s:.))" : "))");
    return true;
}

// What follows the opening bracket.
static bool translate_class(Buffer *output, Bytes *rest, int depth) {
    bool is_negated = take(rest, "^");
    size_t start = output->length;
    Bytes members = *rest;
    buffer_append_text(output, is_negated ? "[^" : "[");
    if (rest->length && rest->data[0] != '[')
        translate_members(output, rest);
    if (!rest->length)
        return true;
    if (take(rest, "]")) {
        buffer_append_byte(output, ']');
        return true;
    }
    output->length = start;
    *rest = members;
    return depth < MAX_CLASS_DEPTH && translate_compound_class(output, rest, is_negated, depth);
}

// PCRE2 always folds case by Unicode, and has other meanings for these flags.
static void translate_flags(Buffer *output, Bytes *rest) {
    buffer_append_text(output, "(?");
    while (rest->length && rest->data[0] && strchr("idmsuxU-", rest->data[0])) {
        Bytes flag = take_character(rest);
        if (!strchr("duU", flag.data[0]))
            buffer_append(output, flag);
    }
}

bool regex_translate(Buffer *output, Bytes pattern) {
    if (text_find(pattern, bytes_of("(?U")) == pattern.data)
        buffer_append_text(output, "(*UCP)");
    while (pattern.length) {
        if (take(&pattern, "\\b"))
            buffer_append_text(output, "(?(?<=" WORD_CHARACTER ")(?!" WORD_CHARACTER
                                       ")|(?=" WORD_CHARACTER "))");
        else if (take(&pattern, "\\B"))
            buffer_append_text(output, "(?(?<=" WORD_CHARACTER ")(?=" WORD_CHARACTER
                                       ")|(?!" WORD_CHARACTER "))");
        else if (pattern.data[0] == '\\')
            translate_escape(output, &pattern, false);
        else if (take(&pattern, "(?"))
            translate_flags(output, &pattern);
        else if (take(&pattern, "(*")) // an error in Java, and a command in PCRE2
            buffer_append_text(output, "(+");
        else if (!take(&pattern, "["))
            buffer_append(output, take_character(&pattern));
        else if (!translate_class(output, &pattern, 0))
            return false;
    }
    return true;
}
