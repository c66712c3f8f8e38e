// A session's process: it answers the calls of TCLIService for one client.
#include "server/metadata.h"

#include "parse/quote.h"

#include <malloc.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    MOST_OPERATIONS = 1000,
    // How long a call for the status waits for it to change. Clients call again at once.
    STATUS_WAIT_MS = 200,
    FETCH_FIRST = 4,
    KEPT_HEAP_BYTES = 128 << 10,
    // Larger ones ask for huge pages, which the heap would go on using for small things.
    LARGEST_HEAP_BLOCK_BYTES = 4 << 20,
};

typedef struct Service {
    SessionSetup setup;
    OsmiaConnection *connection;
    OsmiaConnection *metadata_connection; // so that tools can look around in the middle of a result
    char secret[HANDLE_PART_BYTES];
    Operation *operations[MOST_OPERATIONS]; // oldest first
    size_t operation_count;
    Operation *current;       // that last had the connection
    bool has_freed_statement; // since memory last went back to the system
    Arena *overlay_arena;
    Properties overlaid; // what the last statement's own settings replaced; no data for no value
    // The call at hand.
    Request request;
    Arena *arena;
    ThriftWriter writer;
} Service;

// It writes a whole reply, or else returns why it failed.
typedef const char *Answer(Service *service, Operation *operation);

static Handle handle_of(const Service *service, const char *guid) {
    return (Handle){{guid, HANDLE_PART_BYTES}, {service->secret, HANDLE_PART_BYTES}};
}

static ThriftWriter *begin_reply(Service *service) {
    reply_begin(&service->writer, &service->request);
    return &service->writer;
}

static const char *end_reply(Service *service) {
    reply_end(&service->writer);
    return NULL;
}

static const char *acknowledge(Service *service, UNUSED Operation *operation) {
    begin_reply(service);
    return end_reply(service);
}

static Properties settings_in(Service *service, int field) {
    const ThriftValue *map = thrift_field(service->request.fields, field);
    Properties settings = {0};
    for (size_t i = 0; i + 1 < thrift_count(map); i += 2) {
        if (thrift_item(map, i)->type == THRIFT_STRING &&
            thrift_item(map, i + 1)->type == THRIFT_STRING)
            properties_set(service->arena, &settings,
                           arena_copy_text(service->arena, thrift_item(map, i)->bytes),
                           thrift_item(map, i + 1)->bytes);
    }
    return settings;
}

static bool configure(Service *service, const Property *setting) {
    if (!text_equal(setting->key, "use:database")) {
        bool has_prefix = bytes_start_with(bytes_of(setting->key), bytes_of("set:"));
        return osmia_set(service->connection, setting->key + (has_prefix ? strlen("set:") : 0),
                         setting->value.data);
    }
    Buffer *statement = buffer_create(service->arena);
    buffer_append_text(statement, "USE ");
    quote_name(statement, setting->value.data);
    return osmia_execute(service->connection, (OsmiaText){statement->data, statement->length});
}

static const char *open_session(Service *service, UNUSED Operation *operation) {
    int64_t version = thrift_integer(service->request.fields, 1, NEWEST_VERSION);
    if (version < OLDEST_VERSION)
        return "the client is older than Hive 0.13, and cannot read columnar results";
    Properties settings = settings_in(service, 4);
    FOR_EACH (setting, settings) {
        if (!configure(service, setting))
            return describe_failure(service->connection, service->arena);
    }
    osmia_finish(service->connection);
    char guid[HANDLE_PART_BYTES];
    getentropy(guid, sizeof guid);
    ThriftWriter *writer = begin_reply(service);
    thrift_write_i32(writer, 2, version < NEWEST_VERSION ? version : NEWEST_VERSION);
    thrift_begin_struct(writer, 3);
    reply_write_identifier(writer, handle_of(service, guid));
    thrift_end_struct(writer);
    thrift_begin_map(writer, 4, THRIFT_STRING, THRIFT_STRING, 1);
    thrift_write_text(writer, THRIFT_ELEMENT, "hive.server2.thrift.resultset.default.fetch.size");
    thrift_write_text(writer, THRIFT_ELEMENT, "10000");
    return end_reply(service);
}

