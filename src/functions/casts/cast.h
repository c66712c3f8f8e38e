// What the parts of CAST share with each other, and with functions that convert values themselves.
#pragma once

#include "functions/binding.h"

// Casts a whole column at once. NULL if Hive has no such cast.
const Column *cast_column(const Context *context, Arena *arena, const Column *column,
                          const Type *type, Error *error);

// The DECIMAL that holds every value of an integer or DECIMAL type.
const Type *type_as_decimal(Arena *arena, const Type *type);

// Each is NULL if the types are not its own, or have no cast.
Kernel *number_cast_kernel(const Type *from, const Type *to); // BOOLEAN counts as a number
Kernel *text_cast_kernel(const Type *from, const Type *to);
Kernel *time_cast_kernel(const Type *from, const Type *to);

// A value that is neither NULL nor nested, as a cast to STRING gives it.
void cast_append_text(Buffer *buffer, const Column *column, size_t row, const Zone *zone);

// As Java casts a double to long: NaN is 0, and what is too large stops at the limit.
static inline int64_t real_to_long(double value) {
    if (value != value)
        return 0;
    return value >= 0x1p63 ? INT64_MAX : value <= -0x1p63 ? INT64_MIN : (int64_t)value;
}

static inline bool type_is_moment(const Type *type) {
    return type->kind >= TYPE_DATE && type->kind <= TYPE_TIMESTAMP_LOCAL;
}

static inline bool type_is_exact(const Type *type) {
    return type_is_integer(type) || type->kind == TYPE_DECIMAL;
}
