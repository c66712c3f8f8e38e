// Runs a split's requests, several at once, and gives their pages in the order they were asked for.
#include "storage/cassandra/read_plan.h"
#include "storage/cassandra/table.h"

enum {
    FIRST_PAGE_ROWS = 200,
    MOST_PAGE_ROWS = 10000,
    PAGE_GROWTH = 8,
    PAGE_BYTES = 2 << 20, // for all the requests in flight
};

typedef struct Task {
    CqlCall *call;
    ReadRequest request;
    size_t page_rows;
} Task;

// A row that the scan gives: a stored row of the batch and, if it is one of its cells, which.
typedef struct Place {
    const Bytes *values;
    size_t cell;
} Place;

typedef struct Reader {
    const Scan *scan;
    ReadPlan plan;
    const CassandraTable *table;
    CqlClient *client;
    Converter *converter;
    const CqlStatement **statements; // for the plan's queries, each prepared when first needed
    CqlFieldList columns;
    WireReader split;
    Task *tasks; // a ring, of which `queued_count` from `first` are under way
    size_t first;
    size_t queued_count;
    size_t row_count; // of all the pages so far
    size_t page_rows; // for the next request

    Arena *batch_arena; // has the pages that the batch points into
    Buffer *page_bytes;
    CqlPage page;
    const Bytes *row; // that is being given
    size_t next_cell;
    Place places[BATCH_ROWS];
} Reader;

static void *open_reader(const Scan *scan, Arena *arena, Error *error) {
    const CassandraTable *table = cassandra_table_read(scan->context, scan->table, arena, error);
    CqlClient *client = table ? cassandra_table_connect(scan->context, table, arena, error) : NULL;
    if (!client)
        return NULL;
    ReadPlan plan = read_plan_decode(scan->shared, arena);
    Reader *reader =
        ARENA_MAKE(arena, Reader, scan, plan, table, client, converter_create(scan->context, arena),
                   ARENA_ARRAY(arena, const CqlStatement *, plan.queries.count),
                   .tasks = ARENA_ARRAY(arena, Task, plan.calls_in_flight),
                   .page_rows = min_size(plan.limit, table->page_rows ? (size_t)table->page_rows
                                                                      : FIRST_PAGE_ROWS),
                   .batch_arena = arena_create_child(arena), .page_bytes = buffer_create(arena));
    for (size_t i = 0; i < plan.calls_in_flight; i++)
        reader->tasks[i].call = cql_call_create(client, NULL);
    return reader;
}

static Task *queued(Reader *reader, size_t place) {
    return &reader->tasks[(reader->first + place) % reader->plan.calls_in_flight];
}

static bool write_request(Reader *reader, Task *task, Bytes paging_state, Error *error) {
    const ReadRequest *request = &task->request;
    const CqlStatement **statement = &reader->statements[request->query];
    if (!*statement)
        *statement = cql_prepare(reader->client, reader->plan.queries.items[request->query], error);
    if (!*statement)
        return false;
    // ANY is only for writes.
    uint16_t consistency =
        reader->table->consistency ? reader->table->consistency : CQL_CONSISTENCY_ONE;
    CqlCall *call = task->call;
    reader->columns = (*statement)->columns;
    task->page_rows = reader->page_rows;
    call->opcode = CQL_EXECUTE;
    call->ring_place = ring_find(&reader->client->ring, request->token);
    call->request->length = 0;
    cql_write_string(call->request, (*statement)->id);
    cql_write_parameters(call->request,
                         &(CqlParameters){consistency, request->value_count, request->values,
                                          task->page_rows, paging_state});
    return true;
}

// Once a LIMIT may be met, nothing more is fetched until it is asked for.
static bool fill_queue(Reader *reader, bool is_needed, Error *error) {
    if (!is_needed && reader->row_count >= reader->plan.limit)
        return true;
    while (reader->queued_count < reader->plan.calls_in_flight && wire_remaining(&reader->split)) {
        Task *task = queued(reader, reader->queued_count++);
        task->request = read_request_decode(&reader->split);
        if (!write_request(reader, task, (Bytes){0}, error))
            return false;
    }
    for (size_t i = 0; i < reader->queued_count; i++)
        if (queued(reader, i)->call->state == CQL_CALL_IDLE)
            cql_start(reader->client, queued(reader, i)->call);
    return true;
}

static bool start_split(void *self, Bytes split, UNUSED Error *error) {
    Reader *reader = self;
    cql_abandon_all(reader->client);
    reader->queued_count = reader->page.row_count = 0;
    reader->row = NULL;
    reader->split = (WireReader){.bytes = split};
    return true;
}

// Pages grow towards a size in bytes, since a row may have any.
static void size_pages(Reader *reader, const Task *task) {
    size_t row_bytes = reader->page_bytes->length / max_size(reader->page.row_count, 1);
    size_t fitting =
        max_size(PAGE_BYTES / reader->plan.calls_in_flight / max_size(row_bytes, 1), 1);
    size_t most = reader->table->page_rows ? (size_t)reader->table->page_rows
                                           : min_size(fitting, MOST_PAGE_ROWS);
    reader->page_rows = min_size(task->page_rows * PAGE_GROWTH, most);
}

