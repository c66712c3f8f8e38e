// Finds Java and Hive's classes, and compiles the glue in glue/ against them.
#pragma once

#include "base/context.h"
#include "java/glue.h"

// What java_class_path gives in a Spark task. Users cannot set it.
#define CLASS_PATH_SETTING "osmia.java.class.path"

// The glue, then all that it needs. It is compiled once for each set of classes, into the user's
// cache.
const char *java_class_path(const Context *context, Arena *arena, Error *error);
