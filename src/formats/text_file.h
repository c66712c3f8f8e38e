// TEXTFILE: a record on each line, perhaps compressed as a whole.
#pragma once

#include "formats/format.h"

extern const Format text_file_format;
