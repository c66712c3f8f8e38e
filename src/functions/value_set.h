// The distinct values of some rows, in the order that they came. NULL counts as a value.
#pragma once

#include "types/column.h"

typedef struct ValueSet {
    Column *values;
    uint32_t *slots; // a row of `values` plus one, or 0 if free
    size_t slot_count;
} ValueSet;

#define VALUE_MISSING SIZE_MAX

ValueSet value_set_create(Arena *arena, const Type *type);
// The value's place in the set. The hash is that of hash_row or hash_column.
size_t value_set_find(const ValueSet *set, const Column *column, size_t row, uint64_t hash);
// Copies the value into the arena of `values` if it is new, and returns its place.
size_t value_set_add(ValueSet *set, const Column *column, size_t row);
