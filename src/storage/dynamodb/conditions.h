// Predicates as DynamoDB's expressions. They may accept too many items, and never too few.
#pragma once

#include "storage/dynamodb/table.h"

// The names and values that the expressions of one request refer to. DynamoDB refuses a request
// that defines one and does not use it.
typedef struct Placeholders {
    Arena *arena;
    ItemEncoder *encoder;
    bool *is_named;  // for each column, whose name is "#" and its number
    TextList values; // each is ":" and its place
} Placeholders;

Placeholders placeholders_create(const Context *context, const ItemMapping *mapping, Arena *arena);
Placeholders placeholders_copy(const Placeholders *source, Arena *arena);
const char *placeholders_name(Placeholders *placeholders, const MappedColumn *column);
// As members of a request, each after a comma.
void placeholders_append(const Placeholders *placeholders, Buffer *request);

// The wrapped values of a domain of at most `most` values, less those that no key can have. False
// if the domain is not such, or the column's values do not say which keys they came from.
bool key_values(Placeholders *placeholders, const MappedColumn *column, const Domain *domain,
                bool is_hash, size_t most, TextList *values);
const char *condition_of_equality(Placeholders *placeholders, const MappedColumn *column,
                                  const char *value);
// The one comparison that a Query takes for its range key, or NULL.
const char *condition_of_range_key(Placeholders *placeholders, const MappedColumn *column,
                                   const Domain *domain);
// NULL if nothing can be said. A Query's filter may not name the keys of its `path`.
const char *condition_of_filter(Placeholders *placeholders, const Predicate *predicate,
                                const AccessPath *path);
