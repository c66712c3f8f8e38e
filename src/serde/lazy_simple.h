// LazySimpleSerDe: delimited text, which is Hive's default. lazy.h has its values without its rows.
#pragma once

#include "serde/serde.h"

extern const Serde lazy_simple_serde;
