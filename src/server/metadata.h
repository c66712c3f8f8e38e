// The calls behind JDBC's DatabaseMetaData, answered from SHOW and DESCRIBE.
#pragma once

#include "server/operation.h"

bool is_metadata_call(const Request *request);
// The operation has all its rows, or else its failure.
Operation *metadata_answer(const Request *request, OsmiaConnection *connection);
