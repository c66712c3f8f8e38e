// What a restricted connection may do.
#pragma once

#include "parse/statement.h"
#include "session/session.h"

// A Policy's `allows`, whose owner is a Run.
bool rights_allow(void *run, Access access, const char *target, Error *error);
bool statement_changes_data(const Statement *statement);
MUST_CHECK bool rights_allow_statement(Run *run, const Statement *statement);
MUST_CHECK bool rights_allow_setting(Run *run, const char *key);
// Whether the value of a variable may be shown or put in a statement.
MUST_CHECK bool rights_allow_variable(Run *run, const char *name);
