// The columns and the mapping of a table that was given none, from a sample of its rows.
#include "clients/hbase/admin.h"
#include "clients/hbase/regions.h"
#include "clients/hbase/scanner.h"
#include "storage/hbase/avro_cells.h"
#include "storage/hbase/definition.h"
#include "storage/store.h"
#include "types/text_parse.h"

#include <ctype.h>

enum {
    SAMPLED_REGIONS = 16,
    ROWS_PER_REGION = 500,
    MOST_COLUMNS_IN_FAMILY = 64, // with more, qualifiers are data, and the family is a MAP
    MOST_DECIMAL_DIGITS = 30,    // which leaves room for larger values than the sample's
};

// What all the values so far could be, the likeliest first.
typedef enum Guess {
    GUESS_BIGINT = 1,
    GUESS_DECIMAL = 2,
    GUESS_DOUBLE = 4,
    GUESS_BOOLEAN = 8,
    GUESS_DATE = 16,
    GUESS_TIMESTAMP = 32,
    GUESS_STRING = 64,
    GUESS_BINARY_LONG = 128,
    GUESS_BINARY_INT = 256,
} Guess;

typedef struct Evidence {
    unsigned ruled_out;
    int scale;
    size_t count;
} Evidence;

typedef struct FamilySample {
    const char *name;
    TextList qualifiers;
    Map evidence; // by qualifier
    Evidence values;
    bool has_odd_qualifier; // that a mapping cannot name
} FamilySample;

typedef struct Sample {
    Arena *arena;
    Evidence key;
    LIST(FamilySample) families;
} Sample;

static bool is_text(Bytes bytes) {
    for (size_t i = 0; i < bytes.length; i++) {
        if ((uint8_t)bytes.data[i] < ' ' && !isspace(bytes.data[i]))
            return false;
    }
    return bytes_are_utf8(bytes);
}

// A number with zeros before it is a code, which a numeric type would change.
static unsigned guess_number(Bytes text, int *scale) {
    Bytes digits = bytes_after(text, text.data[0] == '-');
    if (!digits.length || !ascii_is_digit(digits.data[0]) ||
        !ascii_is_digit(text.data[text.length - 1]) ||
        (digits.length > 1 && digits.data[0] == '0' && digits.data[1] != '.') ||
        !text_parse_double(text, &(double){0}))
        return 0;
    if (memchr(text.data, 'e', text.length) || memchr(text.data, 'E', text.length))
        return GUESS_DOUBLE;
    const char *point = memchr(text.data, '.', text.length);
    if (point && text.data + text.length - point - 1 > *scale)
        *scale = (int)(text.data + text.length - point - 1);
    bool is_whole = !point && text_parse_integer(text, INT64_MIN, INT64_MAX, &(int64_t){0});
    bool fits = digits.length + (size_t)*scale <= MOST_DECIMAL_DIGITS;
    return (is_whole ? GUESS_BIGINT : 0) | (fits ? GUESS_DECIMAL : 0) |
           (point || is_whole ? GUESS_DOUBLE : 0);
}

static void weigh(Evidence *evidence, Bytes value) {
    if (!value.length || bytes_equal(value, bytes_of("\\N")))
        return;
    unsigned possible = guess_number(value, &evidence->scale);
    if (bytes_equal(value, bytes_of("true")) || bytes_equal(value, bytes_of("false")))
        possible |= GUESS_BOOLEAN;
    if (value.length == strlen("2020-01-05") && text_parse_date(value, &(int32_t){0}))
        possible |= GUESS_DATE;
    possible |= text_parse_whole_timestamp(value, &(Int128){0}) ? GUESS_TIMESTAMP : 0;
    possible |= is_text(value) ? GUESS_STRING : 0;
    possible |= value.length == 8 ? GUESS_BINARY_LONG : value.length == 4 ? GUESS_BINARY_INT : 0;
    evidence->ruled_out |= ~possible;
    evidence->count++;
}

static const Type *type_from(Arena *arena, const Evidence *evidence, bool *is_binary) {
    static const TypeKind kinds[] = {TYPE_BIGINT, TYPE_DECIMAL,   TYPE_DOUBLE, TYPE_BOOLEAN,
                                     TYPE_DATE,   TYPE_TIMESTAMP, TYPE_STRING, TYPE_BIGINT,
                                     TYPE_INT,    TYPE_BINARY};
    unsigned possible = evidence->count ? ~evidence->ruled_out : GUESS_STRING;
    size_t best = (size_t)__builtin_ctz(possible | GUESS_BINARY_INT << 1);
    *is_binary = 1U << best > GUESS_STRING;
    return kinds[best] == TYPE_DECIMAL ? type_decimal(arena, DECIMAL_MAX_PRECISION, evidence->scale)
                                       : type_of(kinds[best]);
}