// Tools choose their dialect by the name and version of the DBMS.
static const char *get_info(Service *service, UNUSED Operation *operation) {
    static const struct {
        int64_t type;
        const char *text;
    } answers[] = {{13, "Osmia"}, {17, "Apache Hive"}, {18, "4.0.1"},
                   {10006, ""},   {14, "\\"},          {29, "`"}};
    for (size_t i = 0; i < COUNT_OF(answers); i++) {
        if (answers[i].type != thrift_integer(service->request.fields, 2, -1))
            continue;
        thrift_begin_struct(begin_reply(service), 2);
        thrift_write_text(&service->writer, 1, answers[i].text);
        thrift_end_struct(&service->writer);
        return end_reply(service);
    }
    return "Osmia does not have this kind of information";
}

static void remove_operation(Service *service, size_t index) {
    Operation **place = &service->operations[index];
    if (service->current == *place)
        service->current = NULL;
    service->has_freed_statement = true;
    operation_destroy(*place);
    memmove(place, place + 1, (--service->operation_count - index) * sizeof *place);
}

static const char *give_handle(Service *service, Operation *operation) {
    service->operations[service->operation_count++] = operation;
    if (!operation->has_thread && operation->failure) {
        const char *failure = arena_copy_text(service->arena, bytes_of(operation->failure));
        remove_operation(service, service->operation_count - 1);
        return failure;
    }
    ThriftWriter *writer = begin_reply(service);
    thrift_begin_struct(writer, 2);
    reply_write_identifier(writer, handle_of(service, operation->guid));
    thrift_write_i32(writer, 2, operation->type);
    thrift_write_integer(writer, 3, THRIFT_BOOL, operation->has_columns);
    thrift_end_struct(writer);
    return end_reply(service);
}

// Some clients never close what they have read.
static const char *make_room(Service *service) {
    for (size_t i = 0; service->operation_count == MOST_OPERATIONS && i < MOST_OPERATIONS; i++) {
        if (!service->operations[i]->has_thread && !operation_has_more_rows(service->operations[i]))
            remove_operation(service, i);
    }
    return service->operation_count < MOST_OPERATIONS
               ? NULL
               : "the session has its limit of 1000 results that were neither read nor closed";
}

static bool overlay_settings(Service *service) {
    OsmiaConnection *connection = service->connection;
    FOR_EACH (setting, service->overlaid)
        (void)osmia_set(connection, setting->key, setting->value.data);
    arena_reset(service->overlay_arena);
    service->overlaid = (Properties){0};
    Properties settings = settings_in(service, 3);
    FOR_EACH (setting, settings) {
        const char *before = osmia_get(connection, setting->key);
        LIST_PUSH(
            service->overlay_arena, service->overlaid,
            {arena_copy_text(service->overlay_arena, bytes_of(setting->key)),
             before ? arena_copy_bytes(service->overlay_arena, bytes_of(before)) : (Bytes){0}});
        if (!osmia_set(connection, setting->key, setting->value.data))
            return false;
    }
    return true;
}

static const char *execute_statement(Service *service, UNUSED Operation *none) {
    const ThriftValue *fields = service->request.fields;
    const char *refusal = make_room(service);
    if (refusal)
        return refusal;
    if (service->current) {
        operation_yield(service->current);
        service->has_freed_statement = true;
    }
    if (!overlay_settings(service))
        return describe_failure(service->connection, service->arena);
    osmia_finish(service->connection);
    Operation *operation = service->current = operation_create(0);
    int64_t seconds = thrift_integer(fields, 5, 0);
    operation->timeout_ms = seconds > 0 && seconds < INT32_MAX ? seconds * 1000 : 0;
    operation_start(operation, service->connection, thrift_bytes(fields, 2));
    if (thrift_integer(fields, 4, false))
        operation_await_columns(operation);
    else
        operation_await(operation, -1);
    return give_handle(service, operation);
}

static const char *get_metadata(Service *service, UNUSED Operation *none) {
    const char *refusal = make_room(service);
    if (!service->metadata_connection)
        service->metadata_connection = service->setup.connect(service->setup.owner);
    if (refusal || !service->metadata_connection)
        return refusal ? refusal : "the server's own settings or scripts have failed";
    return give_handle(service, metadata_answer(&service->request, service->metadata_connection));
}

