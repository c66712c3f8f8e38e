// The functions that take regular expressions.
#include "base/characters.h"
#include "base/java_regex.h"
#include "functions/nested/nested.h"
#include "functions/tables.h"

static const void *prepare_regex(Arena *arena, Bytes pattern, Error *error) {
    return regex_compile(arena, pattern, error);
}

typedef struct RegexState {
    Matcher *matchers[2]; // the second is for the inner split of str_to_map
    const Regex *defaults[2];
} RegexState;

static RegexState *state_of(const Row *row) {
    void **state = row_state(row);
    Arena *arena = row->invocation->scratch_arena;
    if (!*state)
        *state = ARENA_MAKE(arena, RegexState,
                            .matchers = {matcher_create(arena), matcher_create(arena)});
    return *state;
}

static Matcher *start_matching(const Row *row) {
    Matcher *matcher = state_of(row)->matchers[0];
    matcher_start(matcher, row->prepared[1], row_text(row, 0));
    return matcher;
}

static bool has_match(Row *row) {
    bool is_found = false;
    // In Hive, an empty pattern matches nothing here.
    return (!row_text(row, 1).length || matcher_find(start_matching(row), &is_found, row->error)) &&
           return_integer(row, is_found);
}

static bool check_group(const Row *row, int64_t group) {
    return (group >= 0 && (size_t)group <= regex_group_count(row->prepared[1])) ||
           error_set(row->error, "the regular expression \"%.*s\" has no group %lld",
                     BYTES_FORMAT(row_text(row, 1)), (long long)group);
}

static bool extract(Row *row) {
    Matcher *matcher = start_matching(row);
    int64_t group = row->argument_count > 2 ? row_integer(row, 2) : 1;
    bool is_found;
    if (!matcher_find(matcher, &is_found, row->error) || (is_found && !check_group(row, group)))
        return false;
    Bytes text = is_found ? matcher_group(matcher, (size_t)group) : bytes_of("");
    return text.data ? return_slice(row, text) : return_null(row);
}

// Reads what follows a "$": a name in braces, or as many digits as still name a group.
static int64_t take_group(const Regex *regex, Bytes *rest) {
    const char *end = memchr(rest->data, '}', rest->length);
    if (end && rest->data[0] == '{') {
        int group = regex_group_named(regex, bytes_between(rest->data + 1, end));
        *rest = bytes_between(end + 1, rest->data + rest->length);
        return group > 0 ? group : -1;
    }
    int64_t group = -1;
    for (; rest->length && ascii_is_digit(rest->data[0]); *rest = bytes_after(*rest, 1)) {
        int64_t longer = (group < 0 ? 0 : group * 10) + rest->data[0] - '0';
        if (group >= 0 && (size_t)longer > regex_group_count(regex))
            break;
        group = longer;
    }
    return group;
}

static bool refuse_replacement(const Row *row, const char *reason) {
    error_format(row->error, "the replacement \"%.*s\" %s", BYTES_FORMAT(row_text(row, 2)), reason);
    return error_hint(
        row->error,
        "Put a backslash before a plain $ or backslash, and double each backslash inside quotes.");
}

static bool append_replacement(const Row *row, const Matcher *matcher) {
    for (Bytes rest = row_text(row, 2); rest.length;) {
        Bytes piece = take_character(&rest);
        if (piece.data[0] == '\\') {
            if (!rest.length)
                return refuse_replacement(row, "ends in a backslash");
            piece = take_character(&rest);
        } else if (piece.data[0] == '$') {
            int64_t group = take_group(row->prepared[1], &rest);
            if (group < 0 || (size_t)group > regex_group_count(row->prepared[1]))
                return refuse_replacement(row, "has a $ that names no group");
            piece = matcher_group(matcher, (size_t)group);
        }
        buffer_append(row->buffer, piece);
        if (row->buffer->length > STRING_MAX_BYTES)
            return row_has_room(row, 1, row->buffer->length);
    }
    return true;
}

