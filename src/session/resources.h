// The commands ADD, LIST and DELETE. Each takes what follows its first word.
#pragma once

#include "session/session.h"

bool run_add(Run *run, const char *argument);
bool run_list(Run *run, const char *argument);
bool run_delete(Run *run, const char *argument);
// Tells DELETE FILE from DELETE FROM.
bool names_resources(Bytes argument);

// RESOURCE_KIND_COUNT if the word is not FILE, JAR or ARCHIVE.
ResourceKind resource_kind_of(const char *word);
MUST_CHECK bool resource_add(Run *run, ResourceKind kind, const char *path);
MUST_CHECK bool added_jars_have(Run *run, const char *class_name, bool *is_found);
