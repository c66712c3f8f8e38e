#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

PRINTF_LIKE(2, 0) static void set_message(Error *error, const char *format, va_list arguments) {
    // The arguments may point into the old message.
    Error fresh = {0};
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    *error = fresh;
}

static void append_cause(Error *error, const char *cause) {
    size_t length = strlen(error->message);
    int room = (int)(sizeof error->message - length);
    snprintf(error->message + length, (size_t)room, ": %.*s", room, cause);
}

void error_format(Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    set_message(error, format, arguments);
    va_end(arguments);
}

void error_format_errno(Error *error, const char *format, ...) {
    char room[128];
    const char *cause = strerror_r(errno, room, sizeof room);
    va_list arguments;
    va_start(arguments, format);
    set_message(error, format, arguments);
    va_end(arguments);
    append_cause(error, cause);
}

void error_format_hint(Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->hint, sizeof error->hint, format, arguments);
    va_end(arguments);
}

void error_format_prefix(Error *error, const char *format, ...) {
    char cause[sizeof error->message];
    memcpy(cause, error->message, sizeof cause);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    append_cause(error, cause);
}
