// RegexSerDe: each group of a regular expression that matches the whole record is a column. The
// one in contrib also writes, by a format string.
#include "base/characters.h"
#include "base/java_regex.h"
#include "serde/builtins.h"
#include "serde/field_table.h"
#include "types/text_format.h"

#include <stdlib.h>

enum {
    WIDEST_FIELD = 1 << 16
};

// Text, and then perhaps a column: "%2$-10s".
typedef struct FormatPiece {
    Bytes text;
    bool has_column;
    size_t column;
    long width; // negative to pad on the right
} FormatPiece;

typedef struct RegexSerde {
    FieldTable table;
    const Regex *regex; // NULL if the table can only be written
    Matcher *matcher;
    LIST(FormatPiece) format;
    Buffer *value;
} RegexSerde;

static bool compile(RegexSerde *serde, Bytes pattern, Arena *arena, Error *error) {
    const RowSchema *schema = serde->table.schema;
    if (!regex_compile(arena, pattern, error))
        return error_prefix(error, "input.regex");
    Buffer *whole = buffer_create(arena);
    buffer_append_text(whole,
                       properties_flag(&schema->options, "input.regex.case.insensitive", false)
                           ? "(?si)\\A(?:"
                           : "(?s)\\A(?:");
    buffer_append(whole, pattern);
    buffer_append_text(whole, ")\\z");
    serde->regex = regex_compile_thoroughly(arena, buffer_bytes(whole), error);
    serde->matcher = matcher_create(arena);
    return serde->regex != NULL;
}

static bool read_specifier(const char **next, size_t *unnumbered, FormatPiece *piece) {
    char *end;
    piece->has_column = true;
    piece->width = strtol(*next, &end, 10);
    if (*end == '$') {
        piece->column = (size_t)piece->width - 1;
        piece->width = strtol(end + 1, &end, 10);
    } else {
        piece->column = (*unnumbered)++;
    }
    *next = end + 1;
    return *end == 's' && piece->width > -WIDEST_FIELD && piece->width < WIDEST_FIELD;
}

static bool read_format(RegexSerde *serde, const char *next, Arena *arena, Error *error) {
    size_t column_count = serde->table.schema->columns.count;
    for (size_t unnumbered = 0; *next;) {
        FormatPiece piece = {.text = {next, strcspn(next, "%")}};
        next += piece.text.length;
        if (*next && next[1] == '%') {
            piece.text.length++;
            next += 2;
        } else if (*next++ == '\0') {
            next--;
        } else if (!read_specifier(&next, &unnumbered, &piece) || piece.column >= column_count) {
            return error_set(error,
                             "output.format.string can only have %%%%, %%s, and %%1$s to %%%zu$s, "
                             "each perhaps with a width",
                             column_count);
        }
        LIST_PUSH(arena, serde->format, piece);
    }
    return true;
}

static RegexSerde *open_regex(const RowSchema *schema, bool is_contrib, Arena *arena,
                              Error *error) {
    const LazyCodec *codec =
        lazy_codec_create_plain(schema->context, &schema->options, arena, error);
    if (!codec)
        return NULL;
    FOR_EACH (field, schema->columns) {
        if (type_is_nested(field->type)) {
            error_set(error, "RegexSerDe cannot have column \"%s\" of the nested type %s",
                      field->name, type_name(arena, field->type));
            return NULL;
        }
    }
    RegexSerde *serde =
        ARENA_MAKE(arena, RegexSerde, .table = field_table_create(schema, codec, arena),
                   .value = buffer_create(arena));
    const Property *pattern = properties_find(&schema->options, "input.regex");
    const char *format =
        is_contrib ? properties_get(&schema->options, "output.format.string", "") : "";
    if (!pattern && !*format) {
        error_set(error, "RegexSerDe needs the SerDe property input.regex");
        return NULL;
    }
    return (!pattern || compile(serde, pattern->value, arena, error)) &&
                   read_format(serde, format, arena, error)
               ? serde
               : NULL;
}

