// Finds Java and Hive's classes, and compiles the glue in glue/ against them.
#pragma once

#include "base/context.h"

// "java" or "javac", from JAVA_HOME or else the PATH.
const char *java_tool(Arena *arena, const char *name);
// The glue, then all that it needs. It is compiled once for each set of classes, into the user's
// cache.
const char *java_class_path(const Context *context, Arena *arena, Error *error);
// The end of what a tool has written to this file.
const char *java_log_tail(Arena *arena, int log);
