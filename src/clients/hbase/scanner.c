#include "clients/hbase/scanner.h"

#include "base/protobuf.h"
#include "clients/hbase/messages.h"
#include "clients/hbase/regions.h"

enum {
    PAGE_BYTES = 2 << 20,
    MOST_EXPECTED_ROWS = 8192, // beyond this, paging by bytes wastes little
    FAREWELL_MS = 500,
};

// A scan that starts where there is no row counts one as passed over. So before a fallback takes
// over at the start of a leg, it only finds the first row, and the query is tried again from there.
typedef enum Anchoring {
    ANCHORING_UNTRIED,
    ANCHORING_UNDER_WAY,
    ANCHORING_DONE,
} Anchoring;

// A leg is what one scanner on a server reads: the part of the ranges that is left in one region.
struct HBaseScanner {
    HBaseClient *client;
    ScanRequest request; // its ranges shrink as they are finished
    // What is left lies from here on, or before here in a reversed scan. Empty at first.
    Buffer *position;
    Region *region;
    Arena *leg_arena;
    KeyRange leg;
    size_t leg_rows;
    Anchoring anchoring;
    bool is_open;
    uint64_t id;
    uint64_t sequence;
    PendingCall call;
    Buffer *message;
    Buffer *frame;
    Buffer *unfinished_row;
    Arena *page_arena;
};

static bool is_reversed(const HBaseScanner *scanner) {
    return scanner->request.query->is_reversed;
}

static KeyRange part_left(const HBaseScanner *scanner, KeyRange range) {
    Bytes position = buffer_bytes(scanner->position);
    return key_range_intersect(range, is_reversed(scanner) ? (KeyRange){.stop = position}
                                                           : (KeyRange){.start = position});
}

static KeyRange next_range(const HBaseScanner *scanner) {
    const KeyRangeList *ranges = &scanner->request.ranges;
    return part_left(scanner, is_reversed(scanner) ? LIST_LAST(*ranges) : ranges->items[0]);
}

static void move_to(HBaseScanner *scanner, Bytes key, bool is_after) {
    KeyRangeList *ranges = &scanner->request.ranges;
    scanner->position->length = 0;
    buffer_append(scanner->position, key);
    if (is_after)
        buffer_append_byte(scanner->position, '\0');
    if (!key.length)
        ranges->count = 0;
    while (ranges->count && !key_is_before(next_range(scanner).start, next_range(scanner).stop)) {
        ranges->items += !is_reversed(scanner);
        ranges->count--;
    }
}

static bool begin_leg(HBaseScanner *scanner, Failure *failure) {
    KeyRange next = next_range(scanner);
    scanner->region = is_reversed(scanner) ? hbase_try_locate_last(scanner->client, next, failure)
                                           : hbase_try_locate(scanner->client, next.start, failure);
    if (!scanner->region)
        return false;
    hbase_count_region(scanner->client, scanner->region);
    Arena *arena = scanner->leg_arena;
    arena_reset(arena);
    KeyRange keys = scanner->region->keys;
    KeyRangeList ranges = {0};
    next = (KeyRange){arena_copy_bytes(arena, next.start), arena_copy_bytes(arena, next.stop)};
    LIST_PUSH(arena, ranges, key_range_intersect(next, keys));
    for (size_t i = 1; !is_reversed(scanner) && i < scanner->request.ranges.count; i++) {
        if (!key_is_before(scanner->request.ranges.items[i].start, keys.stop))
            break;
        LIST_PUSH(arena, ranges, key_range_intersect(scanner->request.ranges.items[i], keys));
    }
    scanner->leg = (KeyRange){ranges.items[0].start, LIST_LAST(ranges).stop};
    scanner->leg_rows = scanner->sequence = scanner->unfinished_row->length = 0;
    query_put_region(scanner->message, scanner->region->name);
    query_put_scan(scanner->message, SCAN_REQUEST_SCAN,
                   scanner->anchoring == ANCHORING_UNDER_WAY ? scanner->request.fallback
                                                             : scanner->request.query,
                   ranges, hbase_portion(scanner->client, PAGE_BYTES));
    return true;
}

