// The SerDes that come with Osmia.
#pragma once

#include "serde/serde.h"

extern const Serde avro_serde;
extern const Serde binary_sortable_serde;
extern const Serde columnar_serde;
extern const Serde contrib_regex_serde;
extern const Serde csv_serde;
extern const Serde hcatalog_json_serde;
extern const Serde json_serde;
extern const Serde lazy_binary_columnar_serde;
extern const Serde lazy_binary_serde;
extern const Serde lazy_simple_serde;
extern const Serde multi_delimit_serde;
extern const Serde openx_json_serde;
extern const Serde regex_serde;
extern const Serde thrift_serde;
extern const Serde typed_bytes_serde;
