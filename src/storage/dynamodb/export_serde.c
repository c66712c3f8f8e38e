// A line is one of these. The first is what gets written, since all of EMR's tools read it.
//
//     id^C{"s":"a"}^Bcount^C{"n":"1"}
//     {"id":{"s":"a"},"count":{"n":"1"}}
//     {"Item":{"id":{"S":"a"},"count":{"N":"1"}}}
#include "storage/dynamodb/export_serde.h"

#include "storage/dynamodb/attributes.h"

enum {
    BETWEEN_ATTRIBUTES = '\002',
    AFTER_NAME = '\003',
};

typedef struct Export {
    const RowSchema *schema;
    ItemBatch *batch;
    ItemEncoder *encoder;
    Buffer *json; // an array of the batch's items
    uint32_t firsts[BATCH_ROWS];
    uint32_t lasts[BATCH_ROWS];
} Export;

static void *open_export(const RowSchema *schema, Arena *arena, Error *error) {
    const ItemMapping *mapping = item_mapping_read(schema->columns, &schema->options, arena, error);
    if (!mapping)
        return NULL;
    return ARENA_MAKE(arena, Export, schema,
                      item_batch_create(schema->context, schema->table_name, mapping, arena),
                      item_encoder_create(schema->context, mapping, SPELLING_EMR, arena),
                      .json = buffer_create(arena));
}

// EMR puts a manifest in the folder of its export. No item starts as its lines do.
static bool holds_no_item(Bytes line) {
    static const char *const starts[] = {"{\"name\":\"DynamoDB-export\"",
                                         "\"entries\":", "{\"url\":\"", "]}"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (bytes_start_with(line, bytes_of(starts[i])))
            return !memchr(line.data, AFTER_NAME, line.length);
    return !line.length;
}

static void append_as_json(Buffer *json, Bytes line) {
    if (!memchr(line.data, AFTER_NAME, line.length)) {
        buffer_append(json, line);
        return;
    }
    Bytes attribute;
    for (char mark = '{'; bytes_next_part(&line, BETWEEN_ATTRIBUTES, &attribute); mark = ',') {
        Bytes name;
        bytes_next_part(&attribute, AFTER_NAME, &name);
        buffer_append_byte(json, mark);
        json_append_quoted(json, name);
        buffer_append_byte(json, ':');
        buffer_append(json, attribute);
    }
    buffer_append_byte(json, '}');
}

// An item has a key, which is never a map, so one that seems to have only a map is a wrapper.
static const JsonNode *item_in(const JsonNode *line) {
    const JsonNode *inner = json_child_count(line) == 1 ? json_member(line, "Item") : NULL;
    const JsonNode *item =
        inner && json_child_count(inner) && inner[1].kind == JSON_OBJECT ? inner : line;
    if (!item || item->kind != JSON_OBJECT)
        return NULL;
    FOR_EACH_JSON_CHILD (attribute, item)
        if (attribute->kind != JSON_OBJECT)
            return NULL;
    return item;
}

static bool refuse_first_bad_line(Export *export, const Records *records, Error *error) {
    Bytes line = bytes_of("");
    for (size_t i = 0; i < records->count; i++) {
        line = bytes_trim(records_bytes(records, i));
        export->json->length = 0;
        append_as_json(export->json, line);
        if (!item_in(json_parse_strictly(export->encoder->parser, buffer_bytes(export->json))))
            break;
    }
    export->json->length = 0;
    buffer_append_visible(export->json, (Bytes){line.data, min_size(line.length, 100)});
    return error_set(error, "the line that starts \"%s\" is not an item of DynamoDB",
                     buffer_text(export->json));
}

static bool start_batch(void *self, Records *records, Error *error) {
    Export *export = self;
    Buffer *json = export->json;
    size_t count = 0;
    json->length = 0;
    buffer_append_byte(json, '[');
    for (size_t i = 0; i < records->count; i++) {
        Bytes line = bytes_trim(records_bytes(records, i));
        if (holds_no_item(line))
            continue;
        buffer_append_text(json, count ? "," : "");
        append_as_json(json, line);
        export->firsts[count] = records->firsts[i];
        export->lasts[count++] = records->lasts[i];
    }
    buffer_append_byte(json, ']');
    *records = (Records){.data = records->data,
                         .count = count,
                         .marks = records->marks,
                         .firsts = export->firsts,
                         .lasts = export->lasts};
    const JsonNode *lines = json_parse_strictly(export->encoder->parser, buffer_bytes(json));
    if (!lines || json_child_count(lines) != count)
        return refuse_first_bad_line(export, records, error);
    export->batch->count = 0;
    FOR_EACH_JSON_CHILD (line, lines) {
        const JsonNode *item = item_in(line);
        if (!item)
            return refuse_first_bad_line(export, records, error);
        item_batch_add(export->batch, item);
    }
    return true;
}

static const Column *read_column(void *self, UNUSED const Records *records, size_t column,
                                 Selection rows, Arena *arena, UNUSED Error *error) {
    return item_batch_column(((Export *)self)->batch, column, rows, arena);
}

static bool append_line(Buffer *buffer, AttributeList attributes, Error *error) {
    size_t start = buffer->length;
    FOR_EACH (attribute, attributes) {
        if (!attribute->value.length)
            continue;
        for (size_t i = 0; i < attribute->name.length; i++)
            if ((uint8_t)attribute->name.data[i] < ' ')
                return error_set(
                    error, "an export cannot hold an attribute whose name has a control character");
        if (buffer->length > start)
            buffer_append_byte(buffer, BETWEEN_ATTRIBUTES);
        buffer_append(buffer, attribute->name);
        buffer_append_byte(buffer, AFTER_NAME);
        buffer_append(buffer, attribute->value);
    }
    buffer_append_text(buffer, buffer->length > start ? "" : "{}");
    return true;
}

static bool write_rows(void *self, const Batch *batch, Selection rows, RecordSink sink,
                       Error *error) {
    Export *export = self;
    for (size_t i = 0; i < rows.count; i++) {
        AttributeList attributes;
        if (!item_encode_row(export->encoder, batch, selection_row(rows, i), NULL, &attributes,
                             error) ||
            !append_line(sink.buffer, attributes, error))
            return false;
        buffer_append(sink.buffer, sink.terminator);
        if (sink.ends)
            sink.ends[i] = sink.buffer->length;
    }
    return true;
}

const Serde dynamodb_export_serde = {.name = "DynamoDBExportSerDe",
                                     .drops_records = true,
                                     .open = open_export,
                                     .start_batch = start_batch,
                                     .read_column = read_column,
                                     .write = write_rows};
