#include "expression/expression.h"

#include "types/compare.h"

static uint64_t own_hash(const Expression *expression) {
    uint64_t words[] = {
        expression->kind,
        expression->type->kind,
        expression->column,
        expression->field,
        expression->constant ? hash_row(expression->constant, 0) : 0,
        expression->call ? bytes_hash(bytes_of(expression->call->function->name)) : 0,
    };
    return bytes_hash((Bytes){(const char *)words, sizeof words});
}

const Expression *expression_make(Arena *arena, Expression parts) {
    parts.hash = own_hash(&parts);
    parts.size = 1;
    parts.height = 0;
    parts.is_volatile = parts.call && parts.call->is_volatile;
    parts.state = parts.call ? parts.call->state : STATE_NONE;
    parts.has_subquery = parts.subquery != NULL;
    parts.is_constant = parts.kind != EXPRESSION_COLUMN && !parts.is_volatile &&
                        !parts.has_subquery &&
                        (!parts.call || parts.call->function->kind == FUNCTION_SCALAR);
    FOR_EACH (operand, parts.operands) {
        parts.hash = parts.hash * 1000003 + (*operand)->hash;
        parts.size = min_size(parts.size + (*operand)->size, SIZE_MAX / 4);
        parts.height = max_size(parts.height, (*operand)->height + 1);
        parts.is_volatile |= (*operand)->is_volatile;
        parts.state = parts.state > (*operand)->state ? parts.state : (*operand)->state;
        parts.has_subquery |= (*operand)->has_subquery;
        parts.is_constant &= (*operand)->is_constant;
    }
    return arena_copy(arena, &parts, sizeof parts);
}

const Expression *expression_constant(Arena *arena, const Column *value) {
    return expression_make(
        arena, (Expression){.kind = EXPRESSION_CONSTANT, .type = value->type, .constant = value});
}

const Expression *expression_null(Arena *arena, const Type *type) {
    return expression_constant(arena, column_of_nulls(arena, type, 1));
}

const Expression *expression_integer(Arena *arena, const Type *type, Int128 value) {
    Column *column = column_create(arena, type, 1);
    column_set_integer(column, 0, value);
    return expression_constant(arena, column);
}

const Expression *expression_string(Arena *arena, Bytes text) {
    Column *column = column_create(arena, type_of(TYPE_STRING), 1);
    column_set_bytes(column, 0, text);
    return expression_constant(arena, column);
}

const Expression *expression_column(Arena *arena, ColumnId column, const Type *type) {
    return expression_make(arena,
                           (Expression){.kind = EXPRESSION_COLUMN, .type = type, .column = column});
}

const Expression *expression_chain(Arena *arena, ExpressionKind kind, ExpressionList conditions) {
    if (!conditions.count)
        return expression_integer(arena, type_of(TYPE_BOOLEAN), kind == EXPRESSION_AND);
    if (conditions.count == 1)
        return conditions.items[0];
    return expression_make(
        arena, (Expression){.kind = kind, .type = type_of(TYPE_BOOLEAN), .operands = conditions});
}

ExpressionList expression_pair(Arena *arena, const Expression *first, const Expression *second) {
    ExpressionList list = {0};
    LIST_PUSH(arena, list, first);
    if (second)
        LIST_PUSH(arena, list, second);
    return list;
}

static bool constants_equal(const Column *left, const Column *right) {
    if (compare_rows(left, 0, right, 0) != 0)
        return false;
    // 0.0 and -0.0 compare equal, but print differently.
    return left->type->layout != LAYOUT_REAL || column_is_null(left, 0) ||
           !signbit(column_real(left, 0)) == !signbit(column_real(right, 0));
}

