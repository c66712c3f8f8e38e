#include "storage/hbase/reader.h"

#include "storage/hbase/fetch.h"
#include "storage/hbase/sheet.h"
#include "storage/hbase/snapshot/scanner.h"

typedef struct Reader {
    const Scan *scan;
    HBaseTable *table;
    ReadPlan plan;
    Arena *split_arena;
    Arena *page_arena;
    Split split;
    Fetch *fetch; // or else the next
    SnapshotScanner *snapshot;
    Sheet *sheet;
    BytesList page;     // the rows that are not yet in a batch
    size_t keyed_count; // of the split's rows so far, those whose key is not NULL
    SummaryValue *summaries;
    bool is_summarized;
} Reader;

static void *open_reader(const Scan *scan, Arena *arena, Error *error) {
    Reader *reader = ARENA_MAKE(
        arena, Reader, scan, hbase_table_open(scan->context, scan->table, arena, error),
        .split_arena = arena_create_child(arena), .page_arena = arena_create_child(arena));
    if (!reader->table || !read_plan_unpack(scan->shared, arena, &reader->plan, error))
        return NULL;
    reader->table->client->visit = scan->context->moment.random_seed + (uintptr_t)scan->traffic;
    reader->summaries = ARENA_ARRAY(arena, SummaryValue, reader->plan.summaries.count);
    if (reader->plan.summaries.count)
        return reader;
    Needs needs = needs_of(arena, reader->table, scan->columns);
    reader->sheet = sheet_create(reader->table, needs, arena);
    if (reader->plan.snapshot_root.length)
        reader->snapshot = snapshot_scanner_create(reader->table, &reader->plan, needs, arena);
    else
        reader->fetch = fetch_create(reader->table, &reader->plan, needs, arena);
    return reader;
}

static bool start_split(void *self, Bytes bytes, Error *error) {
    Reader *reader = self;
    if (reader->fetch)
        fetch_stop(reader->fetch);
    arena_reset(reader->split_arena);
    reader->page.count = reader->keyed_count = 0;
    reader->is_summarized = false;
    if (!split_unpack(bytes, reader->split_arena, &reader->split, error))
        return false;
    if (reader->fetch)
        fetch_start(reader->fetch, &reader->split);
    return !reader->snapshot || snapshot_scanner_start(reader->snapshot, &reader->split, error) ||
           error_prefix(error, "cannot read table \"%s\"", reader->scan->table->name);
}

static void report_traffic(const Reader *reader, size_t row_count) {
    HBaseClient *client = reader->table->client;
    Traffic *traffic = reader->scan->traffic;
    traffic->rows += row_count;
    traffic->regions += client->region_count;
    traffic->calls += client->call_count;
    traffic->bytes += client->byte_count;
    client->region_count = client->call_count = client->byte_count = 0;
}

static bool summarize(Reader *reader, Error *error) {
    Arena *arena = reader->split_arena;
    for (size_t i = 0; i < reader->plan.summaries.count; i++) {
        const SummaryTask *task = &reader->plan.summaries.items[i];
        Needs needs = needs_of(arena, reader->table, task->columns);
        HBaseQuery query = task->summary == SUMMARY_ROW_COUNT
                               ? query_for_every_row(arena, reader->table, needs, task->filter)
                               : query_for_slots(arena, reader->table, needs.slots, task->filter);
        if (!hbase_summarize(reader->table->client, task->summary, &query, reader->split.ranges,
                             &reader->summaries[i], error))
            return false;
    }
    report_traffic(reader, 0);
    return reader->is_summarized = true;
}

static bool turn_page(Reader *reader, Error *error) {
    const Split *split = &reader->split;
    if (split->stops_there && reader->keyed_count >= split->expected_rows)
        return true;
    if (!(reader->snapshot ? snapshot_scanner_next(reader->snapshot, &reader->page, error)
                           : fetch_next(reader->fetch, &reader->page, error)))
        return false;
    report_traffic(reader, reader->page.count);
    if (!reader->table->version_count)
        return true;
    BytesList versions = {0};
    arena_reset(reader->page_arena);
    FOR_EACH (row, reader->page)
        row_add_versions(reader->page_arena, *row, &versions);
    reader->page = versions;
    return true;
}

// For a key that keeps its order.
static bool has_null_key(const KeyShape *shape, Bytes row) {
    const ValueFormat *format = &shape->parts.items[0].format;
    Bytes key = bytes_after(cells_row(row), shape->salt_buckets > 0);
    return format_is_null_text(format, key) ||
           (format->encoding == ENCODING_BINARY && type_is_integer(format->type) &&
            key.length != format->type->width_bytes);
}

static bool fill_sheet(Reader *reader, Error *error) {
    BytesList *page = &reader->page;
    size_t count = min_size(page->count, BATCH_ROWS);
    for (size_t i = 0; i < count; i++) {
        bool is_keyless = reader->split.stops_there &&
                          has_null_key(&reader->table->mapping->shape, page->items[i]);
        if (is_keyless && reader->split.drops_null_keys)
            continue;
        size_t before = sheet_row_count(reader->sheet);
        if (!sheet_add_row(reader->sheet, page->items[i], error))
            return false;
        reader->keyed_count += is_keyless ? 0 : sheet_row_count(reader->sheet) - before;
    }
    page->items += count;
    page->count -= count;
    return true;
}

static bool read_rows(Reader *reader, size_t *row_count, Error *error) {
    sheet_clear(reader->sheet);
    for (*row_count = 0; !*row_count; *row_count = sheet_row_count(reader->sheet)) {
        if (!reader->page.count && !turn_page(reader, error))
            return false;
        if (!reader->page.count)
            return true;
        if (!fill_sheet(reader, error))
            return false;
    }
    return true;
}

static bool next_batch(void *self, size_t *row_count, Error *error) {
    Reader *reader = self;
    *row_count = !reader->is_summarized;
    return (reader->sheet ? read_rows(reader, row_count, error)
                          : reader->is_summarized || summarize(reader, error)) ||
           error_prefix(error, "cannot read table \"%s\"", reader->scan->table->name);
}

static const Column *read_column(void *self, size_t column, Selection rows, Arena *arena,
                                 Error *error) {
    Reader *reader = self;
    if (reader->sheet)
        return sheet_read_column(reader->sheet, column, rows, arena, error);
    SummaryValue summary = reader->summaries[column];
    Column *total = column_create(arena, type_of(TYPE_BIGINT), rows.count);
    for (size_t row = 0; row < rows.count; row++) {
        column_set_integer(total, row, summary.value);
        if (!summary.is_known)
            column_set_null(total, row);
    }
    return total;
}

const ReaderMethods hbase_reader = {open_reader, start_split, next_batch, read_column};
