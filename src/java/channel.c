#include "java/channel.h"

#include "base/resources.h"
#include "java/host.h"
#include "java/java.h"
#include "parse/parser.h"
#include "serde/coding.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#define LAZY_BINARY_CLASS "org.apache.hadoop.hive.serde2.lazybinary.LazyBinarySerDe"

enum {
    PIPE_BYTES = 1 << 20,
    WAIT_MS = 50,
    NUMBER_BYTES = sizeof(uint32_t),
    REPLY_HEADER_BYTES = 3 * NUMBER_BYTES,
    LONGEST_REQUEST = INT32_MAX / 2,
};

static void close_channel(void *resource) {
    const JavaChannel *channel = resource;
    close(channel->requests);
    close(channel->replies);
}

static void remove_pipe(void *path) {
    unlink(path);
}

// Opened for both reading and writing, it neither waits for the JVM nor raises SIGPIPE.
static const char *make_pipe(const JavaChannel *channel, const char *name, Arena *arena, int *end) {
    char *path = arena_format(arena, "%s/java-%u-%s", channel->context->scratch_folder,
                              channel->number, name);
    if (mkfifo(path, 0600) != 0)
        return NULL;
    arena_on_release(arena, remove_pipe, path);
    *end = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    if (*end < 0)
        return NULL;
    fcntl(*end, F_SETPIPE_SZ, PIPE_BYTES);
    return path;
}

static bool connect_channel(JavaChannel *channel, Arena *arena, Error *error) {
    channel->host = java_host(channel->context, error);
    if (!channel->host)
        return false;
    channel->number = java_host_next_number(channel->host);
    arena_on_release(arena, close_channel, channel);
    const char *requests = make_pipe(channel, "requests", arena, &channel->requests);
    const char *replies = make_pipe(channel, "replies", arena, &channel->replies);
    return requests && replies ? java_host_announce(channel->host, requests, replies, error)
                               : error_set_errno(error, "cannot make a pipe to Java");
}

static void add_texts(JavaChannel *channel, TextList texts) {
    request_add_number(channel, texts.count);
    FOR_EACH (text, texts)
        request_add_text(channel, bytes_of(*text));
}

JavaChannel *java_channel_open(const Context *context, const char *kind, const char *class_name,
                               const char *subject, Arena *arena, Error *error) {
    JavaChannel *channel =
        ARENA_MAKE(arena, JavaChannel, .context = context_with_scratch(context, arena),
                   .subject = subject, .requests = -1, .replies = -1,
                   .request = buffer_create(arena), .reply = buffer_create(arena));
    if (!context_allows(context, ACCESS_COMMAND, class_name, error) ||
        !connect_channel(channel, arena, error))
        return NULL;
    for (uint32_t i = 0; i < COUNT_OF(channel->places); i++)
        channel->places[i] = i;
    request_begin(channel, kind);
    add_texts(channel, java_user_jars(context, arena));
    request_add_text(channel, bytes_of(class_name));
    request_add_properties(channel, context->settings);
    return channel;
}

static void patch_number(JavaChannel *channel, size_t offset, size_t number) {
    memcpy(channel->request->data + offset, &(uint32_t){(uint32_t)number}, NUMBER_BYTES);
}

void request_add_number(JavaChannel *channel, size_t number) {
    buffer_append(channel->request, (Bytes){(char *)&(uint32_t){(uint32_t)number}, NUMBER_BYTES});
}

void request_add_text(JavaChannel *channel, Bytes text) {
    request_add_number(channel, text.length);
    buffer_append(channel->request, text);
}

void request_begin(JavaChannel *channel, const char *verb) {
    channel->request->length = 0;
    request_add_number(channel, 0);
    request_add_text(channel, bytes_of(verb));
}

void request_add_properties(JavaChannel *channel, const Properties *properties) {
    request_add_number(channel, 2 * properties->count);
    FOR_EACH (property, *properties) {
        request_add_text(channel, bytes_of(property->key));
        request_add_text(channel, property->value);
    }
}

void request_add_columns(JavaChannel *channel, FieldList columns, Arena *arena) {
    TextList names = {0};
    TextList types = {0};
    FOR_EACH (column, columns) {
        LIST_PUSH(arena, names, column->name);
        LIST_PUSH(arena, types, type_name(arena, column->type));
    }
    add_texts(channel, names);
    add_texts(channel, types);
}

// Returns where the ends go. Java counts them from after the request's length.
static size_t reserve_ends(JavaChannel *channel, size_t count) {
    request_add_number(channel, count);
    buffer_reserve(channel->request, count * NUMBER_BYTES);
    channel->request->length += count * NUMBER_BYTES;
    return channel->request->length - count * NUMBER_BYTES;
}

void request_add_records(JavaChannel *channel, const Records *records) {
    size_t first = reserve_ends(channel, records->count);
    for (size_t i = 0; i < records->count; i++) {
        buffer_append(channel->request, records_bytes(records, i));
        patch_number(channel, first + i * NUMBER_BYTES, channel->request->length - NUMBER_BYTES);
    }
}