static bool can_be_named(Bytes qualifier) {
    for (size_t i = 0; i < qualifier.length; i++) {
        if ((uint8_t)qualifier.data[i] <= ' ' || strchr(",#*", qualifier.data[i]))
            return false;
    }
    return qualifier.length && bytes_are_utf8(qualifier);
}

static void note_cell(Sample *sample, FamilySample *family, const Cell *cell) {
    weigh(&family->values, cell->value);
    Evidence *evidence = map_get(&family->evidence, cell->qualifier);
    if (!evidence && family->qualifiers.count > MOST_COLUMNS_IN_FAMILY)
        return;
    if (!evidence) {
        evidence = ARENA_NEW(sample->arena, Evidence);
        map_put(sample->arena, &family->evidence, cell->qualifier, evidence);
        LIST_PUSH(sample->arena, family->qualifiers,
                  arena_copy_text(sample->arena, cell->qualifier));
        family->has_odd_qualifier |= !can_be_named(cell->qualifier);
    }
    weigh(evidence, cell->value);
}

static void note_row(Sample *sample, Bytes row, size_t salt_length) {
    weigh(&sample->key, bytes_after(cells_row(row), salt_length));
    for (Cell cell; cells_next(&row, &cell);) {
        FOR_EACH (family, sample->families) {
            if (bytes_equal(cell.family, bytes_of(family->name)))
                note_cell(sample, family, &cell);
        }
    }
}

static bool list_regions(HBaseClient *client, Arena *arena, KeyRangeList *regions, Error *error) {
    Bytes start = bytes_of("");
    do {
        const Region *region = hbase_locate(client, start, error);
        if (!region)
            return false;
        LIST_PUSH(arena, *regions, {start, region->keys.stop});
        start = region->keys.stop;
    } while (start.length);
    return true;
}

static bool take_sample(const HBaseTable *table, Sample *sample, Error *error) {
    KeyRangeList regions = {0};
    if (!list_regions(table->client, sample->arena, &regions, error))
        return false;
    size_t salt_length =
        !text_equal(properties_get(&table->options, "hbase.salt.buckets", "0"), "0");
    const HBaseQuery *query = ARENA_NEW(sample->arena, HBaseQuery);
    HBaseScanner *scanner = hbase_scanner_create(table->client, sample->arena);
    for (size_t i = 0; i < regions.count;
         i += (regions.count + SAMPLED_REGIONS - 1) / SAMPLED_REGIONS) {
        BytesList rows;
        hbase_scanner_start(scanner, (ScanRequest){.query = query,
                                                   .ranges = {regions.items + i, 1, 0},
                                                   .expected_rows = ROWS_PER_REGION});
        if (!hbase_scanner_next(scanner, &rows, error))
            return false;
        FOR_EACH (row, rows)
            note_row(sample, *row, salt_length);
    }
    hbase_scanner_stop(scanner);
    return true;
}

static void add_column(Table *table, const char *family, const char *qualifier, const Type *type,
                       Arena *arena) {
    char *name = arena_copy_lower(arena, bytes_of(*qualifier ? qualifier : family));
    if (*qualifier && fields_find(&table->storage.columns, name, &(size_t){0}))
        name = arena_copy_lower(arena, bytes_of(arena_format(arena, "%s_%s", family, qualifier)));
    for (char *next = name; *next; next++)
        *next = (char)(*next & 0x80 || isalnum(*next) ? *next : '_');
    const char *unique = name;
    for (int number = 2; fields_find(&table->storage.columns, unique, &(size_t){0}); number++)
        unique = arena_format(arena, "%s_%d", name, number);
    LIST_PUSH(arena, table->storage.columns, {unique, type, NULL});
}

