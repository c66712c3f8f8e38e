// The handler of Cassandra tables.
#pragma once

#include "base/registry.h"

void cassandra_register(Arena *arena, Registry *registry);
