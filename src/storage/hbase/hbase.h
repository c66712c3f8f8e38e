// The storage handler for HBase.
#pragma once

#include "base/registry.h"

void hbase_register(Arena *arena, Registry *registry);
