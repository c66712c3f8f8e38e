#include "functions/builtins.h"

#include "functions/tables.h"

static const Function syntax_functions[] = {
    {"and", FUNCTION_SYNTAX, "a AND b",
     "True if both are true, false if either is false, else NULL.", NULL, NULL},
    {"or", FUNCTION_SYNTAX, "a OR b", "True if either is true, false if both are false, else NULL.",
     NULL, NULL},
    {"between", FUNCTION_SYNTAX, "a BETWEEN low AND high", "Whether a >= low and a <= high.", NULL,
     NULL},
    {"case", FUNCTION_SYNTAX, "CASE a WHEN b THEN c ... [ELSE d] END",
     "The result beside the first value that equals a.", NULL, NULL},
    {"when", FUNCTION_SYNTAX, "CASE WHEN a THEN b ... [ELSE c] END",
     "The result beside the first true condition.", NULL, NULL},
    {"if", FUNCTION_SYNTAX, "if(condition, a, b)", "Gives a if the condition is true, else b.",
     NULL, NULL},
    {"coalesce", FUNCTION_SYNTAX, "coalesce(a, ...)", "The first argument that is not NULL.", NULL,
     NULL},
    {"nvl", FUNCTION_SYNTAX, "nvl(a, fallback)", "Gives a, or the fallback if a is NULL.", NULL,
     NULL},
    {"nullif", FUNCTION_SYNTAX, "nullif(a, b)", "NULL if the two are equal, else a.", NULL, NULL},
    {"grouping", FUNCTION_SYNTAX, "grouping(key, ...)",
     "A bit for each key, set if the row's grouping set leaves it out.", NULL, NULL},
    {"avg", FUNCTION_SYNTAX, "avg(number)", "The mean of the values that are not NULL.", NULL,
     NULL},
    {"regr_avgx", FUNCTION_SYNTAX, "regr_avgx(y, x)",
     "The mean of x, over the pairs that have no NULL.", NULL, NULL},
    {"regr_avgy", FUNCTION_SYNTAX, "regr_avgy(y, x)",
     "The mean of y, over the pairs that have no NULL.", NULL, NULL},
    {"approx_distinct", FUNCTION_SYNTAX, "approx_distinct(a)",
     "The exact number of distinct values.", NULL, NULL},
    {"compute_stats", FUNCTION_SYNTAX, "compute_stats(a[, method[, size]])",
     "A struct of the range or the lengths, and exact counts of NULLs and distinct values.", NULL,
     NULL},
    {"likeany", FUNCTION_SYNTAX, "a LIKE ANY (pattern, ...)",
     "Whether a matches one of the patterns.", NULL, NULL},
    {"likeall", FUNCTION_SYNTAX, "a LIKE ALL (pattern, ...)", "Whether a matches every pattern.",
     NULL, NULL},
    {"matchpath", FUNCTION_SYNTAX,
     "FROM matchpath(ON table PARTITION BY keys ORDER BY keys arg1('A.B+'), arg2('A'), "
     "arg3(condition), ..., arg9('select list'))",
     "A row for each row that starts a run of the pattern, whose rows are the array tpath.", NULL,
     NULL},
    {"$row", FUNCTION_SYNTAX, "$row()", "A struct of the columns, with their names.", NULL, NULL},
    {"get_sql_schema", FUNCTION_TABLE, "get_sql_schema(query)",
     "A row for each column of the query, with its name and type.", NULL, NULL},
    {0},
};

static const Function *const tables[] = {
    syntax_functions,     arithmetic_functions,  comparison_functions,  in_functions,
    like_functions,       logic_functions,       collect_functions,     extreme_functions,
    moment_functions,     percentile_functions,  sum_functions,         window_functions,
    collection_functions, constructor_functions, explode_functions,     context_functions,
    digest_functions,     hash_functions,        math_functions,        radix_functions,
    rounding_functions,   case_functions,        edit_functions,        encoding_functions,
    json_functions,       json_value_functions,  mask_functions,        number_format_functions,
    printf_functions,     regex_functions,       script_text_functions, search_functions,
    slice_functions,      url_functions,         date_functions,        field_functions,
    time_text_functions,  ngram_functions,       struct_functions,      cipher_functions,
    in_file_functions,    sentence_functions,    xpath_functions,       instant_functions,
    sql_format_functions, path_functions,
};

// Another name for the same Function, so that a call's function always has its main name.
static const struct {
    const char *alias;
    const char *name;
} aliases[] = {
    {"!", "not"},
    {"!=", "<>"},
    {"==", "="},
    {"is_not_distinct_from", "<=>"},
    {"mod", "%"},
    {"std", "stddev_pop"},
    {"stddev", "stddev_pop"},
    {"variance", "var_pop"},
    {"ceiling", "ceil"},
    {"char_length", "length"},
    {"character_length", "length"},
    {"current_schema", "current_database"},
    {"dayofmonth", "day"},
    {"lcase", "lower"},
    {"logged_in_user", "current_user"},
    {"mid", "substr"},
    {"position", "locate"},
    {"power", "pow"},
    {"regexp", "rlike"},
    {"sha", "sha1"},
    {"substring", "substr"},
    {"ucase", "upper"},
    {"xpath_number", "xpath_double"},
    {"buildversion", "version"},
    {"json_read", "from_json"},
};

void functions_register(Arena *arena, Registry *registry) {
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (const Function *function = tables[i]; function->name; function++)
            registry_add(arena, registry, REGISTRY_FUNCTION, function->name, function);
    }
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        registry_add(arena, registry, REGISTRY_FUNCTION, aliases[i].alias,
                     registry_find(registry, REGISTRY_FUNCTION, aliases[i].name));
}
