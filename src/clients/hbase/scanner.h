// Reads the rows of some ranges in order, region after region. It asks for the next page before it
// hands over this one. After a fault it goes on from the last row that it gave, so each row comes
// whole and once.
#pragma once

#include "clients/hbase/client.h"
#include "clients/hbase/query.h"

typedef struct HBaseScanner HBaseScanner;

typedef struct ScanRequest {
    const HBaseQuery *query;
    // If set, `query` is only right while the server finds a wanted cell in every row. This takes
    // over from the first page where it does not. Until then, a row must fit in one reply.
    const HBaseQuery *fallback;
    KeyRangeList ranges;
    size_t expected_rows; // if the caller may stop after so many, or 0
    size_t page_rows;     // 0 to go by bytes alone
} ScanRequest;

// It is closed with the arena.
HBaseScanner *hbase_scanner_create(HBaseClient *client, Arena *arena);
// Ends any scan before it. What the request points to must last until the scan ends.
void hbase_scanner_start(HBaseScanner *scanner, ScanRequest request);
// Gives the cells of each of some rows, which last until the next call. No rows end the scan.
MUST_CHECK bool hbase_scanner_next(HBaseScanner *scanner, BytesList *rows, Error *error);
// Goes on from where it is with other queries, which give the same rows.
void hbase_scanner_switch(HBaseScanner *scanner, const HBaseQuery *query,
                          const HBaseQuery *fallback);
void hbase_scanner_stop(HBaseScanner *scanner);
