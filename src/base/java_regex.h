// Regular expressions as Java reads them, run by PCRE2.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

// Never changed once compiled, so threads may share it.
typedef struct Regex Regex;
// What one thread needs to match any expression. It holds the last match.
typedef struct Matcher Matcher;

const Regex *regex_compile(Arena *arena, Bytes pattern, Error *error);
// The same, for one that will pass over much text. It takes twice as long, and matches ASCII
// faster.
const Regex *regex_compile_thoroughly(Arena *arena, Bytes pattern, Error *error);
// Not counting group 0, the whole match.
size_t regex_group_count(const Regex *regex);
// Zero or less if there is no such group.
int regex_group_named(const Regex *regex, Bytes name);

Matcher *matcher_create(Arena *arena);
// The next search starts at the start of this text, which must outlive the matches.
void matcher_start(Matcher *matcher, const Regex *regex, Bytes text);
// Looks for the next match. It fails if that takes too much work.
MUST_CHECK bool matcher_find(Matcher *matcher, bool *is_found, Error *error);
// Its `data` is NULL if the group took no part in the match.
Bytes matcher_group(const Matcher *matcher, size_t group);
// The offsets of each group's start and end, in turn. They are SIZE_MAX if it took no part.
const size_t *matcher_bounds(const Matcher *matcher);

// Rewrites what Java and PCRE2 spell differently. False if it nests too deep.
MUST_CHECK bool regex_translate(Buffer *output, Bytes pattern);
