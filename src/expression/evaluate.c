#include "expression/evaluate.h"

// A constant is repeated to a batch's length once and kept, but only so many times in one
// expression, since a generated one can have thousands.
enum {
    MOST_KEPT_CONSTANTS = 64
};

struct Evaluator {
    const Expression *expression;
    Arena *arena;
    Evaluator **operands;
    size_t operand_count;
    size_t slot;
    bool keeps_constant;
    const Column *repeated;
    void *scratch;
    Arena *branch_arena; // for one operand's work, which is dropped before the next one's
};

static Evaluator *create(Arena *arena, const Expression *expression, const ColumnSet *slots,
                         size_t *constant_count) {
    Evaluator *evaluator = ARENA_MAKE(arena, Evaluator, .expression = expression, .arena = arena,
                                      .operand_count = expression->operands.count);
    if (expression->kind == EXPRESSION_COLUMN)
        evaluator->slot = column_set_place(slots, expression->column);
    if (expression->kind == EXPRESSION_CONSTANT)
        evaluator->keeps_constant = ++*constant_count <= MOST_KEPT_CONSTANTS;
    if (expression->call && expression->call->needs_only_first_argument)
        evaluator->operand_count = 1;
    evaluator->operands = ARENA_ARRAY(arena, Evaluator *, evaluator->operand_count);
    for (size_t i = 0; i < evaluator->operand_count; i++)
        evaluator->operands[i] =
            create(arena, expression->operands.items[i], slots, constant_count);
    return evaluator;
}

Evaluator *evaluator_create(Arena *arena, const Expression *expression, const ColumnSet *slots) {
    size_t constant_count = 0;
    return create(arena, expression, slots, &constant_count);
}

static const Column *repeat(Arena *arena, const Column *value, size_t count) {
    return count == 1 ? value : column_flatten(arena, column_constant(arena, value, count));
}

static const Column *evaluate_constant(Evaluator *evaluator, const Rows *rows) {
    const Column *value = evaluator->expression->constant;
    if (!evaluator->keeps_constant || rows->count == 1)
        return repeat(rows->arena, value, rows->count);
    if (!evaluator->repeated)
        evaluator->repeated = repeat(evaluator->arena, value, BATCH_ROWS);
    return column_gather(rows->arena, evaluator->repeated, (Selection){.count = rows->count});
}

static const Column *evaluate_call(Evaluator *evaluator, Rows *rows, Error *error) {
    const Call *call = evaluator->expression->call;
    const Column **arguments = ARENA_ARRAY(rows->arena, const Column *, evaluator->operand_count);
    Column *result = column_create(rows->arena, call->result_type, rows->count);
    for (size_t i = 0; i < evaluator->operand_count; i++) {
        arguments[i] = evaluate(evaluator->operands[i], rows, error);
        if (!arguments[i])
            return NULL;
        if (!call->sees_nulls)
            column_add_nulls(result, arguments[i]);
    }
    Invocation invocation = {.call = call,
                             .arguments = arguments,
                             .row_count = rows->count,
                             .arena = rows->arena,
                             .scratch = &evaluator->scratch,
                             .scratch_arena = evaluator->arena};
    return call->kernel(&invocation, result, error) ? result : NULL;
}

const Column *evaluate_closing(Evaluator *evaluator, Arena *arena, Error *error) {
    const Call *call = evaluator->expression->call;
    Column *result = column_create(arena, call->result_type, 1);
    Invocation invocation = {.call = call,
                             .row_count = 1,
                             .arena = arena,
                             .scratch = &evaluator->scratch,
                             .scratch_arena = evaluator->arena};
    return call->closing_kernel(&invocation, result, error) ? result : NULL;
}

static const Column *take_field(Arena *arena, const Column *value, size_t field, const Type *type) {
    if (value->type->layout == LAYOUT_STRUCT)
        return column_field(arena, value, field);
    Column *lists = column_view(arena, value, value->type, value->count);
    lists->type = type;
    lists->children = ARENA_ARRAY(arena, Column *, 1);
    lists->children[0] =
        (Column *)take_field(arena, value->children[0], field, type_child(type, 0));
    return lists;
}

static const Column *evaluate_field(Evaluator *evaluator, Rows *rows, Error *error) {
    const Column *value = evaluate(evaluator->operands[0], rows, error);
    return value ? take_field(rows->arena, value, evaluator->expression->field,
                              evaluator->expression->type)
                 : NULL;
}

// The rows that a conditional expression has yet to decide.
typedef struct Undecided {
    uint32_t *indexes;
    size_t count;
} Undecided;

static Undecided start_branches(Evaluator *evaluator, const Rows *rows) {
    if (!evaluator->branch_arena)
        evaluator->branch_arena = arena_create_child(evaluator->arena);
    Undecided undecided = {arena_allocate(rows->arena, rows->count * sizeof(uint32_t)),
                           rows->count};
    for (size_t row = 0; row < rows->count; row++)
        undecided.indexes[row] = (uint32_t)row;
    return undecided;
}

// The result lasts until the next branch.
static const Column *evaluate_branch(Evaluator *evaluator, size_t operand, Rows *rows,
                                     Undecided chosen, Error *error) {
    arena_reset(evaluator->branch_arena);
    return evaluate(
        evaluator->operands[operand],
        rows_borrow(rows, (Selection){chosen.indexes, chosen.count}, evaluator->branch_arena),
        error);
}

