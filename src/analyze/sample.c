// TABLESAMPLE, and the buckets that it shares with writing.
#include "analyze/analyzer.h"

const Expression *make_bucket_number(Analyzer *analyzer, size_t position, const Table *table,
                                     ExpressionList keys, size_t bucket_count) {
    const Type *integer = type_of(TYPE_INT);
    bool is_old =
        table && text_equal(properties_get(&table->properties, "bucketing_version", "2"), "1");
    const Expression *hash =
        analyzer_call(analyzer, position, is_old ? "hash" : "murmur_hash", keys);
    const Expression *positive = analyzer_call_two(
        analyzer, position, "&", hash, expression_integer(analyzer->arena, integer, INT32_MAX));
    return analyzer_call_two(analyzer, position, "%", positive,
                             expression_integer(analyzer->arena, integer, bucket_count));
}

static bool analyze_bucket_keys(Analyzer *analyzer, const SampleSyntax *sample, const Table *table,
                                const Scope *scope, ExpressionList *keys) {
    if (sample->keys.count)
        return analyze_expressions(analyzer, scope, sample->keys, keys);
    if (!table || !table->storage.bucket_count)
        return analyzer_fail(
            analyzer, sample->position,
            "the table has no buckets, so TABLESAMPLE needs ON and the columns to hash");
    FOR_EACH (name, table->storage.bucket_columns) {
        const NamedColumn *column = find_column(analyzer, scope->columns, *name, sample->position);
        if (!column)
            return false;
        LIST_PUSH(analyzer->arena, *keys, query_column(analyzer->query, column->column));
    }
    return true;
}

static bool keep_bucket(Analyzer *analyzer, const SampleSyntax *sample, Relation *relation) {
    const Table *table = relation->plan->scan ? relation->plan->scan->table : NULL;
    Block block = block_start(analyzer);
    block.plan = relation->plan;
    Scope scope = {.columns = &relation->columns, .block = &block, .clause = "TABLESAMPLE"};
    ExpressionList keys = {0};
    if (!analyze_bucket_keys(analyzer, sample, table, &scope, &keys))
        return false;
    const Expression *number =
        make_bucket_number(analyzer, sample->position, table, keys, sample->bucket_count);
    const Expression *wanted =
        expression_integer(analyzer->arena, type_of(TYPE_INT), sample->amount - 1);
    bool succeeded = block_filter(
        analyzer, &block, analyzer_call_two(analyzer, sample->position, "=", number, wanted));
    relation->plan = block.plan;
    return succeeded;
}

bool analyze_sample(Analyzer *analyzer, const SampleSyntax *sample, Relation *relation) {
    if (sample->kind == SAMPLE_BUCKET)
        return keep_bucket(analyzer, sample, relation);
    if (sample->kind == SAMPLE_ROWS) {
        relation->plan =
            plan_make(analyzer->arena, (Plan){.kind = PLAN_LIMIT, .limit = sample->amount},
                      relation->plan, NULL);
        return true;
    }
    if (!relation->plan->scan || relation->plan->scan->table->handler)
        return analyzer_fail(analyzer, sample->position,
                             "only a table of files can be sampled by size");
    relation->plan->sample = sample;
    return true;
}
