#include "serde/avro/values.h"
#include "serde/convert.h"
#include "serde/hadoop_wire.h"
#include "types/text_parse.h"

enum {
    // An item can take no bytes, so the data does not bound their count.
    MOST_EMPTY_ITEMS = 1 << 10,
    MOST_ITEMS = 1 << 26,
};

// What becomes of a writer's field or branch.
typedef struct Target {
    const AvroDecoder *decoder; // NULL if it is passed over, or is null
    size_t place;               // the struct's field, or the union's tag
} Target;

// A field that the writer lacks.
typedef struct Absence {
    size_t place;
    const AvroDecoder *decoder; // of its default; NULL if it has none
    Bytes fallback;
} Absence;

struct AvroDecoder {
    const AvroSchema *schema;
    const Type *type;
    AvroTime time;
    Target *targets; // one for each part of the schema
    LIST(Absence) absences;
    bool is_tagged; // it is read as a UNIONTYPE, whether or not the schema is a union
};

// Planning.

typedef struct Planning {
    AvroTime time;
    Arena *arena;
    Error *error;
} Planning;

static AvroDecoder *plan(const Planning *planning, const AvroSchema *writer,
                         const AvroSchema *reader, const Type *type);

static bool refuse(const Planning *planning, const AvroSchema *writer, const Type *type) {
    return error_set(planning->error, "the data has %s where the table has %s",
                     type_name(planning->arena, writer->type), type_name(planning->arena, type));
}

static const AvroPart *find_part(const AvroSchema *record, const char *name) {
    if (!record || record->kind != AVRO_RECORD)
        return NULL;
    FOR_EACH (part, record->parts) {
        if (bytes_equal_ignoring_case(part->name, name))
            return part;
    }
    return NULL;
}

static const AvroPart *find_written(const Planning *planning, const AvroSchema *writer,
                                    const AvroPart *wanted, const char *name) {
    const AvroPart *part = find_part(writer, name);
    if (part || !wanted || !wanted->aliases)
        return part;
    FOR_EACH_JSON_CHILD (alias, wanted->aliases)
        part =
            part ? part : find_part(writer, arena_copy_lower(planning->arena, json_string(alias)));
    return part;
}

// A default that does not suit its field counts as none, as in Hive.
static const Type *plan_absence(const Planning *planning, AvroDecoder *decoder, size_t place,
                                const AvroPart *wanted, const Type *type) {
    Absence absence = {.place = place};
    Buffer *fallback = buffer_create(planning->arena);
    if (wanted && wanted->fallback &&
        avro_encode_default(fallback, wanted->schema, wanted->fallback)) {
        absence.decoder =
            plan(&(Planning){.arena = planning->arena, .error = &(Error){.message = ""}},
                 wanted->schema, NULL, type);
        absence.fallback = buffer_bytes(fallback);
    }
    LIST_PUSH(planning->arena, decoder->absences, absence);
    return absence.decoder ? absence.decoder->type : type;
}

static bool plan_record(const Planning *planning, AvroDecoder *decoder, const AvroSchema *reader,
                        const Type *type) {
    const AvroSchema *writer = decoder->schema;
    FieldList fields = {0};
    for (size_t i = 0; i < type->children.count; i++) {
        Field field = type->children.items[i];
        const AvroPart *wanted = find_part(reader, field.name);
        const AvroPart *written = find_written(planning, writer, wanted, field.name);
        Target *target = written ? &decoder->targets[written - writer->parts.items] : NULL;
        if (target && !target->decoder) {
            *target = (Target){
                plan(planning, written->schema, wanted ? wanted->schema : NULL, field.type), i};
            if (!target->decoder)
                return error_prefix(planning->error, "field \"%s\"", field.name);
            field.type = target->decoder->type;
        } else {
            field.type = plan_absence(planning, decoder, i, wanted, field.type);
        }
        LIST_PUSH(planning->arena, fields, field);
    }
    decoder->type = type_struct(planning->arena, fields);
    return true;
}