static const Column *evaluate_logic(Evaluator *evaluator, Rows *rows, Error *error) {
    uint8_t deciding = evaluator->expression->kind == EXPRESSION_OR;
    Column *result = column_create(rows->arena, type_of(TYPE_BOOLEAN), rows->count);
    uint8_t *values = memset(result->values, deciding, rows->count);
    bool *has_null = NULL;
    Undecided left = start_branches(evaluator, rows);
    for (size_t operand = 0; operand < evaluator->operand_count && left.count; operand++) {
        const Column *term = evaluate_branch(evaluator, operand, rows, left, error);
        if (!term)
            return NULL;
        if (term->validity && !has_null)
            has_null = ARENA_ARRAY(rows->arena, bool, rows->count);
        size_t kept = 0;
        for (size_t i = 0; i < left.count; i++) {
            bool is_null = column_is_null(term, i);
            if (has_null)
                has_null[left.indexes[i]] |= is_null;
            left.indexes[kept] = left.indexes[i];
            kept += is_null | (((const uint8_t *)term->values)[i] != deciding);
        }
        left.count = kept;
    }
    for (size_t i = 0; i < left.count; i++) {
        values[left.indexes[i]] = !deciding;
        if (has_null && has_null[left.indexes[i]])
            column_set_null(result, left.indexes[i]);
    }
    return result;
}

static bool fill_from_branch(Evaluator *evaluator, size_t operand, Rows *rows, Undecided chosen,
                             Column *result, Error *error) {
    if (!chosen.count)
        return true;
    const Column *values = evaluate_branch(evaluator, operand, rows, chosen, error);
    if (values)
        column_scatter(result, (Selection){chosen.indexes, chosen.count}, values);
    return values != NULL;
}

static const Column *evaluate_case(Evaluator *evaluator, Rows *rows, Error *error) {
    Column *result = column_create(rows->arena, evaluator->expression->type, rows->count);
    Undecided left = start_branches(evaluator, rows);
    Undecided chosen = {.indexes = arena_allocate(rows->arena, rows->count * sizeof(uint32_t))};
    size_t last = evaluator->operand_count - 1;
    for (size_t operand = 0; operand < last && left.count; operand += 2) {
        const Column *condition = evaluate_branch(evaluator, operand, rows, left, error);
        if (!condition)
            return NULL;
        size_t kept = 0;
        chosen.count = 0;
        for (size_t i = 0; i < left.count; i++) {
            bool holds = !column_is_null(condition, i) && ((const uint8_t *)condition->values)[i];
            chosen.indexes[chosen.count] = left.indexes[i];
            left.indexes[kept] = left.indexes[i];
            chosen.count += holds;
            kept += !holds;
        }
        left.count = kept;
        if (!fill_from_branch(evaluator, operand + 1, rows, chosen, result, error))
            return NULL;
    }
    return fill_from_branch(evaluator, last, rows, left, result, error) ? result : NULL;
}

static const Column *evaluate_coalesce(Evaluator *evaluator, Rows *rows, Error *error) {
    const Column *first = evaluate(evaluator->operands[0], rows, error);
    if (!first || !first->validity)
        return first;
    Column *result = column_create(rows->arena, evaluator->expression->type, rows->count);
    Undecided left = start_branches(evaluator, rows);
    for (size_t operand = 0; operand < evaluator->operand_count && left.count; operand++) {
        const Column *values =
            operand ? evaluate_branch(evaluator, operand, rows, left, error) : first;
        if (!values)
            return NULL;
        size_t kept = 0;
        for (size_t i = 0; i < left.count; i++) {
            if (column_is_null(values, i))
                left.indexes[kept++] = left.indexes[i];
            else
                column_set_from(result, left.indexes[i], values, i);
        }
        left.count = kept;
    }
    for (size_t i = 0; i < left.count; i++)
        column_set_null(result, left.indexes[i]);
    return result;
}

const Column *evaluate(Evaluator *evaluator, Rows *rows, Error *error) {
    switch (evaluator->expression->kind) {
    case EXPRESSION_CONSTANT:
        return evaluate_constant(evaluator, rows);
    case EXPRESSION_COLUMN:
        return rows_column(rows, evaluator->slot, error);
    case EXPRESSION_CALL:
        return evaluate_call(evaluator, rows, error);
    case EXPRESSION_FIELD:
        return evaluate_field(evaluator, rows, error);
    case EXPRESSION_AND:
    case EXPRESSION_OR:
        return evaluate_logic(evaluator, rows, error);
    case EXPRESSION_CASE:
        return evaluate_case(evaluator, rows, error);
    case EXPRESSION_COALESCE:
        return evaluate_coalesce(evaluator, rows, error);
    default:
        error_set(error, "a subquery is not allowed here");
        return NULL;
    }
}

EvaluatorList evaluators_create(Arena *arena, ExpressionList expressions, const ColumnSet *slots) {
    EvaluatorList evaluators = {0};
    size_t constant_count = 0;
    FOR_EACH (expression, expressions)
        LIST_PUSH(arena, evaluators, create(arena, *expression, slots, &constant_count));
    return evaluators;
}

bool evaluate_all(EvaluatorList evaluators, Rows *rows, Batch *results, Error *error) {
    *results = (Batch){rows->count, evaluators.count,
                       ARENA_ARRAY(rows->arena, const Column *, evaluators.count)};
    for (size_t i = 0; i < evaluators.count; i++) {
        results->columns[i] = evaluate(evaluators.items[i], rows, error);
        if (!results->columns[i])
            return false;
    }
    return true;
}
