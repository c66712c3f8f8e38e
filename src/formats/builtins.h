// The formats that come with Osmia.
#pragma once

#include "formats/format.h"

extern const Format avro_format;
extern const Format base64_text_format;
extern const Format json_file_format;
extern const Format orc_format;
extern const Format parquet_format;
extern const Format rc_file_format;
extern const Format sequence_file_format;
extern const Format text_file_format;
