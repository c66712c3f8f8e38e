// CREATE and DROP TEMPORARY MACRO.
#include "analyze/analyze.h"
#include "functions/function.h"
#include "parse/parser.h"
#include "parse/synthesis.h"
#include "session/statements.h"

static bool check_name_is_free(Run *run, Mention name) {
    const Function *existing = registry_find(&run->session->registry, REGISTRY_FUNCTION, name.text);
    if (!existing || existing->kind == FUNCTION_MACRO)
        return true;
    error_set(run->error, "%s is a function, not a macro", name.text);
    return error_at(run->error, name.position);
}

// A copy of the statement's macro that lasts as long as the connection.
static const Function *keep_macro(Run *run, const Statement *statement) {
    Arena *arena = run->session->arena;
    Macro *macro = ARENA_MAKE(arena, Macro, .body = arena_copy_bytes(arena, statement->query_text));
    Buffer *usage = buffer_create(arena);
    buffer_format(usage, "%s(", statement->name.text);
    FOR_EACH (column, statement->columns) {
        const char *type = type_name(arena, column->type);
        Parser parser = parser_start(arena, bytes_of(type), run->error);
        buffer_format(usage, "%s%s %s", macro->parameters.count ? ", " : "", column->name, type);
        LIST_PUSH(
            arena, macro->parameters,
            {.name = arena_copy_text(arena, bytes_of(column->name)), .type = parse_type(&parser)});
    }
    buffer_append_byte(usage, ')');
    return ARENA_MAKE(arena, Function,
                      .name = arena_copy_text(arena, bytes_of(statement->name.text)),
                      .kind = FUNCTION_MACRO, .usage = buffer_text(usage),
                      .summary = macro->body.data, .definition = macro);
}

// Analyzes the body as the select list of a query over the parameters.
static bool check_body(Run *run, const Statement *statement) {
    Synthesis synthesis = {run->arena, statement->name.position};
    QuerySyntax *parameters = synthesize_select(synthesis, NULL, NULL);
    FOR_EACH (column, statement->columns) {
        ExpressionSyntax *value =
            SYNTAX(synthesis, SYNTAX_CAST, NULL, SYNTAX(synthesis, SYNTAX_NULL, NULL));
        value->type = column->type;
        synthesize_item(synthesis, parameters, value, column->name);
    }
    QuerySyntax *query =
        synthesize_select(synthesis, synthesize_subquery(synthesis, parameters, NULL),
                          SYNTAX(synthesis, SYNTAX_CALL, "isnull", statement->body));
    return analyze_query(&run->context, NULL, query, NULL, run->arena, run->error) != NULL;
}

bool run_create_macro(Run *run, const Statement *statement) {
    if (!check_name_is_free(run, statement->name) || !check_body(run, statement))
        return false;
    const Function *function = keep_macro(run, statement);
    registry_add(run->session->arena, &run->session->registry, REGISTRY_FUNCTION, function->name,
                 function);
    return true;
}

bool run_drop_macro(Run *run, const Statement *statement) {
    if (!check_name_is_free(run, statement->name))
        return false;
    registry_remove(run->session->arena, &run->session->registry, REGISTRY_FUNCTION,
                    statement->name.text);
    return true;
}
