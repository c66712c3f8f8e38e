// Names in Hive's four spaces, and ${...}.
#include "session/rights.h"
#include "session/settings.h"

#include <stdlib.h>

// As in Hive, a value may hold ${...} in turn, to this depth.
enum {
    MAX_SUBSTITUTION_ROUNDS = 40
};

// The rest of the name, or NULL if it has another prefix.
static const char *after_prefix(const char *name, const char *prefix) {
    return bytes_start_with(bytes_of(name), bytes_of(prefix)) ? name + strlen(prefix) : NULL;
}

const char *variable_get(const Session *session, const char *name) {
    if (after_prefix(name, "env:"))
        return getenv(after_prefix(name, "env:"));
    if (after_prefix(name, "system:"))
        return properties_get(&session->system_properties, after_prefix(name, "system:"), NULL);
    if (after_prefix(name, "hivevar:"))
        return properties_get(&session->variables, after_prefix(name, "hivevar:"), NULL);
    if (after_prefix(name, "hiveconf:"))
        return setting_text(session, after_prefix(name, "hiveconf:"));
    return properties_get(&session->variables, name, NULL);
}

bool variable_set(Run *run, const char *name, const char *value, bool lasts) {
    Session *session = run->session;
    const char *variable = after_prefix(name, "hivevar:");
    const char *property = after_prefix(name, "system:");
    const char *setting = after_prefix(name, "hiveconf:");
    if (!setting)
        setting = after_prefix(name, "metaconf:");
    if (!*name)
        return error_set(run->error, "a setting needs a name before its \"=\"");
    if (after_prefix(name, "env:"))
        return error_set(run->error, "%s cannot be set: the environment is only read", name);
    if (variable)
        properties_set(session->arena, &session->variables, variable, bytes_of(value));
    if (property)
        properties_set(session->arena, &session->system_properties, property, bytes_of(value));
    return variable || property || setting_set(run, setting ? setting : name, value, lasts);
}

// The length of the name in the ${name} that `text` starts with, or 0.
static size_t reference_length(Bytes text) {
    size_t end = 2;
    while (end < text.length && !strchr("}$ ", text.data[end]))
        end++;
    return end < text.length && text.data[end] == '}' ? end - 2 : 0;
}

// Replaces each innermost reference once, and returns the name of the last one, or NULL.
static const char *substitute_once(Run *run, Bytes rest, Buffer *out, bool *is_refused) {
    const char *replaced = NULL;
    const char *start;
    while (out->length <= MAX_STATEMENT_BYTES &&
           (start = memmem(rest.data, rest.length, "${", 2))) {
        buffer_append(out, bytes_between(rest.data, start));
        rest = bytes_between(start, rest.data + rest.length);
        size_t length = reference_length(rest);
        const char *name = arena_copy_text(run->arena, (Bytes){start + 2, length});
        *is_refused |= !rights_allow_variable(run, name);
        const char *value = length && !*is_refused ? variable_get(run->session, name) : NULL;
        buffer_append_text(out, value ? value : "${");
        rest = bytes_after(rest, value ? length + 3 : 2);
        if (value && property_is_secret(name))
            LIST_PUSH(run->arena, run->secrets, bytes_of(value));
        replaced = value ? name : replaced;
    }
    buffer_append(out, rest);
    return replaced;
}

static bool check_length(const Run *run, Bytes text) {
    return text.length <= MAX_STATEMENT_BYTES || error_set(run->error, STATEMENT_TOO_LONG);
}

bool variables_substitute(Run *run, Bytes text) {
    Buffer *rooms[] = {buffer_create(run->arena), buffer_create(run->arena)};
    if (!check_length(run, text))
        return false;
    bool substitutes = setting_is_on(run->session, "hive.variable.substitute");
    for (size_t round = 0; substitutes && memmem(text.data, text.length, "${", 2); round++) {
        Buffer *out = rooms[round % 2];
        out->length = 0;
        bool is_refused = false;
        const char *replaced = substitute_once(run, text, out, &is_refused);
        text = buffer_bytes(out);
        if (is_refused || !check_length(run, text))
            return false;
        if (!replaced)
            break;
        if (round == MAX_SUBSTITUTION_ROUNDS)
            return error_set(run->error, "${%s} refers to itself, or nests more than %d deep",
                             replaced, MAX_SUBSTITUTION_ROUNDS);
    }
    run->text = arena_copy_bytes(run->arena, text);
    return true;
}
