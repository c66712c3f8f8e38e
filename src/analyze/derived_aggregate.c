// The aggregates that are written in terms of others, those with WITHIN GROUP among them.
#include "analyze/analyzer.h"

#include "parse/synthesis.h"

#define NULL_COUNT "'countnulls', count(*) - count(a)"
#define DISTINCT_COUNT ", 'numdistinctvalues', count(DISTINCT a), 'ndvbitvector', binary(NULL))"
#define LENGTHS                                                                      \
    "'maxlength', bigint(nvl(max(length(a)), 0)), 'avglength', nvl(avg(length(a)), " \
    "0), " NULL_COUNT
#define RANGE(name)                     \
    "named_struct('columntype', '" name \
    "', 'min', min(a), 'max', max(a), " NULL_COUNT DISTINCT_COUNT

typedef struct Formula {
    const char *name;
    size_t least_arguments;
    size_t most_arguments;
    const char *text; // NULL if it depends on the type
} Formula;

static const Formula formulas[] = {
    {"approx_distinct", 1, 1, "count(DISTINCT a)"},
    {"compute_stats", 1, 3, NULL},
    {"regr_avgx", 2, 2, "avg(if(a IS NOT NULL, b, NULL))"},
    {"regr_avgy", 2, 2, "avg(if(b IS NOT NULL, a, NULL))"},
};

static const char *statistics_formula(const Type *type) {
    if (type->kind == TYPE_BOOLEAN)
        return "named_struct('columntype', 'Boolean', 'counttrues', count(if(a, 1, NULL)), "
               "'countfalses', count(if(NOT a, 1, NULL)), " NULL_COUNT ")";
    if (type->kind == TYPE_BINARY)
        return "named_struct('columntype', 'Binary', " LENGTHS ")";
    if (type_is_text(type))
        return "named_struct('columntype', 'String', " LENGTHS DISTINCT_COUNT;
    if (type_is_integer(type))
        return RANGE("Long");
    if (type->layout == LAYOUT_REAL)
        return RANGE("Double");
    if (type->kind == TYPE_DECIMAL)
        return RANGE("Decimal");
    if (type->kind == TYPE_DATE)
        return RANGE("Date");
    return type->kind == TYPE_TIMESTAMP ? RANGE("Timestamp") : NULL;
}

static const Formula *find_formula(const Function *function) {
    for (size_t i = 0; i < COUNT_OF(formulas); i++) {
        if (text_equal(function->name, formulas[i].name))
            return &formulas[i];
    }
    return NULL;
}

static const ExpressionSyntax *write_formula(Analyzer *analyzer, const Scope *scope,
                                             const ExpressionSyntax *syntax,
                                             const Function *function) {
    const Formula *formula = find_formula(function);
    if (syntax->operands.count < formula->least_arguments ||
        syntax->operands.count > formula->most_arguments || syntax->is_distinct)
        return analyzer_fail(analyzer, syntax->position, "%s is written %s", function->name,
                             function->usage);
    if (formula->text)
        return synthesize_formula(analyzer->arena, formula->text, syntax);
    const Expression *value = analyze_expression(analyzer, scope, syntax->operands.items[0]);
    if (!value)
        return NULL;
    const char *text = statistics_formula(value->type);
    return text ? synthesize_formula(analyzer->arena, text, syntax)
                : analyzer_fail(analyzer, syntax->position, "there are no statistics for type %s",
                                type_name(analyzer->arena, value->type));
}

// Whether a row sorts before the one that the call's arguments make, or else `on_tie`.
static const ExpressionSyntax *sorts_before(const Analyzer *analyzer,
                                            const ExpressionSyntax *syntax, const char *on_tie) {
    Synthesis at = {analyzer->arena, syntax->position};
    const ExpressionSyntax *result = SYNTAX(at, SYNTAX_BOOLEAN, on_tie);
    for (size_t i = syntax->operands.count; i--;) {
        const OrderSyntax *order = &syntax->within_group.items[i];
        const ExpressionSyntax *value = syntax->operands.items[i];
        bool nulls_first = order_term(analyzer, order, NULL).key.nulls_first;
        result = SYNTAX(
            at, SYNTAX_CASE, NULL, SYNTAX(at, SYNTAX_CALL, "<=>", order->key, value), result,
            SYNTAX(at, SYNTAX_CALL, "nvl",
                   SYNTAX(at, SYNTAX_CALL, order->is_descending ? ">" : "<", order->key, value),
                   SYNTAX(at, SYNTAX_CALL, "isnull", nulls_first ? order->key : value)));
    }
    return result;
}