bool expression_equal(const Expression *left, const Expression *right) {
    if (left == right)
        return true;
    if (left->hash != right->hash || left->kind != right->kind || left->column != right->column ||
        left->field != right->field || left->subquery != right->subquery ||
        left->operands.count != right->operands.count || !type_equal(left->type, right->type))
        return false;
    if (left->constant && !constants_equal(left->constant, right->constant))
        return false;
    if (left->call && left->call != right->call &&
        (left->call->is_volatile || left->call->function != right->call->function))
        return false;
    for (size_t i = 0; i < left->operands.count; i++) {
        if (!expression_equal(left->operands.items[i], right->operands.items[i]))
            return false;
    }
    return true;
}

bool expression_is_call(const Expression *expression, const char *name) {
    return expression->call && text_equal(expression->call->function->name, name);
}

bool expression_is_comparison(const Expression *expression) {
    static const char *const names[] = {"=", "<>", "<", "<=", ">", ">="};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (expression_is_call(expression, names[i]))
            return true;
    }
    return false;
}

bool expression_is_column_equality(const Expression *condition, ColumnId *left, ColumnId *right) {
    if (!expression_is_call(condition, "="))
        return false;
    const Expression *const *operands = condition->operands.items;
    *left = operands[0]->column;
    *right = operands[1]->column;
    return operands[0]->kind == EXPRESSION_COLUMN && operands[1]->kind == EXPRESSION_COLUMN &&
           type_equal(operands[0]->type, operands[1]->type);
}

bool expression_is_true(const Expression *expression) {
    return expression->constant && !column_is_null(expression->constant, 0) &&
           column_integer(expression->constant, 0);
}

void expression_add_columns(Arena *arena, const Expression *expression, ColumnSet *columns) {
    if (expression->kind == EXPRESSION_COLUMN)
        column_set_add(arena, columns, expression->column);
    if (expression->subquery) {
        FOR_EACH (column, expression->subquery->outer_columns)
            column_set_add(arena, columns, *column);
    }
    FOR_EACH (operand, expression->operands)
        expression_add_columns(arena, *operand, columns);
}

ColumnSet expression_columns(Arena *arena, const Expression *expression) {
    ColumnSet columns = {0};
    expression_add_columns(arena, expression, &columns);
    return columns;
}

void expression_add_conjuncts(Arena *arena, const Expression *condition,
                              ExpressionList *conjuncts) {
    if (condition->kind == EXPRESSION_AND) {
        FOR_EACH (operand, condition->operands)
            expression_add_conjuncts(arena, *operand, conjuncts);
    } else if (!expression_is_true(condition)) {
        LIST_PUSH(arena, *conjuncts, condition);
    }
}

typedef struct MapItem {
    const struct MapItem *next; // with the same hash
    const Expression *key;
    const Expression *value;
} MapItem;

static Bytes hash_bytes(const Expression *expression) {
    return (Bytes){(const char *)&expression->hash, sizeof expression->hash};
}

const Expression *expression_map_get(const ExpressionMap *map, const Expression *key) {
    for (const MapItem *item = map_get(&map->by_hash, hash_bytes(key)); item; item = item->next) {
        if (expression_equal(item->key, key))
            return item->value;
    }
    return NULL;
}

void expression_map_put(Arena *arena, ExpressionMap *map, const Expression *key,
                        const Expression *value) {
    map_put(arena, &map->by_hash, hash_bytes(key),
            ARENA_MAKE(arena, MapItem, map_get(&map->by_hash, hash_bytes(key)), key, value));
}

const Expression *expression_replace(Arena *arena, const Expression *expression,
                                     const ExpressionMap *replacements) {
    // A constant stays, because a function may have been bound on the promise that it is one.
    if (expression->constant)
        return expression;
    const Expression *replacement = expression_map_get(replacements, expression);
    if (replacement)
        return replacement;
    Expression changed = *expression;
    changed.operands = (ExpressionList){0};
    bool differs = false;
    FOR_EACH (operand, expression->operands) {
        LIST_PUSH(arena, changed.operands, expression_replace(arena, *operand, replacements));
        differs |= LIST_LAST(changed.operands) != *operand;
    }
    return differs ? expression_make(arena, changed) : expression;
}
