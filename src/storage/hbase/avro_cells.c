#include "storage/hbase/avro_cells.h"

#include "serde/avro/values.h"
#include "serde/convert.h"
#include "serde/schema_text.h"

#define SIGNATURE "Obj\x01"
#define SYNC "osmia-avro-cell."

bool avro_cells_find(const Context *context, const Properties *options, Bytes family,
                     Bytes qualifier, const Type *type, Arena *arena, const AvroCells **cells,
                     Error *error) {
    const char *place = arena_format(arena, "%.*s%s%.*s", BYTES_FORMAT(family),
                                     qualifier.length ? "." : "", BYTES_FORMAT(qualifier));
    const char *kind =
        properties_get(options, arena_format(arena, "%s.serialization.type", place), NULL);
    *cells = NULL;
    if (!kind)
        return true;
    if (!text_equal(kind, "avro") || (type && type->kind != TYPE_STRUCT))
        return error_set(error, "%s.serialization.type can only be avro, and for a STRUCT", place);
    AvroCells *found = ARENA_NEW(arena, AvroCells);
    Buffer *made = buffer_create(arena);
    if (!schema_text_read(context, options, arena_format(arena, "%s.avro.schema", place), arena,
                          &found->schema_text, error) ||
        (!found->schema_text.data && type &&
         !avro_schema_describe(made, "cell", type->children, error)))
        return false;
    if (!found->schema_text.data)
        found->schema_text = buffer_bytes(made);
    found->schema = avro_schema_parse(found->schema_text, arena, error);
    *cells = found;
    return found->schema || error_prefix(error, "%s.avro.schema", place);
}

// Leaves the reader at the first record, and gives the schema that it was written with.
static Bytes open_file(WireReader *reader, Bytes *codec) {
    Bytes schema = {0};
    wire_read_bytes(reader, strlen(SIGNATURE));
    for (size_t count; (count = avro_read_count(reader));) {
        for (; count && !reader->failed; count--) {
            Bytes key = avro_read_bytes(reader);
            Bytes value = avro_read_bytes(reader);
            schema = bytes_equal(key, bytes_of("avro.schema")) ? value : schema;
            *codec = bytes_equal(key, bytes_of("avro.codec")) ? value : *codec;
        }
    }
    wire_read_bytes(reader, strlen(SYNC));
    reader->failed |= avro_read_long(reader) < 1;
    Bytes block = avro_read_bytes(reader);
    *reader = (WireReader){.bytes = block, .failed = reader->failed};
    return schema;
}

// The decoder for each schema that the batch has met.
static const AvroDecoder *find_decoder(const ValueFormat *format, Bytes schema_text, Map *decoders,
                                       Arena *arena, Error *error) {
    const AvroDecoder *decoder = map_get(decoders, schema_text);
    if (decoder)
        return decoder;
    const AvroSchema *writer = avro_schema_parse(schema_text, arena, error);
    decoder = writer ? avro_decoder_create(writer, format->avro->schema, format->type,
                                           (AvroTime){0}, arena, error)
                     : NULL;
    if (decoder)
        map_put(arena, decoders, schema_text, decoder);
    return decoder;
}

Column *avro_cells_decode(const ValueFormat *format, const Bytes *values, size_t count,
                          Arena *arena, Unreadable *unreadable, Error *error) {
    Column *column = column_create(arena, format->type, count);
    Map decoders = {0};
    for (size_t row = 0; row < count; row++) {
        WireReader reader = {.bytes = values[row], .failed = !values[row].length};
        Bytes codec = bytes_of("null");
        Bytes schema = bytes_start_with(values[row], bytes_of(SIGNATURE))
                           ? open_file(&reader, &codec)
                           : format->avro->schema_text;
        if (!reader.failed && !bytes_equal(codec, bytes_of("null"))) {
            error_format(error, "an Avro cell is compressed with %.*s, which is not supported",
                         BYTES_FORMAT(codec));
            return NULL;
        }
        const AvroDecoder *decoder =
            reader.failed ? NULL : find_decoder(format, schema, &decoders, arena, error);
        Column *record = decoder ? column_create(arena, avro_decoder_type(decoder), 1) : NULL;
        if (!reader.failed && !decoder)
            return NULL;
        if (decoder)
            avro_decode(decoder, &reader, record, 0);
        if (!reader.failed)
            column_set_from(column, row,
                            column_convert(arena, format->text->zone, record, format->type), 0);
        else
            column_set_null(column, row);
        if (reader.failed && values[row].length && !unreadable->count++)
            unreadable->example = values[row];
    }
    return column;
}

static bool write_file(const AvroCells *cells, const Column *record, Arena *arena, Buffer *buffer,
                       Error *error) {
    AvroEncoder encoder = {.buffer = buffer_create(arena)};
    if (!avro_encode(&encoder, cells->schema, record, 0, error))
        return false;
    buffer_append_text(buffer, SIGNATURE);
    avro_write_long(buffer, 1);
    avro_write_bytes(buffer, bytes_of("avro.schema"));
    avro_write_bytes(buffer, cells->schema_text);
    avro_write_long(buffer, 0);
    buffer_append_text(buffer, SYNC);
    avro_write_long(buffer, 1);
    avro_write_bytes(buffer, buffer_bytes(encoder.buffer));
    buffer_append_text(buffer, SYNC);
    return true;
}

bool avro_cell_encode(const ValueFormat *format, const Column *column, size_t row, Buffer *buffer,
                      Error *error) {
    Arena *arena = arena_create();
    const Type *stored = format->avro->schema->type;
    bool is_written =
        type_equal(format->type, stored)
            ? write_file(format->avro,
                         column_gather(arena, column, (Selection){&(uint32_t){(uint32_t)row}, 1}),
                         arena, buffer, error)
            : error_set(error, "to be written, it must have the type of its Avro schema, %s",
                        type_name(arena, stored));
    arena_destroy(arena);
    return is_written;
}
