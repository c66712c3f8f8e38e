// JsonSerDe, as Hive, HCatalog and OpenX have it: each record is an object, whose keys are matched
// to the columns in any case. Of two keys that match one column, the later counts.
#include "serde/builtins.h"
#include "serde/field_table.h"
#include "serde/json/json.h"

typedef struct JsonSerde {
    FieldTable table;
    JsonShape *shape;
    bool ignores_malformed;
    bool keeps_malformed; // as a row of NULLs
    bool has_escapes;     // in this batch
    uint32_t origins[BATCH_ROWS];
    const Batch *batch; // that is being written
    Buffer *ending;     // of each of its records
} JsonSerde;

static JsonSerde *open_json(const RowSchema *schema, const char *binary_format, Arena *arena,
                            Error *error) {
    LazyCodec *codec = lazy_codec_create_plain(schema->context, &schema->options, arena, error);
    if (!codec)
        return NULL;
    codec->has_null_text = false;
    codec->has_short_booleans = true;
    codec->decodes_base64 = bytes_equal_ignoring_case(
        bytes_of(properties_get(&schema->options, "json.binary.format", binary_format)), "base64");
    JsonSerde *serde = ARENA_NEW(arena, JsonSerde);
    serde->table = field_table_create(schema, codec, arena);
    serde->ending = buffer_create(arena);
    serde->shape = json_shape_create(arena, type_struct(arena, schema->columns), &schema->options);
    return properties_read_boolean(&schema->options, "ignore.malformed.json",
                                   &serde->ignores_malformed, error)
               ? serde
               : NULL;
}

static void *open_hive(const RowSchema *schema, Arena *arena, Error *error) {
    return open_json(schema, "base64", arena, error);
}

static void *open_hcatalog(const RowSchema *schema, Arena *arena, Error *error) {
    return open_json(schema, "rawstring", arena, error);
}

static void *open_openx(const RowSchema *schema, Arena *arena, Error *error) {
    JsonSerde *serde = open_hive(schema, arena, error);
    if (serde)
        serde->keeps_malformed = true;
    return serde;
}

// A comma may follow, as in the lines of an array.
static bool read_record(const JsonSerde *serde, JsonScan *scan, const char *next, size_t row) {
    next = *next == '{' ? json_find_members(serde->shape, scan, serde->table.data, next,
                                            serde->table.spans, row)
                        : NULL;
    if (!next)
        return false;
    next = json_pass_spaces(scan, next);
    return json_pass_spaces(scan, next + json_is_at(scan, next, ',')) == scan->end;
}

static bool refuse_record(Bytes record, Error *error) {
    enum {
        LONGEST_QUOTE = 60
    };
    Buffer quote = {0};
    buffer_append_visible(&quote, (Bytes){record.data, min_size(record.length, LONGEST_QUOTE)});
    error_set(error, "it is not one whole JSON object: %s", buffer_text(&quote));
    buffer_free(&quote);
    return error_hint(error, "put each object on a line of its own, or set the SerDe property "
                             "'ignore.malformed.json'='true'.");
}

static bool start_batch(void *opaque, Records *records, Error *error) {
    JsonSerde *serde = opaque;
    FieldTable *table = &serde->table;
    JsonScan scan = {0};
    Unreadable malformed = {0};
    size_t count = 0;
    table->data = records->data;
    for (size_t column = 0; column < table->needed_count; column++) {
        if (table->spans[column])
            memset(table->spans[column], 0, records->count * sizeof(Span));
    }
    for (uint32_t row = 0; row < records->count; row++) {
        Bytes record = records_bytes(records, row);
        scan.end = record.data + record.length;
        const char *start = json_pass_spaces(&scan, record.data);
        if (start == scan.end)
            continue;
        bool is_whole = read_record(serde, &scan, start, count);
        if (!is_whole) {
            records->failed = row;
            if (!serde->ignores_malformed)
                return refuse_record(record, error);
            field_table_clear(table, count, 0);
            malformed =
                (Unreadable){malformed.count + 1, malformed.count ? malformed.example : record};
        }
        serde->origins[count] = row;
        count += is_whole || serde->keeps_malformed;
    }
    notices_count_records(table->schema->context->notices, table->schema->table_name,
                          serde->keeps_malformed ? "had malformed JSON and became NULL"
                                                 : "had malformed JSON and got skipped",
                          malformed.count, malformed.example);
    serde->has_escapes = scan.has_escapes;
    *records = (Records){.count = count, .origins = serde->origins};
    return true;
}

static const Column *read_column(void *opaque, UNUSED const Records *records, size_t column,
                                 Selection rows, Arena *arena, UNUSED Error *error) {
    const JsonSerde *serde = opaque;
    const FieldTable *table = &serde->table;
    LazyDecoder decoder = {.codec = table->codec,
                           .data = table->data,
                           .has_escapes = serde->has_escapes,
                           .arena = arena};
    const Column *values = json_decode(&decoder, serde->shape->children[column],
                                       field_table_select(table, column, rows, arena), rows.count);
    unreadable_report(decoder.unreadable, table->schema, column);
    return values;
}

static bool write_cells(void *opaque, size_t index, Selection rows, Buffer *cells, size_t *ends,
                        UNUSED Error *error) {
    const JsonSerde *serde = opaque;
    json_encode_cells(serde->table.codec, serde->shape->children[index],
                      serde->batch->columns[index], rows, cells, ends);
    return true;
}

static bool write_records(void *opaque, const Batch *batch, Selection rows, RecordSink sink,
                          Error *error) {
    JsonSerde *serde = opaque;
    serde->batch = batch;
    serde->ending->length = 0;
    buffer_append_byte(serde->ending, '}');
    buffer_append(serde->ending, sink.terminator);
    CellSource source = {write_cells,
                         serde,
                         serde->table.schema->columns.count,
                         ',',
                         buffer_bytes(serde->ending),
                         .opener = '{',
                         .prefixes = serde->shape->prefixes};
    return cells_append_rows(&source, rows, sink.buffer, sink.ends, error);
}

#define JSON_METHODS                                                                          \
    .name = "JsonSerDe", .drops_records = true, .choose_columns = field_table_choose_columns, \
    .start_batch = start_batch, .read_column = read_column, .write = write_records

const Serde json_serde = {.open = open_hive, JSON_METHODS};
const Serde hcatalog_json_serde = {.open = open_hcatalog, JSON_METHODS};
const Serde openx_json_serde = {.open = open_openx, JSON_METHODS};
