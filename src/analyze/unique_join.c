// UNIQUEJOIN: a full join of several tables on their keys, which keeps a key if every table has it
// or a PRESERVE one does.
#include "analyze/analyzer.h"

typedef struct Member {
    Relation relation;
    ExpressionList keys;
    const Expression *is_present; // true, or NULL once the join has padded the table
} Member;

static bool analyze_member(Analyzer *analyzer, const Scope *outer, const UniqueJoinMember *syntax,
                           Member *member) {
    Arena *arena = analyzer->arena;
    *member = (Member){0};
    if (!analyze_source(analyzer, outer, syntax->source, &member->relation))
        return false;
    Plan marker = {.kind = PLAN_PROJECT};
    LIST_PUSH(arena, marker.expressions, expression_integer(arena, type_of(TYPE_BOOLEAN), true));
    LIST_PUSH(arena, marker.defines,
              query_add_column(analyzer->query, NULL, type_of(TYPE_BOOLEAN)));
    member->is_present = query_column(analyzer->query, marker.defines.items[0]);
    member->relation.plan = plan_make(arena, marker, member->relation.plan, NULL);
    Scope scope = {.columns = &member->relation.columns, .outer = outer, .clause = "UNIQUEJOIN"};
    return analyze_expressions(analyzer, &scope, syntax->keys, &member->keys);
}

// The keys of `joined` become those of whichever side has the row.
static bool join_member(Analyzer *analyzer, size_t position, Member *joined, const Member *next) {
    Arena *arena = analyzer->arena;
    Plan join = {.kind = PLAN_JOIN, .join = JOIN_FULL};
    for (size_t i = 0; i < next->keys.count; i++) {
        const Expression **key = &joined->keys.items[i];
        LIST_PUSH(arena, join.expressions,
                  analyzer_call_two(analyzer, position, "=", *key, next->keys.items[i]));
        const Expression *equality = LIST_LAST(join.expressions);
        if (!equality)
            return false;
        ExpressionList sides =
            equality->call ? equality->operands : expression_pair(arena, *key, next->keys.items[i]);
        *key = make_coalesce(analyzer, position,
                             expression_pair(arena, sides.items[0], sides.items[1]));
        if (!*key)
            return false;
    }
    joined->relation.plan = plan_make(arena, join, joined->relation.plan, next->relation.plan);
    FOR_EACH (column, next->relation.columns)
        LIST_PUSH(arena, joined->relation.columns, *column);
    return true;
}

bool analyze_unique_join(Analyzer *analyzer, const Scope *outer, const SourceSyntax *syntax,
                         Relation *relation) {
    Arena *arena = analyzer->arena;
    Member joined = {0};
    ExpressionList all_present = {0};
    ExpressionList reasons_to_keep = {0};
    FOR_EACH (each, syntax->members) {
        Member member;
        if (!analyze_member(analyzer, outer, each, &member) ||
            (joined.relation.plan &&
             !join_member(analyzer, each->source->position, &joined, &member)))
            return false;
        if (!joined.relation.plan)
            joined = member;
        LIST_PUSH(arena, all_present, member.is_present);
        if (each->is_preserved)
            LIST_PUSH(arena, reasons_to_keep, member.is_present);
    }
    LIST_PUSH(arena, reasons_to_keep, expression_chain(arena, EXPRESSION_AND, all_present));
    const Expression *is_kept = expression_chain(arena, EXPRESSION_OR, reasons_to_keep);
    *relation = joined.relation;
    relation->plan = plan_filter(arena, relation->plan, expression_pair(arena, is_kept, NULL));
    return true;
}
