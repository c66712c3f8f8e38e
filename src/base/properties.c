#include "base/properties.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

const Property *properties_find(const Properties *properties, const char *key) {
    FOR_EACH (property, *properties) {
        if (text_equal(property->key, key))
            return property;
    }
    return NULL;
}

const char *properties_get(const Properties *properties, const char *key, const char *fallback) {
    const Property *property = properties_find(properties, key);
    return property ? property->value.data : fallback;
}

bool properties_read_boolean(const Properties *properties, const char *key, bool *value,
                             Error *error) {
    const Property *property = properties_find(properties, key);
    if (!property)
        return true;
    Bytes text = bytes_trim(property->value);
    bool is_true = bytes_equal_ignoring_case(text, "true");
    if (!is_true && !bytes_equal_ignoring_case(text, "false"))
        return error_set(error, "%s must be true or false, not \"%s\"", key, property->value.data);
    *value = is_true;
    return true;
}

bool properties_read_integer(const Properties *properties, const char *key, int64_t least,
                             int64_t most, int64_t *value, Error *error) {
    const Property *property = properties_find(properties, key);
    if (!property)
        return true;
    Bytes text = bytes_trim(property->value);
    char *end;
    errno = 0;
    int64_t number = strtoll(text.data, &end, 10);
    if (errno || !text.length || end != text.data + text.length || number < least || number > most)
        return error_set(error,
                         "%s must be a whole number from %" PRId64 " to %" PRId64 ", not \"%s\"",
                         key, least, most, property->value.data);
    *value = number;
    return true;
}

void properties_set(Arena *arena, Properties *properties, const char *key, Bytes value) {
    Property *property = (Property *)properties_find(properties, key);
    Bytes copy = arena_copy_bytes(arena, value);
    if (property)
        property->value = copy;
    else
        LIST_PUSH(arena, *properties, {arena_copy_text(arena, bytes_of(key)), copy});
}

void properties_set_all(Arena *arena, Properties *properties, const Properties *source) {
    FOR_EACH (property, *source)
        properties_set(arena, properties, property->key, property->value);
}

static int compare_keys(const void *left, const void *right) {
    return strcmp(((const Property *)left)->key, ((const Property *)right)->key);
}

Properties properties_sorted(Arena *arena, const Properties *properties) {
    Properties sorted = {0};
    FOR_EACH (property, *properties)
        LIST_PUSH(arena, sorted, *property);
    if (sorted.count)
        qsort(sorted.items, sorted.count, sizeof(Property), compare_keys);
    return sorted;
}

bool properties_remove(Properties *properties, const char *key) {
    Property *property = (Property *)properties_find(properties, key);
    if (!property)
        return false;
    properties->count--;
    memmove(property, property + 1,
            (size_t)(properties->items + properties->count - property) * sizeof *property);
    return true;
}

bool property_is_secret(const char *key) {
    static const char *const marks[] = {
        "password",     "passwd",      "secret",  "credential",  "access.key",    "access_key",
        "accesskey",    "account.key", "api_key", "private.key", "session.token", "_token",
        "sessiontoken", "passphrase",  "apikey",  "api.key"};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (strcasestr(key, marks[i]))
            return true;
    }
    const char *word = strrchr(key, '.');
    return bytes_equal_ignoring_case(bytes_of(word ? word + 1 : key), "token");
}

bool properties_flag(const Properties *properties, const char *key, bool fallback) {
    Error ignored;
    bool value = fallback;
    return properties_read_boolean(properties, key, &value, &ignored) ? value : fallback;
}

size_t size_of_text(const char *text) {
    static const char units[] = "kmgt";
    char *rest;
    double size = strtod(text, &rest);
    rest += strspn(rest, " ");
    const char *unit = *rest ? strchr(units, ascii_lower(*rest)) : NULL;
    if (unit) {
        size *= (double)(UINT64_C(1) << 10 * (unit - units + 1));
        rest += 1 + (ascii_lower(rest[1]) == 'i');
    }
    rest += ascii_lower(*rest) == 'b';
    return !*rest && size >= 1 && size < 0x1p60 ? (size_t)size : 0;
}
