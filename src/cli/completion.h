// The words that what has been typed may be the start of.
#pragma once

#include "base/list.h"
#include "osmia/osmia.h"

// Keywords, functions, databases, tables, and the columns of the tables that the statement names.
// Each starts with the `typed_length` bytes before the cursor, but for their case.
TextList complete_word(OsmiaConnection *connection, const char *statement, size_t cursor,
                       size_t *typed_length, Arena *arena);
