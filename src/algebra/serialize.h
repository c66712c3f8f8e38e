// A planned query as bytes, so that another process of the same version can run it.
#pragma once

#include "algebra/archive.h"
#include "algebra/plan.h"

void query_serialize(const Query *query, Buffer *out);
// Gives the context the query's moment, and finds the functions and handlers there by name.
Query *query_deserialize(Context *context, Bytes bytes, Arena *arena, Error *error);

void archive_order(Archive *archive, SortKeyList *order);
