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
extern const Function ngram_functions[];
extern const Function collect_functions[];
extern const Function extreme_functions[];
extern const Function moment_functions[];
extern const Function percentile_functions[];
extern const Function sum_functions[];
extern const Function window_functions[];
// nested/
extern const Function struct_functions[];
extern const Function collection_functions[];
extern const Function constructor_functions[];
extern const Function explode_functions[];
extern const Function path_functions[];
// scalar/
extern const Function cipher_functions[];
extern const Function context_functions[];
extern const Function digest_functions[];
extern const Function hash_functions[];
extern const Function math_functions[];
extern const Function radix_functions[];
extern const Function rounding_functions[];
// text/
extern const Function in_file_functions[];
extern const Function sentence_functions[];
extern const Function xpath_functions[];
extern const Function case_functions[];
extern const Function edit_functions[];
extern const Function encoding_functions[];
extern const Function json_functions[];
extern const Function json_value_functions[];
extern const Function mask_functions[];
extern const Function number_format_functions[];
extern const Function printf_functions[];
extern const Function regex_functions[];
extern const Function script_text_functions[];
extern const Function search_functions[];
extern const Function slice_functions[];
extern const Function url_functions[];
// time/
extern const Function instant_functions[];
extern const Function sql_format_functions[];
extern const Function date_functions[];
extern const Function field_functions[];
extern const Function time_text_functions[];
