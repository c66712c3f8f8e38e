// Where statements meet Spark. Each of these does nothing unless hive.execution.engine is spark.
#pragma once

#include "session/writing.h"
#include "spark/spark.h"

SparkRequest spark_request(Run *run, Query *query, Arena *arena);
// As execution_start, after any of the query's stages have run on Spark.
Execution *run_start_query(Run *run, Query *query, RowForm form, Arena *arena);
// Has tasks write the rows. Unless it sets `is_in_tasks`, what is left of the query is yet to be
// run.
MUST_CHECK bool writing_spread(Commit *commit, Writing *writing, bool *is_in_tasks);
// Takes over what tasks have written.
MUST_CHECK bool writing_add_receipts(Run *run, Writing *writing, ReceiptList receipts);