static bool write_request(HBaseScanner *scanner, Failure *failure) {
    const ScanRequest *request = &scanner->request;
    Buffer *message = scanner->message;
    message->length = 0;
    if (scanner->is_open)
        protobuf_put_number(message, SCAN_REQUEST_SCANNER, scanner->id);
    else if (!begin_leg(scanner, failure))
        return false;
    size_t page_rows = scanner->anchoring == ANCHORING_UNDER_WAY ? 1 : request->page_rows;
    protobuf_put_number(message, SCAN_REQUEST_ROWS, page_rows ? page_rows : INT32_MAX);
    protobuf_put_number(message, SCAN_REQUEST_SEQUENCE, scanner->sequence);
    // The server's count of the rows that it passed over is only right if pages end between rows.
    protobuf_put_number(message, SCAN_REQUEST_TAKES_PARTIALS, !request->fallback);
    protobuf_put_number(message, SCAN_REQUEST_TAKES_HEARTBEATS, true);
    protobuf_put_number(message, SCAN_REQUEST_WANTS_METRICS, request->fallback != NULL);
    // At this limit the server closes the scanner, which saves us a call.
    if (request->expected_rows)
        protobuf_put_number(message, SCAN_REQUEST_ROW_LIMIT,
                            request->expected_rows - scanner->leg_rows);
    return true;
}

// Each call takes one of the server's turns. One that asks ahead may hold its turn for long, so it
// leaves the last turn to those who are waiting for their rows.
static bool take_turn(const HBaseScanner *scanner, bool is_ahead) {
    atomic_int *count = &scanner->region->server->scans_under_way;
    int seen = atomic_load(count);
    while (seen + is_ahead < scanner->client->config.scanners_per_server) {
        if (atomic_compare_exchange_weak(count, &seen, seen + 1))
            return true;
    }
    return false;
}

static void end_turn(const HBaseScanner *scanner) {
    atomic_fetch_sub(&scanner->region->server->scans_under_way, 1);
}

static bool send_request(HBaseScanner *scanner, Failure *failure) {
    Request request = {.method = "Scan", .message = buffer_bytes(scanner->message)};
    if (hbase_send(scanner->client, scanner->region->server, request, &scanner->call, failure))
        return true;
    end_turn(scanner);
    return false;
}

// A failure here comes again when the page is needed, and is dealt with then.
static void ask_ahead(HBaseScanner *scanner) {
    Error error;
    Failure ignored = {.error = &error};
    if (scanner->request.ranges.count && !scanner->request.expected_rows &&
        write_request(scanner, &ignored) && take_turn(scanner, true))
        send_request(scanner, &ignored);
}

static bool ask(HBaseScanner *scanner, Failure *failure) {
    if (!write_request(scanner, failure))
        return false;
    while (!take_turn(scanner, false)) {
        if (!deadline_sleep(deadline_after(scanner->client->context, 1), failure->error))
            return failure_set(failure, REMEDY_NONE);
    }
    return send_request(scanner, failure);
}

static bool receive(HBaseScanner *scanner, HBaseClient *client, Buffer *frame, Reply *reply,
                    Failure *failure) {
    bool is_answered = hbase_receive(client, &scanner->call, frame, reply, failure);
    end_turn(scanner);
    if (!is_answered)
        return false;
    scanner->id = protobuf_number(reply->message, SCAN_RESPONSE_SCANNER, scanner->id);
    scanner->is_open = protobuf_number(reply->message, SCAN_RESPONSE_HAS_MORE, false) &&
                       protobuf_number(reply->message, SCAN_RESPONSE_HAS_MORE_IN_REGION, false);
    scanner->sequence++;
    return true;
}