static bool plan_list(const Planning *planning, AvroDecoder *decoder, const AvroSchema *reader,
                      const Type *type) {
    const AvroSchema *writer = decoder->schema;
    bool is_map = writer->kind == AVRO_MAP;
    const AvroDecoder *item = decoder->targets[0].decoder =
        plan(planning, writer->parts.items[0].schema,
             reader && reader->kind == writer->kind ? reader->parts.items[0].schema : NULL,
             is_map ? type_map_value(type) : type_child(type, 0));
    if (item)
        decoder->type = is_map ? type_map(planning->arena, type_of(TYPE_STRING), item->type)
                               : type_array(planning->arena, item->type);
    return item != NULL;
}

// The first alternative of the same type, or else of the same kind, or else a wider number.
static size_t choose_tag(const Type *written, const Type *alternatives, const bool *is_taken) {
    size_t count = alternatives->children.count - 1;
    for (size_t attempt = 0; attempt < 3 * count; attempt++) {
        const Type *type = type_child(alternatives, attempt % count + 1);
        bool is_wider = written->kind < type->kind &&
                        (type_is_numeric(written)
                             ? type_is_numeric(type)
                             : written->layout == LAYOUT_STRING && type->layout == LAYOUT_STRING);
        bool suits[] = {type_equal(written, type), written->kind == type->kind, is_wider};
        if (suits[attempt / count] && !is_taken[attempt % count])
            return attempt % count;
    }
    return count;
}

// One of the two is a union of several types. Each branch has a column of its own, in `stored`.
static bool plan_alternatives(const Planning *planning, AvroDecoder *decoder,
                              const AvroSchema *reader, const Type *type) {
    const AvroSchema *writer = decoder->schema;
    FieldList stored = {0};
    for (size_t i = 1; i < type->children.count; i++)
        LIST_PUSH(planning->arena, stored, type->children.items[i]);
    bool *is_taken = ARENA_ARRAY(planning->arena, bool, stored.count);
    const AvroSchema *written;
    for (size_t i = 0, branch, unused; (written = avro_alternative(writer, i, &branch)); i++) {
        size_t tag = choose_tag(written->type, type, is_taken);
        if (tag >= stored.count)
            return refuse(planning, writer, type);
        is_taken[tag] = true;
        decoder->targets[branch] =
            (Target){plan(planning, written, reader ? avro_alternative(reader, tag, &unused) : NULL,
                          stored.items[tag].type),
                     tag};
        if (!decoder->targets[branch].decoder)
            return false;
        stored.items[tag].type = decoder->targets[branch].decoder->type;
    }
    decoder->type = type_union(planning->arena, stored);
    return true;
}

static bool plan_nullable(const Planning *planning, AvroDecoder *decoder, const AvroSchema *reader,
                          const Type *type) {
    size_t branch;
    const AvroSchema *written = avro_alternative(decoder->schema, 0, &branch);
    const AvroDecoder *inner = decoder->targets[branch].decoder =
        plan(planning, written, reader, type);
    decoder->type = inner ? inner->type : NULL;
    return inner != NULL;
}

// Plain numbers and bytes take the meaning that the table gives them.
static const Type *stored_flat_type(const AvroSchema *writer, const Type *type) {
    if (writer->unit_nanoseconds &&
        (type->kind == TYPE_TIMESTAMP || type->kind == TYPE_TIMESTAMP_LOCAL))
        return type;
    if (writer->kind == AVRO_LONG && (type->kind == TYPE_TIMESTAMP || type_is_numeric(type)))
        return type_of(type->kind == TYPE_TIMESTAMP ? TYPE_TIMESTAMP : TYPE_BIGINT);
    if (writer->kind == AVRO_INT && (type->kind == TYPE_DATE || type_is_numeric(type)))
        return type_of(type->kind == TYPE_DATE ? TYPE_DATE : TYPE_INT);
    if (type->kind == TYPE_DECIMAL
            ? writer->type->kind == TYPE_BINARY
            : type->kind == TYPE_BINARY && writer->type->kind == TYPE_DECIMAL)
        return type;
    return writer->type;
}

