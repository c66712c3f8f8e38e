// The replies of ZooKeeper and of HBase's servers.
#include "clients/hbase/admin.h"
#include "clients/hbase/batch.h"
#include "clients/hbase/scanner.h"
#include "trial.h"

static void copy_cells(Bytes cells, Arena *arena) {
    Buffer *copy = buffer_create(arena);
    for (Cell cell; cells_next(&cells, &cell);)
        cell_append(copy, &cell);
}

static bool scan_rows(HBaseClient *client, Arena *arena, Error *error) {
    HBaseScanner *scanner = hbase_scanner_create(client, arena);
    ScanRequest request = {.query = ARENA_NEW(arena, HBaseQuery)};
    BytesList rows;
    LIST_PUSH(arena, request.ranges, {bytes_of(""), bytes_of("")});
    hbase_scanner_start(scanner, request);
    do {
        if (!hbase_scanner_next(scanner, &rows, error))
            return false;
        FOR_EACH (row, rows)
            copy_cells(*row, arena);
    } while (rows.count);
    return true;
}

// Without a query, they are deleted.
static bool get_rows(HBaseClient *client, const HBaseQuery *query, Arena *arena, Error *error) {
    HBaseBatch *batch = hbase_batch_create(client, query, arena);
    hbase_batch_add(batch, (RowChange){.row = bytes_of("a")});
    hbase_batch_add(batch, (RowChange){.row = bytes_of("b")});
    if (!hbase_batch_finish(batch, error))
        return false;
    FOR_EACH (entry, batch->entries)
        copy_cells(entry->result, arena);
    return true;
}

bool try_hbase(Trial *trial) {
    Error *error = trial->error;
    Arena *arena = arena_create();
    HBaseClient *client = hbase_client_create(trial->context, &(Properties){0}, "t", arena, error);
    client->config.patience_ms = 0;
    bool is_valid = scan_rows(client, arena, error) &&
                    get_rows(client, ARENA_NEW(arena, HBaseQuery), arena, error) &&
                    get_rows(client, NULL, arena, error) &&
                    hbase_describe_table(client, arena, &(TableSchema){0}, error);
    arena_destroy(arena);
    return is_valid;
}