// Frees the server's scanner sooner than its lease would, even if the statement was cancelled.
void hbase_scanner_stop(HBaseScanner *scanner) {
    static const atomic_bool never = false;
    if (!scanner->call.channel && !scanner->is_open)
        return;
    Context context = *scanner->client->context;
    context.cancelled = &never;
    HBaseClient client = *scanner->client;
    client.context = &context;
    client.config.call_timeout_ms = client.config.first_patience_ms = FAREWELL_MS;
    scanner->call.timeout_ms = FAREWELL_MS;
    Buffer discarded = {0}; // the last page may still be in use
    Error error;
    Failure ignored = {.error = &error};
    Reply reply;
    if ((!scanner->call.channel || receive(scanner, &client, &discarded, &reply, &ignored)) &&
        scanner->is_open) {
        scanner->message->length = 0;
        protobuf_put_number(scanner->message, SCAN_REQUEST_SCANNER, scanner->id);
        protobuf_put_number(scanner->message, SCAN_REQUEST_CLOSES, true);
        Request request = {.method = "Scan", .message = buffer_bytes(scanner->message)};
        (void)!hbase_call(&client, scanner->region->server, request, &discarded, &reply, &ignored);
    }
    buffer_free(&discarded);
    scanner->is_open = false;
}

void hbase_scanner_switch(HBaseScanner *scanner, const HBaseQuery *query,
                          const HBaseQuery *fallback) {
    hbase_scanner_stop(scanner);
    scanner->anchoring = ANCHORING_UNTRIED;
    scanner->request.query = query;
    scanner->request.fallback = fallback;
}

static bool passed_over_rows(Reply reply) {
    WireReader metrics = {.bytes = protobuf_bytes(reply.message, SCAN_RESPONSE_METRICS)};
    for (ProtobufField pair; protobuf_next_of(&metrics, METRICS_PAIR, &pair);) {
        if (bytes_equal(protobuf_bytes(pair.bytes, PAIR_NAME), bytes_of("ROWS_FILTERED")))
            return protobuf_number(pair.bytes, PAIR_VALUE, 0) > 0;
    }
    return true;
}

static void finish_row(HBaseScanner *scanner, BytesList *rows) {
    Buffer *row = scanner->unfinished_row;
    if (row->length)
        LIST_PUSH(scanner->page_arena, *rows,
                  arena_copy_bytes(scanner->page_arena, buffer_bytes(row)));
    row->length = 0;
}

// A part that was said to be unfinished may turn out to have been the row's last.
static void add_cells(HBaseScanner *scanner, Bytes cells, bool is_partial, BytesList *rows) {
    Buffer *row = scanner->unfinished_row;
    if (row->length && !bytes_equal(cells_row(buffer_bytes(row)), cells_row(cells)))
        finish_row(scanner, rows);
    if (!is_partial && !row->length) {
        LIST_PUSH(scanner->page_arena, *rows, cells);
        return;
    }
    buffer_append(row, cells);
    if (!is_partial)
        finish_row(scanner, rows);
}

static bool read_rows(HBaseScanner *scanner, Reply reply, BytesList *rows) {
    WireReader counts = {.bytes = reply.message};
    WireReader flags = {.bytes = reply.message};
    WireReader block = {.bytes = reply.cells};
    for (ProtobufField count; protobuf_next_of(&counts, SCAN_RESPONSE_CELL_COUNT, &count);) {
        ProtobufField flag;
        bool is_partial = protobuf_next_of(&flags, SCAN_RESPONSE_IS_PARTIAL, &flag) && flag.value;
        Bytes cells = cells_take(&block, count.value);
        if (cells.length)
            add_cells(scanner, cells, is_partial, rows);
    }
    if (!scanner->is_open)
        finish_row(scanner, rows);
    return !block.failed && !wire_remaining(&block);
}

