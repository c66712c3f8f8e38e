#include "algebra/serialize.h"

#include "expression/bind.h"
#include "functions/builtins.h"

typedef struct QueryArchive {
    Archive base;
    const Context *context; // when reading
    Error *error;
    bool failed;
} QueryArchive;

static Plan *archive_plan(QueryArchive *self, Plan *given);

static Subquery *archive_subquery(QueryArchive *self, Subquery *given) {
    Archive *archive = &self->base;
    Subquery *subquery =
        given ? given : ARENA_MAKE(archive->reader.arena, Subquery, .is_planned = true);
    ARCHIVE_NUMBERS(archive, subquery->columns);
    ARCHIVE_NUMBERS(archive, subquery->outer_columns);
    ARCHIVE_TEXT(archive, subquery->comparison);
    ARCHIVE(archive, subquery->plan, archive_plan(self, subquery->plan));
    return subquery;
}

static const Expression *bind_again(QueryArchive *self, const char *name, Expression parts) {
    Arena *arena = self->base.reader.arena;
    const Function *function =
        text_equal(name, cast_function.name)
            ? &cast_function
            : registry_find(self->context->registry, REGISTRY_FUNCTION, name);
    bool is_sought = function || context_find(self->context, REGISTRY_FUNCTION, name,
                                              (const void **)&function, self->error);
    if (function && function->bind)
        parts.call =
            call_bind(self->context, arena, function, parts.operands, parts.type, self->error);
    else if (is_sought)
        error_set(self->error, "the plan calls \"%s\", which is not a function here", name);
    self->failed = !parts.call;
    return expression_make(arena, parts);
}

static const Expression *archive_expression(QueryArchive *self, const Expression *given) {
    Archive *archive = &self->base;
    Expression parts = given ? *given : (Expression){0};
    ARCHIVE_NUMBER(archive, parts.kind);
    ARCHIVE_NUMBER(archive, parts.column);
    ARCHIVE_NUMBER(archive, parts.field);
    parts.type = archive_type(archive, parts.type);
    const char *name = archive_text(archive, parts.call ? parts.call->function->name : NULL);
    ARCHIVE_LIST(archive, parts.operands);
    FOR_EACH (operand, parts.operands)
        ARCHIVE(archive, *operand, archive_expression(self, *operand));
    if (parts.kind == EXPRESSION_CONSTANT)
        parts.constant = archive_column(archive, parts.type, parts.constant);
    if (parts.kind >= EXPRESSION_SUBQUERY)
        parts.subquery = archive_subquery(self, parts.subquery);
    if (given)
        return given;
    if (self->failed || archive->reader.wire.failed)
        return expression_null(archive->reader.arena, parts.type);
    return name ? bind_again(self, name, parts) : expression_make(archive->reader.arena, parts);
}

static void archive_fields(Archive *archive, FieldList *fields) {
    ARCHIVE_LIST(archive, *fields);
    FOR_EACH (field, *fields) {
        ARCHIVE_TEXT(archive, field->name);
        ARCHIVE(archive, field->type, archive_type(archive, field->type));
    }
}

void archive_order(Archive *archive, SortKeyList *order) {
    ARCHIVE_LIST(archive, *order);
    FOR_EACH (key, *order) {
        ARCHIVE_NUMBER(archive, key->column);
        ARCHIVE_NUMBER(archive, key->is_descending);
        ARCHIVE_NUMBER(archive, key->nulls_first);
    }
}

static void archive_call(QueryArchive *self, GroupCall *call) {
    Archive *archive = &self->base;
    ARCHIVE(archive, call->expression, archive_expression(self, call->expression));
    if (archive_number(archive, call->unsplit != NULL))
        ARCHIVE(archive, call->unsplit, archive_expression(self, call->unsplit));
    ARCHIVE_NUMBER(archive, call->is_distinct);
    ARCHIVE_NUMBER(archive, call->ignores_nulls);
    ARCHIVE_NUMBERS(archive, call->partition);
    archive_order(archive, &call->order);
    ARCHIVE_NUMBER(archive, call->frame.unit);
    ARCHIVE_NUMBER(archive, call->frame.start.kind);
    ARCHIVE_NUMBER(archive, call->frame.start.offset);
    ARCHIVE_NUMBER(archive, call->frame.end.kind);
    ARCHIVE_NUMBER(archive, call->frame.end.offset);
}

static const Column *archive_typed_column(Archive *archive, const Column *given) {
    return archive_column(archive, archive_type(archive, given ? given->type : NULL), given);
}

