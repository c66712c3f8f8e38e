// Finds the region that holds a key, from the cache or from hbase:meta.
#pragma once

#include "clients/hbase/client.h"

// These make one attempt, for use within a retry loop.
Region *hbase_try_locate(HBaseClient *client, Bytes key, Failure *failure);
// The region that holds the last key of a range.
Region *hbase_try_locate_last(HBaseClient *client, KeyRange range, Failure *failure);
Region *hbase_try_locate_meta(HBaseClient *client, Failure *failure);
Region *hbase_try_locate_master(HBaseClient *client, Failure *failure);

const Region *hbase_locate(HBaseClient *client, Bytes key, Error *error);
// After the table was made or deleted.
void hbase_forget_regions(HBaseClient *client);
