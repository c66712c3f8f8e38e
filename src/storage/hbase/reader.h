// Reads the splits of a scan.
#pragma once

#include "storage/handler.h"

extern const ReaderMethods hbase_reader;
