#include "analyze/analyzer.h"

#include "expression/bind.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    MAX_DEPTH = 2000,
    MAX_STEPS = 20000000,
    MAX_COLUMNS = 200000
};

void *analyzer_fail(Analyzer *analyzer, size_t position, const char *format, ...) {
    char message[sizeof analyzer->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    error_set(analyzer->error, "%s", message);
    error_at(analyzer->error, position);
    return NULL;
}

bool analyzer_enter(Analyzer *analyzer, size_t position) {
    if (analyzer->depth >= MAX_DEPTH)
        return analyzer_fail(analyzer, position,
                             "with its views and WITH queries written out, the statement nests "
                             "more than %d levels deep",
                             MAX_DEPTH);
    if (++analyzer->steps > MAX_STEPS || analyzer->query->columns.count > MAX_COLUMNS)
        return analyzer_fail(analyzer, position,
                             "with its views and WITH queries written out, the statement has more "
                             "than %d parts or %d columns",
                             MAX_STEPS, MAX_COLUMNS);
    analyzer->depth++;
    return true;
}

void analyzer_leave(Analyzer *analyzer) {
    analyzer->depth--;
}

bool analyzer_flag(const Analyzer *analyzer, const char *key, bool fallback) {
    return properties_flag(analyzer->context->settings, key, fallback);
}

static const Expression *placed(Analyzer *analyzer, size_t position, const Expression *result) {
    if (!result)
        error_at(analyzer->error, position);
    return result;
}

const Expression *analyzer_call(Analyzer *analyzer, size_t position, const char *name,
                                ExpressionList arguments) {
    FOR_EACH (argument, arguments) {
        if (!*argument)
            return NULL;
    }
    return placed(analyzer, position,
                  expression_call_named(analyzer->context, analyzer->arena, name, arguments,
                                        analyzer->error));
}

const Expression *analyzer_call_two(Analyzer *analyzer, size_t position, const char *name,
                                    const Expression *left, const Expression *right) {
    return left && right ? analyzer_call(analyzer, position, name,
                                         expression_pair(analyzer->arena, left, right))
                         : NULL;
}

const Expression *analyzer_cast(Analyzer *analyzer, size_t position, const Expression *value,
                                const Type *type) {
    return value ? placed(analyzer, position,
                          expression_cast(analyzer->context, analyzer->arena, value, type,
                                          analyzer->error))
                 : NULL;
}
