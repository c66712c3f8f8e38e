// The functions that users have created, and the classes in the jars that they have added.
#pragma once

#include "session/session.h"

// A Context's `find`. A temporary function hides a built-in one, and a stored one is found by its
// full name. A SerDe or a format that is not built in is taken to be in a jar, if there is one.
MUST_CHECK bool find_with_user_code(void *run, RegistryKind kind, const char *name,
                                    const void **entry, Error *error);
// Temporary ones by their names, and stored ones as "database.name".
MUST_CHECK bool user_function_names(Run *run, TextList *names);
// Sets `function` to NULL if there is none. A name without a database is in the current one.
MUST_CHECK bool user_function_lookup(Run *run, const char *name, const StoredFunction **function);
