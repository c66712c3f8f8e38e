// Which conversions Hive makes without being asked.
#include "functions/casts/cast.h"

typedef const Type *CommonType(Arena *arena, const Type *left, const Type *right);

const Type *type_as_decimal(Arena *arena, const Type *type) {
    static const int digits[] = {3, 5, 10, 19};
    return type->kind == TYPE_DECIMAL ? type
                                      : type_decimal(arena, digits[type->kind - TYPE_TINYINT], 0);
}

static bool have_one_shape(const Type *left, const Type *right) {
    return left->kind == right->kind && left->children.count == right->children.count;
}

bool type_converts_implicitly(const Type *from, const Type *to) {
    if (from->kind == TYPE_VOID)
        return true;
    if (type_is_nested(from) || type_is_nested(to)) {
        bool converts = have_one_shape(from, to);
        for (size_t i = 0; converts && i < from->children.count; i++)
            converts = type_converts_implicitly(type_child(from, i), type_child(to, i));
        return converts;
    }
    if (type_is_text(to))
        return type_is_text(from) || type_is_numeric(from) || type_is_moment(from);
    if (type_is_text(from))
        return to->kind == TYPE_DOUBLE || to->kind == TYPE_DECIMAL;
    // The kinds are listed from narrow to wide.
    if ((type_is_numeric(from) && type_is_numeric(to)) ||
        (type_is_moment(from) && type_is_moment(to)))
        return from->kind <= to->kind;
    return from->kind == to->kind;
}

// Past 38 digits, one side of the point must lose some.
static const Type *common_decimal(Arena *arena, const Type *left, const Type *right,
                                  bool keeps_fraction) {
    left = type_as_decimal(arena, left);
    right = type_as_decimal(arena, right);
    size_t whole = max_size(left->precision - left->scale, right->precision - right->scale);
    size_t scale = max_size(left->scale, right->scale);
    size_t precision = min_size(whole + scale, DECIMAL_MAX_PRECISION);
    return type_decimal(arena, (int)precision, (int)(keeps_fraction ? scale : precision - whole));
}

static const Type *common_nested(Arena *arena, const Type *left, const Type *right,
                                 CommonType *common_of) {
    if (!have_one_shape(left, right))
        return NULL;
    Type *type = arena_copy(arena, left, sizeof *left);
    type->children = (FieldList){0};
    for (size_t i = 0; i < left->children.count; i++) {
        const Type *child = common_of(arena, type_child(left, i), type_child(right, i));
        if (!child)
            return NULL;
        LIST_PUSH(arena, type->children, {.name = left->children.items[i].name, .type = child});
    }
    return type;
}

// For two numbers, two texts, two moments, or two nested values.
static const Type *common_in_group(Arena *arena, const Type *left, const Type *right,
                                   CommonType *common_of) {
    if (right->kind == TYPE_VOID || type_equal(left, right))
        return left;
    if (left->kind == TYPE_VOID)
        return right;
    if (type_is_nested(left))
        return common_nested(arena, left, right, common_of);
    if (type_is_text(left) && type_is_text(right)) {
        if (left->kind != right->kind)
            return type_of(TYPE_STRING);
        return left->length > right->length ? left : right;
    }
    const Type *wider = left->kind > right->kind ? left : right;
    if (type_is_moment(left) && type_is_moment(right))
        return wider;
    if (!type_is_numeric(left) || !type_is_numeric(right))
        return NULL;
    if (wider->kind == TYPE_DECIMAL)
        return common_decimal(arena, left, right, common_of == type_common_for_comparison);
    return wider;
}

const Type *type_common_for_union(Arena *arena, const Type *left, const Type *right) {
    return common_in_group(arena, left, right, type_common_for_union);
}

const Type *type_common(Arena *arena, const Type *left, const Type *right) {
    const Type *common = common_in_group(arena, left, right, type_common);
    const Type *string = type_of(TYPE_STRING);
    if (!common && (type_is_text(left) || type_is_text(right)) &&
        type_converts_implicitly(left, string) && type_converts_implicitly(right, string))
        return string;
    return common;
}

const Type *type_common_for_comparison(Arena *arena, const Type *left, const Type *right) {
    bool has_nested = type_is_nested(left) || type_is_nested(right);
    const Type *common = common_in_group(arena, left, right, type_common_for_comparison);
    if (common || has_nested)
        return common;
    const Type *lower = left->kind < right->kind ? left : right;
    const Type *higher = left->kind < right->kind ? right : left;
    if (type_is_text(lower))
        return higher->kind == TYPE_BINARY ? type_of(TYPE_STRING) : higher;
    if (higher->kind <= TYPE_CHAR)
        return type_of(TYPE_DOUBLE);
    if (type_is_numeric(lower) && higher->kind == TYPE_DATE)
        return type_of(TYPE_STRING);
    return type_is_numeric(lower) && higher->kind == TYPE_TIMESTAMP ? type_of(TYPE_DOUBLE) : NULL;
}
