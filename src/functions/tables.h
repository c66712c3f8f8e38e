// The parts of the table of built-in functions. Each ends with a row that has no name.
#pragma once

#include "functions/function.h"

// operators/
extern const Function arithmetic_functions[];
extern const Function comparison_functions[];
extern const Function in_functions[];
extern const Function like_functions[];
extern const Function logic_functions[];
// aggregates/
extern const Function collect_functions[];
extern const Function extreme_functions[];
extern const Function moment_functions[];
extern const Function percentile_functions[];
extern const Function sum_functions[];
extern const Function window_functions[];
// nested/
extern const Function collection_functions[];
extern const Function constructor_functions[];
extern const Function explode_functions[];
