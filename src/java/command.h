// The command line that starts a connection's JVM.
#pragma once

#include "base/context.h"

// `class_path` is from java_class_path.
TextList java_host_command(const Context *context, const char *class_path, Arena *arena);