static void write_progress(Service *service, const Operation *operation) {
    enum {
        IN_PROGRESS = 0,
        NOT_AVAILABLE = 2
    };
    ThriftWriter *writer = &service->writer;
    bool is_running = operation->has_thread && !operation->has_given_rows;
    OsmiaProgress progress = osmia_progress(service->connection);
    thrift_begin_struct(writer, 10);
    thrift_begin_list(writer, 1, THRIFT_STRING, 0);
    thrift_begin_list(writer, 2, THRIFT_LIST, 0);
    thrift_write_double(writer, 3, is_running ? progress.fraction_read : 1);
    thrift_write_i32(writer, 4, is_running ? IN_PROGRESS : NOT_AVAILABLE);
    thrift_write_text(writer, 5,
                      is_running ? arena_format(service->arena, "%zu rows, %zu MB",
                                                progress.rows_read, progress.bytes_read >> 20)
                                 : "");
    thrift_write_i64(writer, 6, operation->started_ms);
    thrift_end_struct(writer);
}

static const char *get_status(Service *service, Operation *operation) {
    bool has_ended = operation_await(operation, STATUS_WAIT_MS);
    OperationState running = operation->has_given_rows ? OPERATION_FINISHED : OPERATION_RUNNING;
    ThriftWriter *writer = begin_reply(service);
    thrift_write_i32(writer, 2, has_ended ? operation->state : running);
    if (has_ended && operation->failure) {
        ErrorClass class = classify_error(operation->failure, service->arena);
        thrift_write_text(writer, 3, class.sql_state);
        thrift_write_i32(writer, 4, class.code);
        thrift_write_text(writer, 5, operation->failure);
    }
    thrift_write_i64(writer, 7, operation->started_ms);
    if (has_ended)
        thrift_write_i64(writer, 8, operation->ended_ms);
    thrift_write_integer(writer, 9, THRIFT_BOOL, operation->has_columns);
    if (thrift_integer(service->request.fields, 2, false))
        write_progress(service, operation);
    return end_reply(service);
}

static const char *get_schema(Service *service, Operation *operation) {
    if (!operation->has_given_rows && operation_await(operation, -1) && operation->failure)
        return operation->failure;
    rowset_write_schema(&operation->rows, begin_reply(service), 2);
    return end_reply(service);
}

static const char *give_rows(Service *service, Rowset *rows, size_t count,
                             const Operation *operation) {
    ThriftWriter *writer = begin_reply(service);
    rowset_write_rows(rows, count, writer, 3);
    thrift_write_integer(writer, 2, THRIFT_BOOL, operation && operation_has_more_rows(operation));
    return end_reply(service);
}

static const char *fetch_results(Service *service, Operation *operation) {
    const ThriftValue *fields = service->request.fields;
    int64_t most = thrift_integer(fields, 3, 0);
    size_t count = most > 0 ? (size_t)most : 1;
    int64_t orientation = thrift_integer(fields, 2, 0);
    bool wants_log = thrift_integer(fields, 4, 0);
    if (wants_log && operation_await(operation, 0))
        return give_rows(service, &operation->log, count, NULL);
    if (wants_log) {
        Rowset nothing = {0};
        rowset_add_column(&nothing, "operation_log", "string", service->arena);
        return give_rows(service, &nothing, 0, NULL);
    }
    if (orientation && (orientation != FETCH_FIRST || operation->has_given_rows))
        return "rows are streamed, so they can be fetched only forward, and once";
    // One more than is wanted shows whether there are more.
    if (!operation_prepare_rows(operation, count + 1))
        return operation->failure;
    operation->has_given_rows = true;
    give_rows(service, &operation->rows, count, operation);
    if (operation_has_more_rows(operation)) {
        operation_work_ahead(operation, count + 1);
    } else {
        // The client may never close it.
        rowset_clear(&operation->rows);
        service->has_freed_statement = true;
    }
    return NULL;
}

static const char *cancel_operation(Service *service, Operation *operation) {
    operation_cancel(operation);
    return acknowledge(service, operation);
}

static size_t place_of(const Service *service, Bytes guid) {
    size_t place = 0;
    while (place < service->operation_count &&
           !bytes_equal(guid, handle_of(service, service->operations[place]->guid).guid))
        place++;
    return place;
}

static const char *close_operation(Service *service, Operation *operation) {
    remove_operation(service, place_of(service, handle_of(service, operation->guid).guid));
    return acknowledge(service, NULL);
}