static AvroDecoder *plan(const Planning *planning, const AvroSchema *writer,
                         const AvroSchema *reader, const Type *type) {
    AvroDecoder *decoder = ARENA_MAKE(
        planning->arena, AvroDecoder, .schema = writer, .type = type, .time = planning->time,
        .targets = ARENA_ARRAY(planning->arena, Target, writer->parts.count + 1));
    TypeKind kind = writer->type->kind;
    bool is_planned = true;
    if (reader && type->kind != TYPE_UNION)
        reader = avro_alternative(reader, 0, &(size_t){0});
    if (kind == TYPE_VOID)
        return decoder;
    if (type->kind == TYPE_UNION)
        is_planned = plan_alternatives(planning, decoder, reader, type);
    else if (kind != type->kind && (type_is_nested(type) || type_is_nested(writer->type)))
        is_planned = refuse(planning, writer, type);
    else if (writer->kind == AVRO_UNION)
        is_planned = plan_nullable(planning, decoder, reader, type);
    else if (type_is_nested(type))
        is_planned =
            (kind == TYPE_STRUCT ? plan_record : plan_list)(planning, decoder, reader, type);
    else
        decoder->type = stored_flat_type(writer, type);
    decoder->is_tagged = type->kind == TYPE_UNION;
    return is_planned ? decoder : NULL;
}

AvroDecoder *avro_decoder_create(const AvroSchema *writer, const AvroSchema *reader,
                                 const Type *type, AvroTime time, Arena *arena, Error *error) {
    return plan(&(Planning){time, arena, error}, writer, reader, type);
}

const Type *avro_decoder_type(const AvroDecoder *decoder) {
    return decoder->type;
}

// Decoding.

// A negative count is followed by the block's size.
size_t avro_read_count(WireReader *reader) {
    int64_t count = avro_read_long(reader);
    if (count < 0)
        avro_read_long(reader);
    uint64_t magnitude = count < 0 ? -(uint64_t)count : (uint64_t)count;
    reader->failed |= magnitude > wire_remaining(reader) + MOST_EMPTY_ITEMS;
    return reader->failed ? 0 : magnitude;
}

static inline size_t read_index(WireReader *reader, size_t count) {
    size_t index = (size_t)avro_read_long(reader);
    reader->failed |= index >= count;
    return index;
}

static void skip_items(const AvroSchema *schema, WireReader *reader) {
    for (size_t count; (count = avro_read_count(reader));) {
        for (; count && !reader->failed; count--) {
            if (schema->kind == AVRO_MAP)
                avro_read_bytes(reader);
            avro_skip(schema->parts.items[0].schema, reader);
        }
    }
}

// Gives false for a schema that has parts.
static inline bool skip_flat(const AvroSchema *schema, WireReader *reader) {
    static const uint8_t sizes[] = {
        [AVRO_BOOLEAN] = 1, [AVRO_FLOAT] = sizeof(float), [AVRO_DOUBLE] = sizeof(double)};
    AvroKind kind = schema->kind;
    if (kind == AVRO_INT || kind == AVRO_LONG || kind == AVRO_ENUM)
        avro_read_long(reader);
    else if (kind == AVRO_BYTES || kind == AVRO_STRING)
        avro_read_bytes(reader);
    else if (kind <= AVRO_DOUBLE || kind == AVRO_FIXED)
        wire_read_bytes(reader, kind == AVRO_FIXED ? schema->size : sizes[kind]);
    else
        return false;
    return true;
}

void avro_skip(const AvroSchema *schema, WireReader *reader) {
    if (schema->kind == AVRO_UNION) {
        size_t branch = read_index(reader, schema->parts.count);
        if (reader->failed)
            return;
        schema = schema->parts.items[branch].schema;
    }
    if (skip_flat(schema, reader))
        return;
    if (schema->kind != AVRO_RECORD) {
        skip_items(schema, reader);
        return;
    }
    FOR_EACH (part, schema->parts)
        avro_skip(part->schema, reader);
}

static void decode_number(const AvroDecoder *decoder, int64_t value, Column *column, size_t row) {
    const AvroSchema *schema = decoder->schema;
    TypeKind kind = decoder->type->kind;
    if (kind < TYPE_DATE) {
        column_set_integer(column, row, value);
        return;
    }
    if (kind == TYPE_DATE)
        column_set_date(column, row, value);
    else
        column_set_timestamp(column, row,
                             (Int128)value *
                                 (schema->unit_nanoseconds ? schema->unit_nanoseconds : 1000000));
    if (schema->is_local_time || (!decoder->time.clock && value >= 0))
        return;
    Column so_far = *column;
    so_far.count = row + 1;
    wall_clock_apply(kind == TYPE_TIMESTAMP ? decoder->time.clock : NULL, &so_far, row);
    if (decoder->time.has_hybrid_calendar)
        column_leave_hybrid_calendar(&so_far, row);
}

