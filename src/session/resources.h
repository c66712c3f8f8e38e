// The commands ADD, LIST and DELETE. Each takes what follows its first word.
#pragma once

#include "session/session.h"

bool run_add(Run *run, const char *argument);
bool run_list(Run *run, const char *argument);
bool run_delete(Run *run, const char *argument);
// Tells DELETE FILE from DELETE FROM.
bool names_resources(Bytes argument);