static bool replace(Row *row) {
    Matcher *matcher = start_matching(row);
    Bytes text = row_text(row, 0);
    const char *kept = text.data;
    for (bool is_found;;) {
        if (!matcher_find(matcher, &is_found, row->error))
            return false;
        if (!is_found)
            break;
        Bytes match = matcher_group(matcher, 0);
        buffer_append(row->buffer, bytes_between(kept, match.data));
        kept = match.data + match.length;
        if (!append_replacement(row, matcher))
            return false;
    }
    if (kept == text.data && !row->buffer->length)
        return return_slice(row, text);
    buffer_append(row->buffer, bytes_between(kept, text.data + text.length));
    return return_buffer(row);
}

// Cuts the part before the next match off `rest`, whose `data` is NULL once the last part is cut.
// As in Java, an empty match at the very start does not count.
static bool take_part(Matcher *matcher, const char *start, Bytes *rest, Bytes *part, Error *error) {
    bool is_found;
    if (!matcher_find(matcher, &is_found, error))
        return false;
    Bytes match = is_found ? matcher_group(matcher, 0) : (Bytes){0};
    if (is_found && match.data + match.length == start)
        return take_part(matcher, start, rest, part, error);
    *part = is_found ? bytes_between(rest->data, match.data) : *rest;
    *rest = is_found ? bytes_after(*rest, part->length + match.length) : match;
    return true;
}

static bool split(Row *row) {
    Matcher *matcher = start_matching(row);
    row_start_list(row);
    for (Bytes rest = row_text(row, 0); rest.data;) {
        Bytes part;
        if (!take_part(matcher, row_text(row, 0).data, &rest, &part, row->error))
            return false;
        column_set_bytes(row->result->children[0], row_add_element(row), part);
    }
    return true;
}

static Matcher *start_separator(const Row *row, size_t level, Bytes text) {
    RegexState *state = state_of(row);
    if (!state->defaults[level])
        state->defaults[level] =
            regex_compile(row->invocation->scratch_arena, bytes_of(level ? ":" : ","), row->error);
    const Regex *given = row->prepared[level + 1];
    matcher_start(state->matchers[level], given ? given : state->defaults[level], text);
    return state->matchers[level];
}

static bool add_entry(const Row *row, Bytes pair) {
    Column *const *sides = row->result->children[0]->children;
    Bytes key;
    if (!take_part(start_separator(row, 1, pair), pair.data, &pair, &key, row->error))
        return false;
    size_t entry = row_add_element(row);
    column_set_bytes(sides[0], entry, key);
    if (pair.data)
        column_set_bytes(sides[1], entry, pair);
    else
        column_set_null(sides[1], entry);
    return true;
}

static bool split_into_map(Row *row) {
    row_start_list(row);
    if (!row_has(row, 0))
        return true;
    Bytes text = row_text(row, 0);
    Matcher *matcher = start_separator(row, 0, text);
    size_t added = 0;
    size_t kept = !text.length;
    for (Bytes rest = text; rest.data;) {
        Bytes pair;
        if (!take_part(matcher, text.data, &rest, &pair, row->error) || !add_entry(row, pair))
            return false;
        added++;
        kept = pair.length ? added : kept;
    }
    // Empty pairs at the end are dropped.
    ((ListEntry *)row->result->values)[row->index].length = kept;
    row_drop_repeated_keys(row);
    return true;
}

const Function regex_functions[] = {
    SCALAR("rlike", "text RLIKE pattern",
           "Whether a regular expression matches any part of the text.", "string string -> boolean",
           has_match, .prepare[1] = prepare_regex),
    SCALAR("regexp_extract", "regexp_extract(text, pattern[, group])",
           "A group of the first match, by default group 1, or an empty string.",
           "string string int? -> string", extract, .prepare[1] = prepare_regex),
    SCALAR("regexp_replace", "regexp_replace(text, pattern, replacement)",
           "The text with each match replaced; $1 stands for a group.",
           "string string string -> string", replace, .prepare[1] = prepare_regex),
    SCALAR("split", "split(text, pattern)", "The parts of the text between the matches.",
           "string string -> strings", split, .prepare[1] = prepare_regex),
    SCALAR("str_to_map", "str_to_map(text[, pair_pattern[, key_pattern]])",
           "A map of the pairs in the text, split by default at commas and then colons.",
           "string string? string? -> map", split_into_map,
           .prepare = {NULL, prepare_regex, prepare_regex}, .sees_nulls = true),
    {0},
};