static void propose_family(Table *table, FamilySample *family, Buffer *mapping, Arena *arena) {
    bool is_binary;
    if (family->has_odd_qualifier || !family->qualifiers.count ||
        family->qualifiers.count > MOST_COLUMNS_IN_FAMILY) {
        const Type *value = type_from(arena, &family->values, &is_binary);
        add_column(table, family->name, "", type_map(arena, type_of(TYPE_STRING), value), arena);
        buffer_format(mapping, ",%s:%s", family->name, is_binary ? "#s:b" : "");
        return;
    }
    texts_sort_unique(&family->qualifiers);
    FOR_EACH (qualifier, family->qualifiers) {
        const Evidence *evidence = map_get(&family->evidence, bytes_of(*qualifier));
        add_column(table, family->name, *qualifier, type_from(arena, evidence, &is_binary), arena);
        buffer_format(mapping, ",%s:%s%s", family->name, *qualifier, is_binary ? "#b" : "");
    }
}

static bool follow_entry(const Context *context, Table *table, const char *entry, Arena *arena,
                         Error *error) {
    char *family = arena_copy_text(arena, (Bytes){entry, strcspn(entry, "#")});
    char *qualifier = family + strcspn(family, ":");
    if (*qualifier)
        *qualifier++ = '\0';
    char *wildcard = strstr(qualifier, ".*");
    bool is_map = wildcard || !*qualifier;
    if (wildcard)
        *wildcard = '\0';
    Properties options = table_options(arena, table, &table->storage);
    const AvroCells *avro;
    if (!avro_cells_find(context, &options, bytes_of(family), bytes_of(qualifier), NULL, arena,
                         &avro, error))
        return false;
    const Type *type =
        type_of(!*family && text_equal(qualifier, "timestamp") ? TYPE_TIMESTAMP : TYPE_STRING);
    type = avro ? avro->schema->type : type;
    // This is how Hive names the columns that it makes.
    if (*family && *qualifier && properties_flag(&options, "hbase.struct.autogenerate", false))
        qualifier = arena_format(arena, "%s_%s", family, qualifier);
    add_column(table, family, qualifier,
               is_map ? type_map(arena, type_of(TYPE_STRING), type) : type, arena);
    return true;
}

// As in Hive, a mapping alone gives STRING columns, but for Avro cells.
static bool follow_mapping(const Context *context, Table *table, const char *mapping, Arena *arena,
                           Error *error) {
    TextList entries = store_entries(arena, mapping);
    if (!strstr(mapping, ":key"))
        add_column(table, "key", "", type_of(TYPE_STRING), arena);
    FOR_EACH (entry, entries) {
        if (!follow_entry(context, table, *entry, arena, error))
            return false;
    }
    return true;
}

static void announce(const Context *context, const Table *table, const char *mapping,
                     Arena *arena) {
    Buffer *columns = buffer_create(arena);
    FOR_EACH (column, table->storage.columns)
        buffer_format(columns, "%s%s %s", columns->length ? ", " : "", column->name,
                      type_name(arena, column->type));
    notices_add(context->notices,
                "from a sample, table \"%s\" got the columns (%s) and the mapping \"%s\"",
                table->name, buffer_text(columns), mapping);
}

bool hbase_propose_columns(const Context *context, Table *table, Arena *arena, Error *error) {
    Properties own = table_options(arena, table, &table->storage);
    const char *given = properties_get(&own, HBASE_MAPPING_PROPERTY, NULL);
    if (given)
        return follow_mapping(context, table, given, arena, error);
    if (table->kind != TABLE_EXTERNAL || mapping_uses_row_serde(table, &own))
        return true;
    const HBaseTable *stored = hbase_table_find(context, table, arena, error);
    TableSchema schema;
    if (!stored || !hbase_describe_table(stored->client, arena, &schema, error))
        return false;
    if (!schema.families.count)
        return error_set(error, "HBase has no table \"%s\" to take the columns from",
                         stored->client->table);
    Sample sample = {.arena = arena};
    FOR_EACH (family, schema.families)
        LIST_PUSH(arena, sample.families, {.name = family->name});
    if (!take_sample(stored, &sample, error))
        return false;
    // Only a STRING key is found by one get, whatever its text.
    sample.key.ruled_out |= GUESS_STRING - 1;
    bool is_binary;
    add_column(table, "key", "", type_from(arena, &sample.key, &is_binary), arena);
    Buffer *mapping = buffer_create(arena);
    buffer_append_text(mapping, is_binary ? ":key#b" : ":key");
    FOR_EACH (family, sample.families)
        propose_family(table, family, mapping, arena);
    properties_set(arena, &table->storage.serde_properties, HBASE_MAPPING_PROPERTY,
                   buffer_bytes(mapping));
    announce(context, table, buffer_text(mapping), arena);
    return true;
}
