// Keys with text values, in the order they were first set: settings, and the properties of tables.
// A zeroed set is empty.
#pragma once

#include "base/error.h"
#include "base/list.h"

typedef struct Property {
    const char *key;
    Bytes value; // followed by a NUL, and may hold one too: a delimiter can be '\000'
} Property;

typedef LIST(Property) Properties;

// NULL if the key is not set.
const Property *properties_find(const Properties *properties, const char *key);
const char *properties_get(const Properties *properties, const char *key, const char *fallback);
// For a setting, whose value was checked when it was set.
bool properties_flag(const Properties *properties, const char *key, bool fallback);
// These leave `value` alone if the key is not set, and fail if its text is not of the type.
MUST_CHECK bool properties_read_boolean(const Properties *properties, const char *key, bool *value,
                                        Error *error);
MUST_CHECK bool properties_read_integer(const Properties *properties, const char *key,
                                        int64_t least, int64_t most, int64_t *value, Error *error);

// Copies the key and the value.
void properties_set(Arena *arena, Properties *properties, const char *key, Bytes value);
void properties_set_all(Arena *arena, Properties *properties, const Properties *source);
// A copy in the order of the keys.
Properties properties_sorted(Arena *arena, const Properties *properties);
// False if the key was not set.
bool properties_remove(Properties *properties, const char *key);

// Whether the value under this key is a password or the like, which nothing may show.
bool property_is_secret(const char *key);
// "512MB", "1.5g" or a number of bytes. Zero if it is none of those.
size_t size_of_text(const char *text);