static const char *get_query_id(Service *service, Operation *operation) {
    uint64_t number;
    memcpy(&number, operation->guid, sizeof number);
    thrift_write_text(begin_reply(service), 1,
                      arena_format(service->arena, "osmia_%016llx", (unsigned long long)number));
    return end_reply(service);
}

// The call's sequence number says whether rows that are left to fetch count.
static void say_whether_busy(Service *service) {
    bool is_busy = false;
    for (size_t i = 0; i < service->operation_count; i++)
        is_busy |=
            !operation_await(service->operations[i], 0) ||
            (service->request.message.sequence && operation_has_more_rows(service->operations[i]));
    buffer_append_byte(service->writer.buffer, (char)is_busy);
}

static const struct {
    const char *name;
    Answer *answer;
    bool is_about_operation;
} calls[] = {
    {"OpenSession", open_session, false},
    {"CloseSession", acknowledge, false},
    {"SetClientInfo", acknowledge, false},
    {"GetInfo", get_info, false},
    {"ExecuteStatement", execute_statement, false},
    {"GetOperationStatus", get_status, true},
    {"GetResultSetMetadata", get_schema, true},
    {"FetchResults", fetch_results, true},
    {"CancelOperation", cancel_operation, true},
    {"CloseOperation", close_operation, true},
    {"GetQueryId", get_query_id, true},
};

static void answer(Service *service) {
    const Request *request = &service->request;
    size_t call = 0;
    while (call < COUNT_OF(calls) && !request_is(request, calls[call].name))
        call++;
    size_t place = place_of(service, handle_in(request->fields, 1).guid);
    Operation *operation = place < service->operation_count ? service->operations[place] : NULL;
    const char *failure = NULL;
    if (call < COUNT_OF(calls))
        failure = calls[call].is_about_operation && !operation
                      ? "the operation was closed"
                      : calls[call].answer(service, operation);
    else if (is_metadata_call(request))
        failure = get_metadata(service, NULL);
    else if (request_is(request, IS_BUSY_CALL))
        say_whether_busy(service);
    else
        reply_unknown_call(&service->writer, request);
    if (failure)
        reply_failure(&service->writer, request, failure);
}

static bool receive(void *memory, size_t size) {
    return recv(STDIN_FILENO, memory, size, MSG_WAITALL) == (ssize_t)size;
}

// Each message is its length and its bytes.
static bool serve_one(Service *service) {
    size_t length;
    if (!service->setup.wait_for_request(service->setup.owner) || !receive(&length, sizeof length))
        return false;
    char *message = arena_allocate(service->arena, length);
    if (!receive(message, length) ||
        !request_read((Bytes){message, length}, service->arena, &service->request))
        return false;
    Buffer *reply = buffer_create(service->arena);
    buffer_append(reply, (Bytes){(const char *)&length, sizeof length});
    service->writer = (ThriftWriter){.buffer = reply};
    answer(service);
    memcpy(reply->data, &(size_t){reply->length - sizeof length}, sizeof length);
    return send(STDIN_FILENO, reply->data, reply->length, MSG_NOSIGNAL) == (ssize_t)reply->length;
}

// Each statement's buffers land in other places of the heap, which keeps every page that was ever
// touched, and so would creep up to the most that any statement needed.
static void return_memory(Service *service) {
    arena_destroy(service->arena);
    service->arena = arena_create();
    if (service->has_freed_statement)
        malloc_trim(0);
    service->has_freed_statement = false;
}

void session_serve(OsmiaConnection *connection, SessionSetup setup) {
    // malloc_trim leaves the ends of the threads' heaps alone. Setting one of these fixes the
    // other.
    mallopt(M_TRIM_THRESHOLD, KEPT_HEAP_BYTES);
    mallopt(M_MMAP_THRESHOLD, LARGEST_HEAP_BLOCK_BYTES);
    Service service = {.setup = setup,
                       .connection = connection,
                       .overlay_arena = arena_create(),
                       .arena = arena_create()};
    for (bool goes_on = receive(service.secret, sizeof service.secret); goes_on;) {
        goes_on = serve_one(&service);
        return_memory(&service);
    }
    while (service.operation_count)
        remove_operation(&service, service.operation_count - 1);
    if (service.metadata_connection)
        osmia_close(service.metadata_connection);
    arena_destroy(service.overlay_arena);
    arena_destroy(service.arena);
}
