// Writes rows: by batches of puts and deletes, or in bulk.
#pragma once

#include "storage/handler.h"

const WriterMethods *hbase_choose_writer(const Write *write);
