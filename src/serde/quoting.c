#include "serde/quoting.h"

// Gives what follows the closing quote, or NULL.
static const char *pass_quoted(FieldSyntax syntax, const char *next, const char *end) {
    for (; next < end; next++) {
        bool protects =
            next + 1 < end &&
            (*next == syntax.quote ? next[1] == syntax.quote
                                   : syntax.has_escape && *next == syntax.escape &&
                                         (next[1] == syntax.quote || next[1] == syntax.escape));
        if (protects)
            next++;
        else if (*next == syntax.quote)
            return next + 1;
    }
    return NULL;
}

bool quoting_pass_line(FieldSyntax syntax, Bytes line, bool starts_in_quotes) {
    const char *next = line.data;
    const char *end = line.data + line.length;
    if (!memchr(line.data, syntax.quote, line.length))
        return starts_in_quotes;
    for (bool is_quoted = starts_in_quotes;; is_quoted = false) {
        while (!is_quoted && next < end && *next == ' ' && syntax.separator != ' ')
            next++;
        if (is_quoted || (next < end && *next == syntax.quote))
            next = pass_quoted(syntax, next + !is_quoted, end);
        if (!next)
            return true;
        next = memchr(next, syntax.separator, (size_t)(end - next));
        if (!next)
            return false;
        next++;
    }
}
