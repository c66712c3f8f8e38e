#include "parse/synthesis.h"

#include "parse/parser.h"

ExpressionSyntax *synthesize(Synthesis synthesis, ExpressionSyntaxKind kind, const char *text,
                             const ExpressionSyntax *const *operands, size_t count) {
    ExpressionSyntax *node =
        ARENA_MAKE(synthesis.arena, ExpressionSyntax, .kind = kind, .position = synthesis.position,
                   .text = bytes_of(text ? text : ""));
    for (size_t i = 0; i < count; i++) {
        if (operands[i])
            LIST_PUSH(synthesis.arena, node->operands, operands[i]);
    }
    return node;
}

const ExpressionSyntax *synthesize_column(Synthesis synthesis, const char *table,
                                          const char *name) {
    return table ? SYNTAX(synthesis, SYNTAX_FIELD, name, SYNTAX(synthesis, SYNTAX_NAME, table))
                 : SYNTAX(synthesis, SYNTAX_NAME, name);
}

QuerySyntax *synthesize_select(Synthesis synthesis, const SourceSyntax *from,
                               const ExpressionSyntax *where) {
    return ARENA_MAKE(synthesis.arena, QuerySyntax, .kind = QUERY_SELECT,
                      .position = synthesis.position, .select = {.from = from, .where = where});
}

void synthesize_item(Synthesis synthesis, QuerySyntax *query, const ExpressionSyntax *value,
                     const char *alias) {
    SelectItem item = {.expression = value};
    if (alias)
        LIST_PUSH(synthesis.arena, item.aliases, alias);
    LIST_PUSH(synthesis.arena, query->select.items, item);
}

const SourceSyntax *synthesize_subquery(Synthesis synthesis, const QuerySyntax *query,
                                        const char *alias) {
    return ARENA_MAKE(synthesis.arena, SourceSyntax, .kind = SOURCE_QUERY,
                      .position = synthesis.position, .query = query, .alias = alias);
}

const SourceSyntax *synthesize_join(Synthesis synthesis, JoinKind kind, const SourceSyntax *left,
                                    const SourceSyntax *right, const ExpressionSyntax *on) {
    return ARENA_MAKE(synthesis.arena, SourceSyntax, .kind = SOURCE_JOIN,
                      .position = synthesis.position, .join = kind, .left = left, .right = right,
                      .expression = on);
}

static bool is_aggregate(const ExpressionSyntax *syntax) {
    static const char *const names[] = {"avg", "count", "max", "min", "sum"};
    for (size_t i = 0; syntax->kind == SYNTAX_CALL && i < COUNT_OF(names); i++) {
        if (text_equal(syntax->text.data, names[i]))
            return true;
    }
    return false;
}

static const ExpressionSyntax *fill_in(Arena *arena, const ExpressionSyntax *part,
                                       const ExpressionSyntax *call) {
    if (part->kind == SYNTAX_NAME)
        return call->operands.items[part->text.data[0] - 'a'];
    ExpressionSyntax *copy = arena_copy(arena, part, sizeof *part);
    copy->position = call->position;
    copy->operands = (ExpressionSyntaxList){0};
    FOR_EACH (operand, part->operands)
        LIST_PUSH(arena, copy->operands, fill_in(arena, *operand, call));
    if (is_aggregate(part)) {
        copy->filter = call->filter;
        copy->window = call->window;
    }
    return copy;
}

const ExpressionSyntax *synthesize_formula(Arena *arena, const char *formula,
                                           const ExpressionSyntax *call) {
    Parser parser = parser_start(arena, bytes_of(formula), &(Error){0});
    return fill_in(arena, parse_expression(&parser), call);
}
