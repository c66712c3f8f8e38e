// Writes rows: by batches of puts and deletes, or in bulk.
#pragma once

#include "storage/handler.h"

extern const WriterMethods hbase_writer;
