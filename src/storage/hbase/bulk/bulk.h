// Writes rows as HFiles, which HBase adopts or the user loads.
#pragma once

#include "storage/handler.h"

// Whether the settings ask for it.
bool bulk_is_wanted(const Write *write);

extern const WriterMethods bulk_writer;
// For HiveHFileOutputFormat: the first column is the key, and the others are named as their cells.
extern const Handler hfile_output_handler;