static void advance(HBaseScanner *scanner, BytesList rows) {
    size_t *expected = &scanner->request.expected_rows;
    scanner->leg_rows += rows.count;
    bool is_at_limit = *expected && scanner->leg_rows >= *expected;
    if (!scanner->is_open && !is_at_limit)
        move_to(scanner, is_reversed(scanner) ? scanner->leg.start : scanner->leg.stop, false);
    else if (rows.count)
        move_to(scanner, cells_row(LIST_LAST(rows)), !is_reversed(scanner));
    if (is_at_limit)
        *expected = *expected * 4 > MOST_EXPECTED_ROWS ? 0 : *expected * 4;
}

static void fall_back(HBaseScanner *scanner) {
    bool may_anchor =
        scanner->anchoring == ANCHORING_UNTRIED && !scanner->leg_rows && !is_reversed(scanner);
    hbase_scanner_stop(scanner);
    if (may_anchor)
        scanner->anchoring = ANCHORING_UNDER_WAY;
    else
        hbase_scanner_switch(scanner, scanner->request.fallback, NULL);
}

static void anchor(HBaseScanner *scanner, BytesList *rows) {
    move_to(scanner, cells_row(rows->items[0]), false);
    rows->count = 0;
    hbase_scanner_stop(scanner);
    scanner->anchoring = ANCHORING_DONE;
}

static bool read_page(HBaseScanner *scanner, BytesList *rows, Failure *failure) {
    Reply reply;
    if ((!scanner->call.channel && !ask(scanner, failure)) ||
        !receive(scanner, scanner->client, scanner->frame, &reply, failure) ||
        !hbase_account(scanner->client, scanner->frame->length, failure))
        return false;
    if (scanner->request.fallback && scanner->anchoring != ANCHORING_UNDER_WAY &&
        passed_over_rows(reply)) {
        fall_back(scanner);
        return true;
    }
    // A scanner that the server has already closed gives an empty message.
    if (!reply.message.length || !read_rows(scanner, reply, rows)) {
        rows->count = 0;
        return failure_of_bad_reply(failure, &scanner->region->server->address);
    }
    if (scanner->anchoring == ANCHORING_UNDER_WAY && rows->count)
        anchor(scanner, rows);
    else
        advance(scanner, *rows);
    ask_ahead(scanner);
    return true;
}

bool hbase_scanner_next(HBaseScanner *scanner, BytesList *rows, Error *error) {
    Failure failure = {.error = error};
    Retry retry = hbase_retry_start(scanner->client);
    arena_reset(scanner->page_arena);
    *rows = (BytesList){0};
    while (!rows->count && scanner->request.ranges.count) {
        if (!context_continues(scanner->client->context, error))
            return false;
        if (read_page(scanner, rows, &failure)) {
            retry = hbase_retry_start(scanner->client);
            continue;
        }
        scanner->is_open &= failure.remedy == REMEDY_SEND_AGAIN || failure.remedy == REMEDY_NONE;
        if (!hbase_recover(scanner->client, &retry, scanner->region, &failure))
            return false;
    }
    return true;
}

void hbase_scanner_start(HBaseScanner *scanner, ScanRequest request) {
    hbase_scanner_stop(scanner);
    scanner->anchoring = ANCHORING_UNTRIED;
    scanner->request = request;
    if (request.expected_rows > MOST_EXPECTED_ROWS)
        scanner->request.expected_rows = 0;
    scanner->position->length = 0;
}

static void stop_scanner(void *scanner) {
    hbase_scanner_stop(scanner);
}

HBaseScanner *hbase_scanner_create(HBaseClient *client, Arena *arena) {
    HBaseScanner *scanner =
        ARENA_MAKE(arena, HBaseScanner, .client = client, .position = buffer_create(arena),
                   .leg_arena = arena_create_child(arena), .message = buffer_create(arena),
                   .frame = buffer_create(arena), .unfinished_row = buffer_create(arena),
                   .page_arena = arena_create_child(arena));
    arena_on_release(arena, stop_scanner, scanner);
    return scanner;
}
