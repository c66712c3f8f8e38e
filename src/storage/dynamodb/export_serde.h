// Files of items, one a line: EMR's exports, and DynamoDB's own in JSON.
#pragma once

#include "serde/serde.h"

extern const Serde dynamodb_export_serde;
