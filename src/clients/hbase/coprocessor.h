// HBase's stock aggregation coprocessor, AggregateImplementation.
#pragma once

#include "clients/hbase/client.h"
#include "clients/hbase/query.h"

// All but the first read the query's one column as 8-byte integers, and skip other values.
typedef enum Summary {
    SUMMARY_ROW_COUNT,
    SUMMARY_SUM,
    SUMMARY_MIN,
    SUMMARY_MAX,
} Summary;

typedef struct SummaryValue {
    bool is_known; // false if there were no values
    int64_t value;
} SummaryValue;

// Whether the key's region has it, by the table's setting or by the cluster's.
MUST_CHECK bool hbase_has_coprocessor(HBaseClient *client, Bytes key, bool *has_it, Error *error);
// Whether it can count this query's rows.
bool hbase_can_count(const HBaseQuery *query);
MUST_CHECK bool hbase_summarize(HBaseClient *client, Summary summary, const HBaseQuery *query,
                                KeyRangeList ranges, SummaryValue *result, Error *error);