bool request_add_rows(JavaChannel *channel, const RowCoder *coder, const Batch *batch,
                      Selection rows, Error *error) {
    size_t first = reserve_ends(channel, rows.count);
    size_t ends[BATCH_ROWS];
    RecordSink sink = {.buffer = channel->request, .terminator = bytes_of(""), .ends = ends};
    bool has_columns = coder && coder->column_count;
    if (has_columns &&
        !record_encoder_write(&(RecordEncoder){.serde = coder->serde, .state = coder->state}, batch,
                              rows, sink, error))
        return error_prefix(error, "%s", channel->subject);
    for (size_t i = 0; i < rows.count; i++)
        patch_number(channel, first + i * NUMBER_BYTES,
                     (has_columns ? ends[i] : channel->request->length) - NUMBER_BYTES);
    return true;
}

// Users' code may never return, so a cancelled statement takes the JVM with it.
static bool wait_for(JavaChannel *channel, int end, short event, Error *error) {
    if (poll(&(struct pollfd){end, event, 0}, 1, WAIT_MS) > 0)
        return true;
    if (context_continues(channel->context, error))
        return java_host_is_running(channel->host, error) ||
               error_prefix(error, "%s", channel->subject);
    java_host_kill(channel->host);
    return false;
}

static bool send_request(JavaChannel *channel, Error *error) {
    if (channel->request->length > LONGEST_REQUEST)
        return error_set(error, "%s: a batch of rows is longer than 1 GiB", channel->subject);
    patch_number(channel, 0, channel->request->length - NUMBER_BYTES);
    for (Bytes rest = buffer_bytes(channel->request); rest.length;) {
        ssize_t sent = write(channel->requests, rest.data, rest.length);
        rest = bytes_after(rest, sent > 0 ? (size_t)sent : 0);
        if (rest.length && !wait_for(channel, channel->requests, POLLOUT, error))
            return false;
    }
    return true;
}

static Bytes received(const JavaChannel *channel) {
    return bytes_after(buffer_bytes(channel->reply), RECORDS_PADDING);
}

static uint32_t number_at(const char *place) {
    uint32_t number;
    memcpy(&number, place, sizeof number);
    return number;
}

static bool receive_reply(JavaChannel *channel, Error *error) {
    Buffer *reply = channel->reply;
    padded_clear(reply);
    while (received(channel).length < NUMBER_BYTES ||
           received(channel).length - NUMBER_BYTES < number_at(received(channel).data)) {
        if (!wait_for(channel, channel->replies, POLLIN, error))
            return false;
        ssize_t length =
            read(channel->replies, buffer_reserve(reply, PIPE_BYTES / 16), PIPE_BYTES / 16);
        reply->length += length > 0 ? (size_t)length : 0;
    }
    padded_bytes(reply);
    return true;
}

bool java_channel_call(JavaChannel *channel, Error *error) {
    if (!send_request(channel, error) || !receive_reply(channel, error))
        return false;
    Bytes reply = received(channel);
    Bytes body = {reply.data + REPLY_HEADER_BYTES, number_at(reply.data + NUMBER_BYTES)};
    Bytes printed = bytes_trim(bytes_after(reply, REPLY_HEADER_BYTES + body.length));
    if (printed.length)
        notices_add_printed(channel->context->notices, "Java", printed);
    channel->body = (WireReader){.bytes = body};
    return number_at(body.data - NUMBER_BYTES) ||
           error_set(error, "%s: %.*s", channel->subject,
                     BYTES_FORMAT(bytes_after(body, NUMBER_BYTES)));
}

uint32_t reply_number(JavaChannel *channel) {
    return __builtin_bswap32((uint32_t)wire_read_big_endian(&channel->body, NUMBER_BYTES));
}

const char *reply_text(JavaChannel *channel, Arena *arena) {
    return arena_copy_text(arena, wire_read_bytes(&channel->body, reply_number(channel)));
}

const Type *reply_type(JavaChannel *channel, Arena *arena, Error *error) {
    const char *name = reply_text(channel, arena);
    if (text_equal(name, "void"))
        return type_of(TYPE_VOID);
    Parser parser = parser_start(arena, bytes_of(name), error);
    const Type *type = parse_type(&parser);
    if (parser_finish(&parser))
        return type;
    error_format(error, "%s gives values of type %s, which Hive cannot store", channel->subject,
                 name);
    return NULL;
}

// The body ends with a mark for the start of each record, one for their end, and their count.
Records reply_records(const JavaChannel *channel) {
    const uint32_t *end = (const uint32_t *)(channel->body.bytes.data + channel->body.bytes.length);
    size_t count = end[-1];
    return (Records){.data = received(channel).data,
                     .count = count,
                     .marks = end - count - 2,
                     .firsts = channel->places,
                     .lasts = channel->places + 1};
}

bool reply_rows(const JavaChannel *channel, RowCoder *coder, Error *error) {
    coder->records = reply_records(channel);
    return !coder->records.count || !coder->serde->start_batch ||
           coder->serde->start_batch(coder->state, &coder->records, error);
}

bool row_coder_open(RowCoder *coder, const Context *context, const char *name, FieldList columns,
                    Arena *arena, Error *error) {
    const RowSchema *schema = ARENA_MAKE(arena, RowSchema, .context = context, .table_name = name,
                                         .columns = columns, .serde = LAZY_BINARY_CLASS);
    *coder = (RowCoder){.serde = serde_find(schema, error), .column_count = columns.count};
    coder->state = coder->serde ? coder->serde->open(schema, arena, error) : NULL;
    return coder->state != NULL;
}