// Takes the first task off the queue, and puts it at the end if it has more to fetch.
static bool continue_task(Reader *reader, Error *error) {
    Task task = *queued(reader, 0);
    *queued(reader, 0) = *queued(reader, reader->queued_count);
    *queued(reader, reader->queued_count) = task;
    reader->first++;
    if (!reader->page.paging_state.length) {
        reader->queued_count--;
        return true;
    }
    size_pages(reader, &task);
    return write_request(reader, queued(reader, reader->queued_count - 1),
                         reader->page.paging_state, error);
}

static bool next_page(Reader *reader, Error *error) {
    if (!fill_queue(reader, true, error))
        return false;
    CqlCall *call = queued(reader, 0)->call;
    if (!cql_wait(reader->client, &call, error))
        return false;
    Buffer *emptied = reader->page_bytes;
    reader->page_bytes = call->reply;
    call->reply = emptied;
    if (!cql_read_page(buffer_bytes(reader->page_bytes), &reader->page) ||
        reader->page.column_count != reader->columns.count)
        return cql_fail_malformed(error);
    reader->row_count += reader->page.row_count;
    reader->scan->traffic->calls++;
    reader->scan->traffic->rows += reader->page.row_count;
    reader->scan->traffic->bytes += reader->page_bytes->length;
    return continue_task(reader, error);
}

// The values are copied out of the page, so a batch can have rows of many.
static bool take_row(Reader *reader, Error *error) {
    WireReader *wire = &reader->page.values;
    size_t count = reader->page.column_count;
    size_t start = wire->offset;
    for (size_t i = 0; i < count; i++)
        cql_read_value(wire);
    if (wire->failed)
        return cql_fail_malformed(error);
    size_t length = wire->offset - start;
    WireReader copy = {
        .bytes = {arena_copy(reader->batch_arena, wire->bytes.data + start, length), length}};
    Bytes *values = arena_allocate(reader->batch_arena, count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = cql_read_value(&copy);
    reader->page.row_count--;
    reader->row = values;
    return true;
}

// Gives the stored row, or else its cells that are not NULL. A row is never shared by two batches
// unless it has more cells than a batch has rows.
static void give_row(Reader *reader, size_t *count) {
    size_t cell_count = reader->plan.cell_count;
    if (!cell_count)
        reader->places[(*count)++] = (Place){reader->row, 0};
    for (; reader->next_cell < cell_count && *count < BATCH_ROWS; reader->next_cell++)
        if (reader->row[reader->next_cell].data)
            reader->places[(*count)++] = (Place){reader->row, reader->next_cell};
    if (reader->next_cell == cell_count) {
        reader->row = NULL;
        reader->next_cell = 0;
    }
}

// A batch goes on with pages that have come already, and waits only while it is empty.
static bool takes_page(Reader *reader, size_t count) {
    if (count)
        return reader->queued_count && queued(reader, 0)->call->state == CQL_CALL_ANSWERED;
    return reader->queued_count || wire_remaining(&reader->split);
}

static bool fill_batch(Reader *reader, size_t *count, Error *error) {
    if (reader->row)
        give_row(reader, count);
    else
        arena_reset(reader->batch_arena);
    while (!*count || *count + max_size(reader->plan.cell_count, 1) <= BATCH_ROWS) {
        if (!reader->page.row_count && !takes_page(reader, *count))
            break;
        if (!(reader->page.row_count ? take_row : next_page)(reader, error))
            return false;
        if (reader->row)
            give_row(reader, count);
        if (!*count)
            arena_reset(reader->batch_arena);
    }
    return fill_queue(reader, false, error) && cql_advance(reader->client, error);
}

static bool next_batch(void *self, size_t *row_count, Error *error) {
    Reader *reader = self;
    *row_count = 0;
    return fill_batch(reader, row_count, error) ||
           error_prefix(error, "cannot read table \"%s\"", reader->scan->table->name);
}

static const Column *read_column(void *self, size_t column, Selection rows, Arena *arena,
                                 UNUSED Error *error) {
    static const CqlType text = {.kind = CQL_TEXT};
    Reader *reader = self;
    const Field *field = &reader->scan->table->storage.columns.items[column];
    size_t source = reader->plan.sources.items[column];
    Column *result = column_create(arena, field->type, rows.count);
    for (size_t i = 0; i < rows.count; i++) {
        const Place *place = &reader->places[selection_row(rows, i)];
        size_t position = source < FROM_CELL_NAME ? source : place->cell;
        const CqlField *stored = &reader->columns.items[position];
        if (source == FROM_CELL_NAME)
            convert_from_cql(reader->converter, &text, bytes_of(stored->name), result, i);
        else
            convert_from_cql(reader->converter, stored->type, place->values[position], result, i);
    }
    value_reader_report(&reader->converter->reader, reader->scan->context,
                        reader->scan->table->name, field->name);
    return result;
}

const ReaderMethods cassandra_reader = {open_reader, start_split, next_batch, read_column};