static void archive_batch(Archive *archive, Batch *batch) {
    ARCHIVE_NUMBER(archive, batch->row_count);
    ARCHIVE(archive, batch->column_count, archive_count(archive, batch->column_count));
    if (archive->is_reading)
        batch->columns = ARENA_ARRAY(archive->reader.arena, const Column *, batch->column_count);
    for (size_t i = 0; i < batch->column_count; i++)
        ARCHIVE(archive, batch->columns[i], archive_typed_column(archive, batch->columns[i]));
}

static void archive_bound(Archive *archive, const Type *type, Bound *bound) {
    ARCHIVE_NUMBER(archive, bound->kind);
    if (bound->kind == BOUND_NONE)
        return;
    if (type->layout == LAYOUT_STRING) {
        ARCHIVE_BYTES(archive, bound->value.bytes);
        return;
    }
    size_t width = type->layout == LAYOUT_REAL ? sizeof(double) : sizeof(Int128);
    Bytes bytes = archive_bytes(archive, (Bytes){(const char *)&bound->value, width});
    if (archive->is_reading)
        memcpy(&bound->value, bytes.data, min_size(bytes.length, width));
}

static void archive_condition(Archive *archive, Predicate *predicate) {
    Domain *domain = &predicate->domain;
    ARCHIVE_NUMBER(archive, predicate->column);
    ARCHIVE_LIST(archive, predicate->path);
    FOR_EACH (step, predicate->path) {
        ARCHIVE_NUMBER(archive, step->field);
        if (archive_number(archive, step->key != NULL))
            ARCHIVE(archive, step->key, archive_typed_column(archive, step->key));
    }
    ARCHIVE(archive, domain->type, archive_type(archive, domain->type));
    ARCHIVE_NUMBER(archive, domain->has_null);
    ARCHIVE_LIST(archive, domain->ranges);
    FOR_EACH (range, domain->ranges) {
        archive_bound(archive, domain->type, &range->low);
        archive_bound(archive, domain->type, &range->high);
    }
}

static const Predicate *archive_predicate(Archive *archive, const Predicate *given) {
    Predicate *predicate =
        archive->is_reading ? ARENA_NEW(archive->reader.arena, Predicate) : (Predicate *)given;
    ARCHIVE_NUMBER(archive, predicate->kind);
    ARCHIVE_LIST(archive, predicate->parts);
    FOR_EACH (part, predicate->parts)
        ARCHIVE(archive, *part, archive_predicate(archive, *part));
    if (predicate->kind == PREDICATE_DOMAIN)
        archive_condition(archive, predicate);
    return predicate;
}

// A store's predicate and limit have done their work: they made the splits. The readers of files
// still compare theirs with statistics.
static void archive_scan(QueryArchive *self, Plan *plan) {
    Archive *archive = &self->base;
    Arena *arena = archive->reader.arena;
    if (archive->is_reading)
        plan->scan = ARENA_MAKE(arena, Scan, .context = self->context, .arena = arena,
                                .predicate = ARENA_NEW(arena, Predicate),
                                .traffic = ARENA_NEW(arena, Traffic), .limit = SIZE_MAX);
    Scan *scan = plan->scan;
    ARCHIVE(archive, scan->table, archive_entry(archive, ENTRY_TABLE, scan->table));
    ARCHIVE_LIST(archive, scan->partitions);
    FOR_EACH (partition, scan->partitions) {
        const Partition *moved = archive_entry(archive, ENTRY_PARTITION, partition);
        if (archive->is_reading)
            *partition = *moved;
    }
    ARCHIVE_NUMBERS(archive, scan->columns);
    if (!scan->table->handler)
        ARCHIVE(archive, scan->predicate, archive_predicate(archive, scan->predicate));
    archive_bytes_list(archive, &scan->splits);
    ARCHIVE_NUMBER(archive, scan->stored_bytes);
    ARCHIVE_BYTES(archive, scan->shared);
    ARCHIVE_NUMBER(archive, scan->estimated_rows);
    ARCHIVE_NUMBER(archive, scan->is_paced);
    archive_texts(archive, &scan->explanation);
    if (!archive->is_reading || self->failed || archive->reader.wire.failed)
        return;
    plan->handler = handler_find(self->context, scan->table, self->error);
    self->failed = !plan->handler;
}

static void archive_pipe(Archive *archive, Pipe *pipe) {
    ARCHIVE_TEXT(archive, pipe->serde);
    archive_fields(archive, &pipe->columns);
    archive_properties(archive, &pipe->options);
}