static void *open_serde(const RowSchema *schema, Arena *arena, Error *error) {
    return open_regex(schema, false, arena, error);
}

static void *open_contrib_serde(const RowSchema *schema, Arena *arena, Error *error) {
    return open_regex(schema, true, arena, error);
}

// As in Hive, such a table can be made, and its expression put right later.
static bool check_groups(const RegexSerde *serde, Error *error) {
    size_t column_count = serde->table.schema->columns.count;
    if (!serde->regex)
        return error_set(error, "RegexSerDe needs the SerDe property input.regex");
    if (regex_group_count(serde->regex) == column_count)
        return true;
    error_set(error, "input.regex has %zu groups, but the table has %zu columns",
              regex_group_count(serde->regex), column_count);
    return error_hint(error, "write a group that is no column as (?:...).");
}

// `start` is the record's, in the batch's data.
static void take_groups(const RegexSerde *serde, uint32_t start, size_t row) {
    const size_t *bounds = matcher_bounds(serde->matcher) + 2;
    for (size_t column = 0, count = serde->table.needed_count; column < count;
         column++, bounds += 2) {
        Span span = {start + (uint32_t)bounds[0], start + (uint32_t)bounds[1] + 1};
        field_table_set(&serde->table, row, column, bounds[0] == SIZE_MAX ? (Span){0} : span);
    }
}

static bool start_batch(void *opaque, Records *records, Error *error) {
    RegexSerde *serde = opaque;
    FieldTable *table = &serde->table;
    Unreadable unmatched = {0};
    if (!check_groups(serde, error))
        return false;
    table->data = records->data;
    for (size_t row = 0; row < records->count; row++) {
        bool is_found;
        records->failed = row;
        matcher_start(serde->matcher, serde->regex, records_bytes(records, row));
        if (!matcher_find(serde->matcher, &is_found, error))
            return false;
        if (is_found) {
            take_groups(serde, records_span(records, row).start, row);
            continue;
        }
        field_table_clear(table, row, 0);
        if (!unmatched.count++)
            unmatched.example = records_bytes(records, row);
    }
    notices_count_records(table->schema->context->notices, table->schema->table_name,
                          "did not match input.regex and became NULL", unmatched.count,
                          unmatched.example);
    return true;
}

static void append_piece(const RegexSerde *serde, const FormatPiece *piece, const Column *column,
                         size_t row, Buffer *buffer) {
    const LazyCodec *codec = serde->table.codec;
    serde->value->length = 0;
    if (column_is_null(column, row))
        buffer_append(serde->value, codec->has_null_text ? codec->null_text : bytes_of("null"));
    else
        text_append_value(serde->value, column, row, codec->zone);
    size_t width = (size_t)labs(piece->width);
    size_t padding =
        width ? width - min_size(width, character_count(buffer_bytes(serde->value))) : 0;
    buffer_append_repeated(buffer, ' ', piece->width > 0 ? padding : 0);
    buffer_append(buffer, buffer_bytes(serde->value));
    buffer_append_repeated(buffer, ' ', piece->width < 0 ? padding : 0);
}

static bool write_record(void *opaque, const Batch *batch, size_t row, RecordSink sink,
                         Error *error) {
    const RegexSerde *serde = opaque;
    size_t start = sink.buffer->length;
    if (!serde->format.count)
        return error_set(error,
                         "RegexSerDe needs the SerDe property output.format.string to write");
    FOR_EACH (piece, serde->format) {
        buffer_append(sink.buffer, piece->text);
        if (piece->has_column)
            append_piece(serde, piece, batch->columns[piece->column], row, sink.buffer);
    }
    return sink_check_line(sink, bytes_after(buffer_bytes(sink.buffer), start), error);
}

#define REGEX_METHODS                                                   \
    .name = "RegexSerDe", .choose_columns = field_table_choose_columns, \
    .start_batch = start_batch, .read_column = field_table_read_column

const Serde regex_serde = {.open = open_serde, REGEX_METHODS};
const Serde contrib_regex_serde = {
    .open = open_contrib_serde, .write_record = write_record, REGEX_METHODS};