static void decode_bytes(Bytes bytes, Column *column, size_t row) {
    const Type *type = column->type;
    if (type->kind == TYPE_DECIMAL)
        column_set_decimal(column, row, (Decimal){big_integer_read(bytes), type->scale});
    else
        column_set_bytes(column, row, type->kind == TYPE_STRING ? bytes : text_fit(bytes, type));
}

static void decode_items(const AvroDecoder *decoder, WireReader *reader, Column *column,
                         size_t row) {
    Column *items = column->children[0];
    bool is_map = decoder->schema->kind == AVRO_MAP;
    size_t first = items->count;
    for (size_t count; (count = avro_read_count(reader));) {
        for (; count && !reader->failed; count--) {
            size_t item = column_extend(items, 1);
            if (is_map)
                column_set_bytes(items->children[0], item, avro_read_bytes(reader));
            avro_decode(decoder->targets[0].decoder, reader, is_map ? items->children[1] : items,
                        item);
        }
        reader->failed |= items->count > MOST_ITEMS;
    }
    ((ListEntry *)column->values)[row] = (ListEntry){first, items->count - first};
}

static void decode_record(const AvroDecoder *decoder, WireReader *reader, Column *column,
                          size_t row) {
    const AvroSchema *schema = decoder->schema;
    for (size_t i = 0; i < schema->parts.count; i++) {
        Target target = decoder->targets[i];
        if (target.decoder)
            avro_decode(target.decoder, reader, column->children[target.place], row);
        else
            avro_skip(schema->parts.items[i].schema, reader);
    }
    FOR_EACH (absence, decoder->absences) {
        if (absence->decoder)
            avro_decode(absence->decoder, &(WireReader){.bytes = absence->fallback},
                        column->children[absence->place], row);
        else
            column_set_null(column->children[absence->place], row);
    }
}

void avro_decode(const AvroDecoder *decoder, WireReader *reader, Column *column, size_t row) {
    if (decoder->schema->kind == AVRO_UNION || decoder->is_tagged) {
        size_t branch = decoder->schema->kind == AVRO_UNION
                            ? read_index(reader, decoder->schema->parts.count)
                            : 0;
        Target target = reader->failed ? (Target){0} : decoder->targets[branch];
        if (!target.decoder) {
            column_set_null(column, row);
            return;
        }
        if (decoder->is_tagged)
            column = column_choose(column, row, target.place);
        decoder = target.decoder;
    }
    const AvroSchema *schema = decoder->schema;
    size_t width = column->type->width_bytes;
    size_t symbol;
    switch (schema->kind) {
    case AVRO_BOOLEAN:
        column_set_integer(column, row, wire_read_big_endian(reader, 1) != 0);
        break;
    case AVRO_INT:
    case AVRO_LONG:
        decode_number(decoder, avro_read_long(reader), column, row);
        break;
    case AVRO_FLOAT:
    case AVRO_DOUBLE:
        real_set_bits(column->values, width, row,
                      width == sizeof(double) ? wire_read_little_endian(reader, sizeof(double))
                                              : wire_read_little_endian(reader, sizeof(float)));
        break;
    case AVRO_BYTES:
    case AVRO_STRING:
    case AVRO_FIXED:
        decode_bytes(schema->kind == AVRO_FIXED ? wire_read_bytes(reader, schema->size)
                                                : avro_read_bytes(reader),
                     column, row);
        break;
    case AVRO_ENUM:
        symbol = read_index(reader, schema->symbols.count);
        decode_bytes(reader->failed ? bytes_of("") : schema->symbols.items[symbol], column, row);
        break;
    case AVRO_RECORD:
        decode_record(decoder, reader, column, row);
        break;
    case AVRO_ARRAY:
    case AVRO_MAP:
        decode_items(decoder, reader, column, row);
        break;
    default:
        column_set_null(column, row);
    }
}