static void archive_script(Archive *archive, Plan *plan) {
    if (archive->is_reading)
        plan->script = ARENA_NEW(archive->reader.arena, Script);
    ARCHIVE_TEXT(archive, plan->script->command);
    archive_pipe(archive, &plan->script->input);
    archive_pipe(archive, &plan->script->output);
}

static void archive_plan_numbers(Archive *archive, Plan *plan) {
    ARCHIVE_NUMBER(archive, plan->kind);
    ARCHIVE_NUMBER(archive, plan->partition_count);
    ARCHIVE_NUMBER(archive, plan->stage);
    ARCHIVE_NUMBER(archive, plan->join);
    ARCHIVE_NUMBER(archive, plan->limit);
    ARCHIVE_NUMBER(archive, plan->offset);
    ARCHIVE_NUMBER(archive, plan->is_outer);
    ARCHIVE_NUMBER(archive, plan->keeps_duplicates);
    ARCHIVE_NUMBER(archive, plan->is_partial);
    ARCHIVE_NUMBER(archive, plan->height);
    ARCHIVE_NUMBERS(archive, plan->defines);
    ARCHIVE_NUMBERS(archive, plan->outputs);
    ARCHIVE_NUMBERS(archive, plan->keys);
    ARCHIVE_NUMBERS(archive, plan->grouping_sets);
    ARCHIVE_LIST(archive, plan->input_columns);
    FOR_EACH (columns, plan->input_columns)
        ARCHIVE_NUMBERS(archive, *columns);
    archive_order(archive, &plan->order);
}

static Plan *archive_plan(QueryArchive *self, Plan *given) {
    Archive *archive = &self->base;
    Plan *plan = given ? given : ARENA_NEW(archive->reader.arena, Plan);
    archive_plan_numbers(archive, plan);
    ARCHIVE_LIST(archive, plan->expressions);
    FOR_EACH (expression, plan->expressions)
        ARCHIVE(archive, *expression, archive_expression(self, *expression));
    ARCHIVE_LIST(archive, plan->calls);
    FOR_EACH (call, plan->calls)
        archive_call(self, call);
    ARCHIVE_LIST(archive, plan->batches);
    FOR_EACH (batch, plan->batches)
        archive_batch(archive, batch);
    if (plan->kind == PLAN_SCAN)
        archive_scan(self, plan);
    if (plan->kind == PLAN_SCRIPT)
        archive_script(archive, plan);
    ARCHIVE_LIST(archive, plan->inputs);
    FOR_EACH (input, plan->inputs)
        ARCHIVE(archive, *input, archive_plan(self, *input));
    return plan;
}

static void archive_moment(Archive *archive, Moment *moment) {
    ARCHIVE_NUMBER(archive, moment->now_ms);
    ARCHIVE_NUMBER(archive, moment->random_seed);
    ARCHIVE_TEXT(archive, moment->zone_name);
    ARCHIVE_TEXT(archive, moment->database);
    ARCHIVE_TEXT(archive, moment->user);
}

static void archive_query(QueryArchive *self, Query *query) {
    Archive *archive = &self->base;
    archive_fields(archive, &query->columns);
    ARCHIVE_LIST(archive, query->outputs);
    FOR_EACH (output, query->outputs) {
        ARCHIVE_TEXT(archive, output->name);
        ARCHIVE_TEXT(archive, output->heading);
        ARCHIVE_NUMBER(archive, output->column);
    }
    ARCHIVE(archive, query->root, archive_plan(self, query->root));
}

void query_serialize(const Query *query, Buffer *out) {
    Query view = *query;
    QueryArchive self = {.base.writer = {.out = out, .root = ""}};
    archive_text(&self.base, OSMIA_VERSION);
    archive_moment(&self.base, &view.moment);
    archive_query(&self, &view);
}

Query *query_deserialize(Context *context, Bytes bytes, Arena *arena, Error *error) {
    QueryArchive self = {
        .base = {.is_reading = true, .reader = {.wire.bytes = bytes, .arena = arena, .root = ""}},
        .context = context,
        .error = error};
    const char *version = archive_text(&self.base, NULL);
    if (!version || !text_equal(version, OSMIA_VERSION)) {
        error_set(error, "the plan was not made by Osmia %s", OSMIA_VERSION);
        return NULL;
    }
    archive_moment(&self.base, &context->moment);
    Query *query = ARENA_MAKE(arena, Query, .arena = arena, .moment = context->moment);
    archive_query(&self, query);
    if (self.base.reader.wire.failed)
        error_set(error, "the plan is cut short at byte %zu", self.base.reader.wire.offset);
    return self.failed || self.base.reader.wire.failed ? NULL : query;
}
