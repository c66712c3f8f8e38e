// Keeps passwords and keys out of what is shown.
#pragma once

#include "session/session.h"

// A property's value, or a mask if it is a secret. A NUL follows the result.
Bytes secret_shown(Arena *arena, const char *key, Bytes value);
// A copy of the run's statement, of the same length, with stars for its secrets.
char *secrets_hide_in_statement(Run *run);
// Puts stars over the secrets that the statement or the session knows.
void secrets_hide(Run *run, char *text);
// Properties as users see them: in order, with secrets masked, and without Osmia's own marks.
Properties properties_shown(Arena *arena, const Properties *properties);
