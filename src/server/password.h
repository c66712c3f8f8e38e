// The password that clients must give.
#pragma once

#include "base/arena.h"
#include "base/error.h"

// OSMIA_PASSWORD, which is then taken out of the environment. Otherwise the one in the warehouse's
// file .osmia/password, which is made if it is missing.
const char *server_password(const char *warehouse, Arena *arena, Error *error);
