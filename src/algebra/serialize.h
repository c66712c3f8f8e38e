// A planned query as bytes, so that another process of the same version can run it.
#pragma once

#include "algebra/archive.h"
#include "algebra/plan.h"

void query_serialize(const Query *query, Buffer *out);
// Finds the functions and handlers by name in the context, and binds them under the query's moment.
Query *query_deserialize(const Context *context, Bytes bytes, Arena *arena, Error *error);

void archive_order(Archive *archive, SortKeyList *order);
