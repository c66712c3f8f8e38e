// What a get or a scan asks of each row, and the messages that say it.
#pragma once

#include "clients/hbase/cell.h"

typedef struct FamilyChoice {
    Bytes family;
    BytesList qualifiers; // none for the whole family
} FamilyChoice;

typedef LIST(FamilyChoice) FamilyChoiceList;

// A zeroed query is for the newest version of every cell.
typedef struct HBaseQuery {
    FamilyChoiceList columns;
    Bytes filter;
    int64_t from_ms;
    int64_t before_ms; // 0 for no end
    size_t older_versions;
    // For scans.
    bool caches_blocks;
    bool is_reversed;
} HBaseQuery;

void query_put_table(Buffer *message, int field, const char *table);
void query_put_region_as(Buffer *message, int field, Bytes region_name);
// As the first field.
void query_put_region(Buffer *message, Bytes region_name);
void query_put_get(Buffer *message, int field, const HBaseQuery *query, Bytes row);
// There is at least one range, and only one if the scan is reversed. `reply_bytes` may be 0.
void query_put_scan(Buffer *message, int field, const HBaseQuery *query, KeyRangeList ranges,
                    size_t reply_bytes);
