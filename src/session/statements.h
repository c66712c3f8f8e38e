// What runs each kind of statement.
#pragma once

#include "parse/statement.h"
#include "session/session.h"

typedef bool StatementRunner(Run *run, const Statement *statement);

// databases.c
StatementRunner run_use, run_create_database, run_alter_database, run_drop_database;
// create.c
StatementRunner run_create_table, run_create_view;
// drop.c
StatementRunner run_drop_table, run_truncate;
// alter.c
StatementRunner run_alter_table, run_rename_table;
// alter_partitions.c and repair.c
StatementRunner run_add_partitions, run_drop_partitions, run_rename_partition, run_repair;
StatementRunner run_exchange_partitions;
// insert.c, change.c and load.c
StatementRunner run_insert, run_change, run_load;
// explain.c
StatementRunner run_explain;
// functions.c
StatementRunner run_create_function, run_drop_function;
// macros.c
StatementRunner run_create_macro, run_drop_macro;
// show.c
StatementRunner run_show_databases, run_show_tables, run_show_columns, run_show_partitions,
    run_show_properties, run_show_functions;
// show_create.c
StatementRunner run_show_create_table, run_show_create_database;
// describe.c
StatementRunner run_describe_table, run_describe_database, run_describe_function;

// Analyzes and plans.
Query *prepare_query(Run *run, const QuerySyntax *syntax);
// Plans a query, and makes its rows the result.
StatementRunner run_query;
