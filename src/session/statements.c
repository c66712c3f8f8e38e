// Takes a statement from its text to what runs it.
#include "session/statements.h"

#include "parse/quote.h"
#include "plan/planner.h"
#include "session/rights.h"
#include "session/settings.h"
#include "session/warehouse.h"

Query *prepare_query(Run *run, const QuerySyntax *syntax) {
    TableSource tables = run_table_source(run);
    Query *query = analyze_query(&run->context, &tables, syntax, NULL, run->arena, run->error);
    return query && plan_query(&run->context, &tables, query, run->error) ? query : NULL;
}

bool run_query(Run *run, const Statement *statement) {
    Query *query = prepare_query(run, statement->query);
    if (!query)
        return false;
    run->result =
        (Result){.fields = query_fields(query), .headings = query_headings(query), .query = query};
    return true;
}

static bool run_nothing(UNUSED Run *run, UNUSED const Statement *statement) {
    return true;
}

// Plans use the sizes of files, so there are no statistics to keep.
static bool run_analyze(Run *run, const Statement *statement) {
    return table_find_stored(run, statement->table, "analyze") != NULL;
}

static StatementRunner *const runners[STATEMENT_KIND_COUNT] = {
    [STATEMENT_NOTHING] = run_nothing,
    [STATEMENT_QUERY] = run_query,
    [STATEMENT_INSERT] = run_insert,
    [STATEMENT_CHANGE] = run_change,
    [STATEMENT_CREATE_MACRO] = run_create_macro,
    [STATEMENT_DROP_MACRO] = run_drop_macro,
    [STATEMENT_CREATE_FUNCTION] = run_create_function,
    [STATEMENT_DROP_FUNCTION] = run_drop_function,
    [STATEMENT_LOAD] = run_load,
    [STATEMENT_EXPLAIN] = run_explain,
    [STATEMENT_ANALYZE] = run_analyze,
    [STATEMENT_USE] = run_use,
    [STATEMENT_CREATE_DATABASE] = run_create_database,
    [STATEMENT_ALTER_DATABASE] = run_alter_database,
    [STATEMENT_DROP_DATABASE] = run_drop_database,
    [STATEMENT_CREATE_TABLE] = run_create_table,
    [STATEMENT_CREATE_VIEW] = run_create_view,
    [STATEMENT_DROP_TABLE] = run_drop_table,
    [STATEMENT_TRUNCATE] = run_truncate,
    [STATEMENT_ALTER_TABLE] = run_alter_table,
    [STATEMENT_RENAME_TABLE] = run_rename_table,
    [STATEMENT_ADD_PARTITIONS] = run_add_partitions,
    [STATEMENT_DROP_PARTITIONS] = run_drop_partitions,
    [STATEMENT_RENAME_PARTITION] = run_rename_partition,
    [STATEMENT_EXCHANGE_PARTITIONS] = run_exchange_partitions,
    [STATEMENT_REPAIR] = run_repair,
    [STATEMENT_SHOW_DATABASES] = run_show_databases,
    [STATEMENT_SHOW_TABLES] = run_show_tables,
    [STATEMENT_SHOW_COLUMNS] = run_show_columns,
    [STATEMENT_SHOW_PARTITIONS] = run_show_partitions,
    [STATEMENT_SHOW_PROPERTIES] = run_show_properties,
    [STATEMENT_SHOW_FUNCTIONS] = run_show_functions,
    [STATEMENT_SHOW_CREATE_TABLE] = run_show_create_table,
    [STATEMENT_SHOW_CREATE_DATABASE] = run_show_create_database,
    [STATEMENT_DESCRIBE_TABLE] = run_describe_table,
    [STATEMENT_DESCRIBE_DATABASE] = run_describe_database,
    [STATEMENT_DESCRIBE_FUNCTION] = run_describe_function,
};

// What the parser stumbled on may be a ${name} that was left as it was.
static bool explain_syntax_error(Run *run) {
    const char *place = run->text.data + min_size(run->error->position, run->text.length);
    if (strncmp(place, "${", 2) == 0)
        error_format_hint(run->error, "this variable has no value; give it one with --hivevar or "
                                      "SET hivevar:name=value. A setting is ${hiveconf:name}.");
    return false;
}

bool run_statement(Run *run, Bytes text) {
    if (!variables_substitute(run, text))
        return false;
    if (is_command(run->text))
        return run_command(run);
    if (bytes_equal_ignoring_case(
            bytes_of(setting_text(run->session, "hive.support.quoted.identifiers")), "standard"))
        run->text = requote_standard_names(run->arena, run->text);
    const Statement *statement = parse_statement(run->arena, run->text, run->error);
    if (!statement)
        return explain_syntax_error(run);
    run->context.progress->changes_data = statement_changes_data(statement);
    bool succeeded =
        rights_allow_statement(run, statement) && runners[statement->kind](run, statement);
    if (run->session->is_rehearsal)
        run->result = (Result){0};
    locks_release(run);
    return succeeded;
}
