#include "engine/lower.h"

Site *lower_site(Lowering *lowering, const char *opening, const Expression *expression) {
    EngineRun *run = lowering->run;
    buffer_format(lowering->sql, "%s%zu", opening, run->sites.count);
    LIST_PUSH(run->arena, run->sites,
              ARENA_MAKE(run->arena, Site, .run = run, .expression = expression));
    return LIST_LAST(run->sites);
}

void lower_order(Lowering *lowering, SortKeyList order) {
    FOR_EACH (key, order)
        buffer_format(lowering->sql, "%s c%zu %s NULLS %s", key == order.items ? " ORDER BY" : ",",
                      key->column, key->is_descending ? "DESC" : "ASC",
                      key->nulls_first ? "FIRST" : "LAST");
}

static void append_columns(Buffer *sql, IndexList columns) {
    FOR_EACH (column, columns)
        buffer_format(sql, "%sc%zu", column == columns.items ? "" : ", ", *column);
}

static void lower_from(Lowering *lowering, const Plan *plan);

void lower_select(Lowering *lowering, const Plan *plan, IndexList columns) {
    buffer_append_text(lowering->sql, columns.count ? "SELECT " : "SELECT true");
    append_columns(lowering->sql, columns);
    buffer_append_text(lowering->sql, " FROM ");
    lower_from(lowering, plan);
}

static void lower_grouping_mask(Lowering *lowering, const Plan *plan) {
    buffer_append_text(lowering->sql, "GROUPING(");
    append_columns(lowering->sql, plan->keys);
    buffer_append_text(lowering->sql, ")::BIGINT");
}

static void lower_definition(Lowering *lowering, const Plan *plan, size_t index) {
    if (plan->kind == PLAN_PROJECT)
        lower_value(lowering, plan->expressions.items[index]);
    else if (plan->kind == PLAN_GENERATE)
        buffer_format(lowering->sql, "struct_extract(generated_row, 'f%zu')", index);
    else if (plan->kind == PLAN_WINDOW)
        lower_window_call(lowering, &plan->calls.items[index], plan_needed_order(plan));
    else if (index < plan->calls.count)
        lower_aggregate_call(lowering, &plan->calls.items[index], plan_needed_order(plan));
    else
        lower_grouping_mask(lowering, plan);
}

// "SELECT ... FROM ", for a node with one input.
static void lower_outputs(Lowering *lowering, const Plan *plan) {
    Buffer *sql = lowering->sql;
    ColumnSet defined = column_set_of(lowering->run->arena, plan->defines);
    ColumnSet passed = column_set_difference(lowering->run->arena, &plan->outputs, &defined);
    buffer_append_text(sql, "SELECT ");
    append_columns(sql, columns_in_order(passed));
    for (size_t i = 0; i < plan->defines.count; i++) {
        buffer_append_text(sql, i || passed.count ? ", " : "");
        lower_definition(lowering, plan, i);
        buffer_format(sql, " AS c%zu", plan->defines.items[i]);
    }
    if (!passed.count && !defined.count)
        buffer_append_text(sql, plan->kind == PLAN_AGGREGATE ? "count(*)" : "true");
    buffer_append_text(sql, " FROM ");
}

static void lower_generated_rows(Lowering *lowering, const Plan *plan) {
    Buffer *sql = lowering->sql;
    buffer_append_text(sql, "(SELECT * EXCLUDE (generated_rows), unnest(");
    buffer_append_text(sql,
                       plan->is_outer
                           ? "CASE WHEN len(generated_rows) > 0 THEN generated_rows ELSE [NULL] END"
                           : "generated_rows");
    buffer_append_text(sql, ") AS generated_row FROM (SELECT *, ");
    lower_value(lowering, plan->expressions.items[0]);
    buffer_append_text(sql, " AS generated_rows FROM ");
    lower_from(lowering, plan_input(plan));
    buffer_append_text(sql, "))");
}

static void lower_grouping_set(Lowering *lowering, const Plan *plan, size_t mask) {
    IndexList keys = {0};
    for (size_t i = 0; i < plan->keys.count; i++) {
        if (!(mask >> (plan->keys.count - 1 - i) & 1))
            LIST_PUSH(lowering->run->arena, keys, plan->keys.items[i]);
    }
    buffer_append_byte(lowering->sql, '(');
    append_columns(lowering->sql, keys);
    buffer_append_byte(lowering->sql, ')');
}

static void lower_group_by(Lowering *lowering, const Plan *plan) {
    Buffer *sql = lowering->sql;
    if (!plan->grouping_sets.count) {
        buffer_append_text(sql, " GROUP BY ");
        append_columns(sql, plan->keys);
        return;
    }
    size_t keys_in_no_set = SIZE_MAX;
    FOR_EACH (mask, plan->grouping_sets) {
        buffer_append_text(sql,
                           mask == plan->grouping_sets.items ? " GROUP BY GROUPING SETS (" : ", ");
        lower_grouping_set(lowering, plan, *mask);
        keys_in_no_set &= *mask;
    }
    if (!keys_in_no_set) {
        buffer_append_byte(sql, ')');
        return;
    }
    // The engine knows a key only from a set, so one with all of them is added and then dropped.
    buffer_append_text(sql, ", ");
    lower_grouping_set(lowering, plan, 0);
    buffer_append_text(sql, ") HAVING 0 <> ");
    lower_grouping_mask(lowering, plan);
}