// The rank that a row with the arguments' values would have in the group.
static const ExpressionSyntax *write_rank(Analyzer *analyzer, const ExpressionSyntax *syntax,
                                          const char *name) {
    static const char *const ranks[][3] = {
        {"rank", "false", "count(if(a, 1, NULL)) + 1"},
        {"dense_rank", "false", "count(DISTINCT if(a, b, NULL)) + 1"},
        {"percent_rank", "false", "nvl(count(if(a, 1, NULL)) / count(*), 0)"},
        {"cume_dist", "true", "(count(if(a, 1, NULL)) + 1) / (count(*) + 1)"},
    };
    Synthesis at = {analyzer->arena, syntax->position};
    ExpressionSyntax *keys = SYNTAX(at, SYNTAX_CALL, "struct");
    FOR_EACH (order, syntax->within_group)
        LIST_PUSH(analyzer->arena, keys->operands, order->key);
    for (size_t i = 0; i < COUNT_OF(ranks); i++) {
        if (!text_equal(name, ranks[i][0]))
            continue;
        ExpressionSyntax *call =
            SYNTAX(at, SYNTAX_CALL, name, sorts_before(analyzer, syntax, ranks[i][1]), keys);
        call->filter = syntax->filter;
        call->window = syntax->window;
        return synthesize_formula(analyzer->arena, ranks[i][2], call);
    }
    return analyzer_fail(analyzer, syntax->position,
                         "WITHIN GROUP is only for percentile_cont, percentile_disc, rank, "
                         "dense_rank, percent_rank and cume_dist");
}

// In descending order, it is the negative of that percentile of the negatives.
static const ExpressionSyntax *write_percentile(Arena *arena, const ExpressionSyntax *syntax) {
    Synthesis at = {arena, syntax->position};
    const OrderSyntax *order = &syntax->within_group.items[0];
    const ExpressionSyntax *zero = SYNTAX(at, SYNTAX_NUMBER, "0d");
    ExpressionSyntax *call =
        SYNTAX(at, SYNTAX_CALL, syntax->text.data,
               order->is_descending ? SYNTAX(at, SYNTAX_CALL, "-", zero, order->key) : order->key,
               syntax->operands.items[0]);
    call->filter = syntax->filter;
    call->window = syntax->window;
    return order->is_descending ? SYNTAX(at, SYNTAX_CALL, "-", zero, call) : call;
}

static const ExpressionSyntax *
write_within_group(Analyzer *analyzer, const ExpressionSyntax *syntax, const char *name) {
    if (syntax->operands.count != syntax->within_group.count || syntax->is_distinct)
        return analyzer_fail(analyzer, syntax->position,
                             "%s takes one plain argument for each key in WITHIN GROUP", name);
    bool is_percentile = text_equal(name, "percentile_cont") || text_equal(name, "percentile_disc");
    return is_percentile && syntax->operands.count == 1 ? write_percentile(analyzer->arena, syntax)
                                                        : write_rank(analyzer, syntax, name);
}

bool is_derived_aggregate(const ExpressionSyntax *syntax, const Function *function) {
    return syntax->within_group.count ||
           (function->kind == FUNCTION_SYNTAX && find_formula(function));
}

const Expression *analyze_derived_aggregate(Analyzer *analyzer, const Scope *scope,
                                            const ExpressionSyntax *syntax,
                                            const Function *function) {
    const ExpressionSyntax *written = syntax->within_group.count
                                          ? write_within_group(analyzer, syntax, function->name)
                                          : write_formula(analyzer, scope, syntax, function);
    return written ? analyze_expression(analyzer, scope, written) : NULL;
}
