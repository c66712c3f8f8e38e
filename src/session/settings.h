// Settings and variables: SET, RESET and ${...}.
#pragma once

#include "session/session.h"

#define WAREHOUSE_SETTING "hive.metastore.warehouse.dir"

// Gives a new session the settings that come from its machine.
void settings_start(Session *session);
void settings_fill_context(const Session *session, Context *context);

// Checks and sets a setting. `lasts` makes it one that RESET keeps.
MUST_CHECK bool setting_set(Run *run, const char *key, const char *value, bool lasts);
// Back to how the session started. Without a key, all of them.
void settings_reset(Session *session, const char *key);
// The value that was set, or else the default, or else NULL.
const char *setting_text(const Session *session, const char *key);
// For settings of the table, whose values were checked when they were set.
bool setting_is_on(const Session *session, const char *key);
int64_t setting_number(const Session *session, const char *key);
// The settings that were set, and with `with_defaults` the rest of the table too.
Properties settings_list(const Session *session, bool with_defaults, Arena *arena);

// A name may start with hivevar:, hiveconf:, system: or env:. Without that, as in Hive, it is read
// as a variable and set as a setting.
const char *variable_get(const Session *session, const char *name);
MUST_CHECK bool variable_set(Run *run, const char *name, const char *value, bool lasts);
// Sets the run's text to this one with each ${name} that has a value replaced.
MUST_CHECK bool variables_substitute(Run *run, Bytes text);

// Whether this is SET, RESET or another command, whose words are not those of HiveQL.
bool is_command(Bytes statement);
MUST_CHECK bool run_command(Run *run);
// Drops the spaces and comments that a statement starts with.
Bytes skip_blank(Bytes text);

enum {
    MAX_STATEMENT_BYTES = 64 << 20
};
#define STATEMENT_TOO_LONG "a statement is longer than 64 MiB"
