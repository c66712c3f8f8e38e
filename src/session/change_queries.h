// UPDATE, DELETE and MERGE, in terms of queries.
#pragma once

#include "parse/statement.h"
#include "parse/synthesis.h"

typedef struct Change {
    Synthesis synthesis;
    const ChangeSyntax *syntax;
    const Table *table;
    const Field *identity;               // its handler's, or NULL
    const ExpressionSyntax **new_values; // for each of the table's own columns that is assigned
} Change;

// count(*) of the rows that some clause changes. With `counts_pairs`, a row counts once for each
// row of the source that it matches. With `by_file`, there is a row for each file, and its name
// follows.
const QuerySyntax *change_count_query(const Change *change, bool counts_pairs, bool by_file);
// What these files are to hold afterwards, in all the table's columns.
const QuerySyntax *change_rewrite_query(const Change *change, TextList files);
// The rows that one clause changes: their key, then for an UPDATE their new values, with NULL in
// the table's other columns.
const QuerySyntax *change_match_query(const Change *change, const MatchSyntax *match,
                                      IndexList key);
// The rows of WHEN NOT MATCHED.
const QuerySyntax *change_insert_query(const Change *change);
