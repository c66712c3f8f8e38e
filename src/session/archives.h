// Zip files, jars and tar files, compressed or not.
#pragma once

#include "base/error.h"
#include "base/map.h"

MUST_CHECK bool archive_unpack(const char *file, const char *folder, Arena *arena, Error *error);
// Adds the name of each entry as a key.
MUST_CHECK bool archive_list(const char *file, Arena *arena, Map *names, Error *error);
