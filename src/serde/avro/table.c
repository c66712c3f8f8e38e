#include "serde/avro/table.h"

#include "serde/builtins.h"
#include "serde/schema_text.h"

static bool read_given(const RowSchema *schema, Arena *arena, Bytes *text, Error *error) {
    return schema_text_read(schema->context, &schema->options, "avro.schema", arena, text, error);
}

static const AvroSchema *parse_record(Bytes text, Arena *arena, Error *error) {
    const AvroSchema *record = avro_schema_parse(text, arena, error);
    if (!record || record->kind == AVRO_RECORD)
        return record;
    error_set(error, "the Avro schema of a table must be a record");
    return NULL;
}

const AvroSchema *avro_table_schema(const RowSchema *schema, Bytes *text, Arena *arena,
                                    Error *error) {
    if (!read_given(schema, arena, text, error))
        return NULL;
    if (!text->data) {
        Buffer *made = buffer_create(arena);
        if (!avro_schema_describe(made, schema->table_name, schema->columns, error))
            return NULL;
        *text = buffer_bytes(made);
    }
    return parse_record(*text, arena, error);
}

static bool derive_columns(RowSchema *schema, Arena *arena, Error *error) {
    Bytes text;
    if (!read_given(schema, arena, &text, error))
        return false;
    const AvroSchema *record = text.data ? parse_record(text, arena, error) : NULL;
    if (record)
        schema->columns = record->type->children;
    return record || !text.data;
}

const Serde avro_serde = {.name = "AvroSerDe",
                          .only_format = "AVRO",
                          .is_binary = true,
                          .derive_columns = derive_columns};
