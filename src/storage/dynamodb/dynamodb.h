// The handler of DynamoDB tables, and the SerDe of their exports.
#pragma once

#include "base/registry.h"

void dynamodb_register(Arena *arena, Registry *registry);
