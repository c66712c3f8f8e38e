// A table's constraints, each of which is a property under this prefix and its name.
#pragma once

#include "analyze/analyze.h"
#include "parse/statement.h"
#include "session/session.h"

#define CONSTRAINT_PREFIX "osmia.constraint."

MUST_CHECK bool constraints_add(Run *run, Table *table, ConstraintList constraints);
MUST_CHECK bool constraint_drop(Run *run, Table *table, Mention name);
void constraints_rename_column(Run *run, Table *table, const char *from, const char *to);
// Fails if one does not fit the table's columns.
MUST_CHECK bool constraints_check(Run *run, const Table *table);
// Gives the target, which starts with the table's own columns, its checks and default values.
MUST_CHECK bool constraints_apply(Run *run, const Table *table, Target *target);