static void lower_step(Lowering *lowering, const Plan *plan) {
    lower_outputs(lowering, plan);
    if (plan->kind == PLAN_GENERATE)
        lower_generated_rows(lowering, plan);
    else
        lower_from(lowering, plan_input(plan));
    if (plan->kind == PLAN_FILTER) {
        buffer_append_text(lowering->sql, " WHERE ");
        lower_conditions(lowering, plan->expressions);
    } else if (plan->kind == PLAN_AGGREGATE && plan->keys.count) {
        lower_group_by(lowering, plan);
    } else if (plan->kind == PLAN_LIMIT) {
        // The engine refuses counts near 2^62, and no query has that many rows.
        size_t most_rows = (size_t)1 << 60;
        lower_order(lowering, plan_needed_order(plan));
        buffer_format(lowering->sql, " LIMIT %zu OFFSET %zu", min_size(plan->limit, most_rows),
                      min_size(plan->offset, most_rows));
    }
}

// The engine splits an aggregate by itself, so where it would run both steps it gets them as one.
static const Plan *without_partial_step(Lowering *lowering, const Plan *plan) {
    const EngineQuery *query = &lowering->run->query;
    Arena *arena = lowering->run->arena;
    if (plan->kind != PLAN_AGGREGATE || plan_input(plan)->kind != PLAN_EXCHANGE)
        return plan;
    const Plan *partial = plan_input(plan_input(plan));
    if (partial->kind != PLAN_AGGREGATE || !partial->is_partial ||
        query->is_input(query->owner, partial))
        return plan;
    Plan *whole = arena_copy(arena, plan, sizeof *plan);
    whole->inputs = partial->inputs;
    whole->calls = (GroupCallList){0};
    FOR_EACH (call, plan->calls)
        LIST_PUSH(arena, whole->calls, {.expression = call->unsplit});
    return whole;
}

// Halving keeps the engine's recursion shallow for a long union.
static void lower_set_operation(Lowering *lowering, const Plan *plan, size_t first, size_t count) {
    if (count == 1) {
        lower_select(lowering, plan->inputs.items[first], plan->input_columns.items[first]);
        return;
    }
    const char *word = plan->kind == PLAN_UNION       ? "UNION"
                       : plan->kind == PLAN_INTERSECT ? "INTERSECT"
                                                      : "EXCEPT";
    buffer_append_byte(lowering->sql, '(');
    lower_set_operation(lowering, plan, first, count / 2);
    buffer_format(lowering->sql, ") %s%s (", word, plan->keeps_duplicates ? " ALL" : "");
    lower_set_operation(lowering, plan, first + count / 2, count - count / 2);
    buffer_append_byte(lowering->sql, ')');
}

// Joins stay one FROM clause, with no SELECT between them, so that the engine can reorder them.
static void lower_join(Lowering *lowering, const Plan *plan) {
    static const char *const words[] = {"INNER", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI"};
    buffer_append_byte(lowering->sql, '(');
    lower_from(lowering, plan->inputs.items[0]);
    buffer_format(lowering->sql, " %s JOIN ", words[plan->join]);
    lower_from(lowering, plan->inputs.items[1]);
    buffer_append_text(lowering->sql, " ON ");
    lower_conditions(lowering, plan->expressions);
    buffer_append_byte(lowering->sql, ')');
}

static void lower_input(Lowering *lowering, const Plan *plan, EngineInput input) {
    Site *site = lower_site(lowering, "osmia_input(", NULL);
    site->input = input;
    site->columns = plan->outputs;
    FOR_EACH (column, plan->outputs)
        LIST_PUSH(lowering->run->arena, site->types,
                  query_column_type(lowering->run->query.query, *column));
    buffer_format(lowering->sql, ") AS t%zu", lowering->table_count++);
}

static void lower_from(Lowering *lowering, const Plan *plan) {
    const EngineQuery *query = &lowering->run->query;
    Buffer *sql = lowering->sql;
    if (query->is_input(query->owner, plan)) {
        lower_input(lowering, plan, query->open_input(query->owner, plan));
    } else if (plan->kind == PLAN_SORT || plan->kind == PLAN_EXCHANGE) {
        // Whatever needs the order asks for it with an ORDER BY of its own.
        lower_from(lowering, plan_input(plan));
    } else if (plan->kind == PLAN_JOIN) {
        lower_join(lowering, plan);
    } else {
        buffer_append_byte(sql, '(');
        if (plan->input_columns.count)
            lower_set_operation(lowering, plan, 0, plan->inputs.count);
        else
            lower_step(lowering, without_partial_step(lowering, plan));
        buffer_format(sql, ") AS t%zu", lowering->table_count++);
        if (!plan->input_columns.count || !plan->defines.count)
            return;
        buffer_append_byte(sql, '(');
        append_columns(sql, plan->defines);
        buffer_append_byte(sql, ')');
    }
}

const char *lower_query(EngineRun *run) {
    Lowering lowering = {.run = run, .sql = buffer_create(run->arena)};
    lower_select(&lowering, run->query.root, columns_in_order(run->query.root->outputs));
    // An order that nothing needs may have lost its keys.
    SortKeyList order = plan_order(run->query.root);
    bool has_keys = true;
    FOR_EACH (key, order)
        has_keys &= column_set_has(&run->query.root->outputs, key->column);
    lower_order(&lowering, has_keys ? order : (SortKeyList){0});
    return buffer_text(lowering.sql);
}
