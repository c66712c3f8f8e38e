// The types and values of literals.
#include "analyze/analyzer.h"

#include "expression/bind.h"
#include "types/text_parse.h"

#include <stdlib.h>

static const Expression *integer_literal(Analyzer *analyzer, Bytes digits, TypeKind kind) {
    const Type *type = type_of(kind);
    int64_t most = INT64_MAX >> (64 - 8 * type->width_bytes);
    int64_t value;
    return text_parse_integer(digits, 0, most, &value)
               ? expression_integer(analyzer->arena, type, value)
               : NULL;
}

static const Expression *double_literal(Analyzer *analyzer, Bytes digits) {
    Column *column = column_create(analyzer->arena, type_of(TYPE_DOUBLE), 1);
    return text_parse_double(digits, column->values) ? expression_constant(analyzer->arena, column)
                                                     : NULL;
}

// The narrowest type that holds the number: 1.50 is a decimal(2,1).
static const Expression *decimal_literal(Analyzer *analyzer, Bytes digits) {
    size_t length = min_size(strcspn(digits.data, "e"), digits.length);
    int64_t exponent = 0;
    if (length < digits.length &&
        !text_parse_integer(bytes_after(digits, length + 1), -1000, 1000, &exponent))
        return NULL;
    int64_t point = (int64_t)min_size(strcspn(digits.data, "."), length);
    int64_t whole_digits = 0;
    int64_t scale = 0;
    for (int64_t i = 0; i < (int64_t)length; i++) {
        if (digits.data[i] < '1')
            continue;
        int64_t power = (i < point ? point - i - 1 : point - i) + exponent;
        whole_digits = power + 1 > whole_digits ? power + 1 : whole_digits;
        scale = power < 0 ? -power : 0;
    }
    if (whole_digits > DECIMAL_MAX_PRECISION)
        return NULL;
    if (whole_digits + scale > DECIMAL_MAX_PRECISION)
        scale = DECIMAL_MAX_PRECISION - whole_digits;
    const Type *type =
        type_decimal(analyzer->arena, (int)max_size((size_t)(whole_digits + scale), 1), (int)scale);
    Int128 value;
    return text_parse_decimal(digits, type->precision, type->scale, &value)
               ? expression_integer(analyzer->arena, type, value)
               : NULL;
}

static const Expression *number_literal(Analyzer *analyzer, Bytes text) {
    Bytes digits = {text.data, strspn(text.data, "0123456789.e+-")};
    switch (text.data[digits.length]) {
    case 'y':
        return integer_literal(analyzer, digits, TYPE_TINYINT);
    case 's':
        return integer_literal(analyzer, digits, TYPE_SMALLINT);
    case 'l':
        return integer_literal(analyzer, digits, TYPE_BIGINT);
    case 'b':
        return decimal_literal(analyzer, digits);
    case 'd':
        return double_literal(analyzer, digits);
    default:
        break;
    }
    const Expression *number = NULL;
    if (!strpbrk(text.data, ".e"))
        number = integer_literal(analyzer, digits, TYPE_INT);
    if (!number && !strpbrk(text.data, ".e"))
        number = integer_literal(analyzer, digits, TYPE_BIGINT);
    if (!number && !strchr(text.data, 'e'))
        number = decimal_literal(analyzer, digits);
    return number ? number : double_literal(analyzer, digits);
}

static const Expression *typed_literal(Analyzer *analyzer, const ExpressionSyntax *syntax) {
    const Expression *value = analyzer_cast(
        analyzer, syntax->position, expression_string(analyzer->arena, syntax->text), syntax->type);
    if (!value || (value->constant && !column_is_null(value->constant, 0)))
        return value;
    return analyzer_fail(analyzer, syntax->position, "'%s' is not a valid %s", syntax->text.data,
                         type_name(analyzer->arena, syntax->type));
}

const Expression *analyze_literal(Analyzer *analyzer, const ExpressionSyntax *syntax) {
    switch (syntax->kind) {
    case SYNTAX_BOOLEAN:
        return expression_integer(analyzer->arena, type_of(TYPE_BOOLEAN),
                                  text_equal(syntax->text.data, "true"));
    case SYNTAX_STRING:
        return expression_string(analyzer->arena, syntax->text);
    case SYNTAX_TYPED_LITERAL:
        return typed_literal(analyzer, syntax);
    case SYNTAX_NUMBER: {
        const Expression *number = number_literal(analyzer, syntax->text);
        return number ? number
                      : analyzer_fail(analyzer, syntax->position,
                                      "the number %s does not fit its type", syntax->text.data);
    }
    default:
        return expression_null(analyzer->arena, type_of(TYPE_VOID));
    }
}
