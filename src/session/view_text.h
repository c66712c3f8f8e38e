// A view's query as Hive's metastore keeps it. Hive reads it in the reader's current database, and
// takes the names of the view's columns from it.
#pragma once

#include "session/session.h"

// `text` is part of the run's, in which `mentions` are the positions of tables that name no
// database.
const char *view_text_for_hive(Run *run, Bytes text, IndexList mentions, FieldList outputs,
                               const Table *view);
