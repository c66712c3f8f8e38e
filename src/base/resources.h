// What a connection keeps between statements, for clients that work on any thread.
#pragma once

#include "base/context.h"

// The resource of this name, which `create` makes the first time, in an arena of its own. The
// resource guards itself, and so its arena, against threads that share it.
__attribute__((returns_nonnull)) void *context_resource(const Context *context, const char *name,
                                                        void *(*create)(Arena *arena));
// For undoing and tidying, which must run although the statement was cancelled.
const Context *context_without_cancellation(const Context *context, Arena *arena);
// For work that needs the scratch folder before the statement has begun to run.
const Context *context_with_scratch(const Context *context, Arena *arena);
