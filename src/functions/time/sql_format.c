#include "functions/time/sql_format.h"

#include "base/characters.h"
#include "functions/tables.h"
#include "functions/time/moment.h"
#include "types/text_parse.h"
#include "types/time_pattern.h"

#include <strings.h>

// Where one word starts another, the longer comes first.
static const struct {
    const char *word;
    SqlField field;
    int width;
} words[] = {
    {"yyyy", SQL_YEAR, 4},
    {"yyy", SQL_YEAR, 3},
    {"yy", SQL_YEAR, 2},
    {"y", SQL_YEAR, 1},
    {"rrrr", SQL_ROUNDED_YEAR, 4},
    {"rr", SQL_ROUNDED_YEAR, 2},
    {"iyyy", SQL_ISO_YEAR, 4},
    {"iyy", SQL_ISO_YEAR, 3},
    {"iy", SQL_ISO_YEAR, 2},
    {"iw", SQL_ISO_WEEK, 2},
    {"id", SQL_ISO_WEEKDAY, 2},
    {"i", SQL_ISO_YEAR, 1},
    {"q", SQL_QUARTER, 1},
    {"month", SQL_MONTH_NAME, 9},
    {"mon", SQL_MONTH_NAME, 3},
    {"mm", SQL_MONTH, 2},
    {"ww", SQL_WEEK, 2},
    {"w", SQL_WEEK_OF_MONTH, 1},
    {"day", SQL_WEEKDAY_NAME, 9},
    {"dy", SQL_WEEKDAY_NAME, 3},
    {"ddd", SQL_DAY_OF_YEAR, 3},
    {"dd", SQL_DAY, 2},
    {"d", SQL_WEEKDAY, 1},
    {"hh24", SQL_HOUR, 2},
    {"hh12", SQL_HOUR_OF_HALF, 2},
    {"hh", SQL_HOUR_OF_HALF, 2},
    {"a.m.", SQL_HALF_OF_DAY, 4},
    {"p.m.", SQL_HALF_OF_DAY, 4},
    {"am", SQL_HALF_OF_DAY, 2},
    {"pm", SQL_HALF_OF_DAY, 2},
    {"mi", SQL_MINUTE, 2},
    {"sssss", SQL_SECOND_OF_DAY, 5},
    {"ss", SQL_SECOND, 2},
    {"ff", SQL_FRACTION, 0},
    {"tzh", SQL_ZONE_HOUR, 3},
    {"tzm", SQL_ZONE_MINUTE, 2},
    {"t", SQL_TEXT, 1},
    {"z", SQL_TEXT, 1},
};

static bool accept(Bytes *text, const char *word) {
    bool is_there =
        text->length >= strlen(word) && strncasecmp(text->data, word, strlen(word)) == 0;
    *text = bytes_after(*text, is_there ? strlen(word) : 0);
    return is_there;
}

static bool take_quoted(Bytes *text, Arena *arena, SqlToken *token) {
    Buffer *plain = buffer_create(arena);
    while (text->length && !accept(text, "\"")) {
        if (bytes_start_with(*text, bytes_of("\\\"")))
            accept(text, "\\");
        buffer_append(plain, take_character(text));
        if (!text->length)
            return false;
    }
    token->text = buffer_bytes(plain);
    return true;
}

static bool take_token(Bytes *text, Arena *arena, SqlToken *token) {
    const char *start = text->data;
    if (accept(text, "\""))
        return take_quoted(text, arena, token);
    while (text->length && text->data[0] && strchr("-./,';: ", text->data[0]))
        *text = bytes_after(*text, 1);
    token->field = SQL_SEPARATOR;
    for (size_t i = 0; text->data == start && i < COUNT_OF(words); i++) {
        token->field = words[i].field;
        token->width = accept(text, words[i].word) ? words[i].width : 0;
    }
    if (token->field == SQL_FRACTION && text->length && text->data[0] >= '1' &&
        text->data[0] <= '9')
        token->width = take_character(text).data[0] - '0';
    token->text = bytes_between(start, text->data);
    if (token->field == SQL_TEXT && token->width)
        token->text = bytes_of(ascii_lower(*start) == 't' ? "T" : "Z");
    return text->data > start;
}

static const void *compile(Arena *arena, Bytes whole, Error *error) {
    SqlPattern *pattern = ARENA_NEW(arena, SqlPattern);
    for (Bytes text = whole; text.length;) {
        if (accept(&text, "fx")) {
            pattern->is_exact = true;
            continue;
        }
        SqlToken token = {.is_unpadded = accept(&text, "fm")};
        if (!take_token(&text, arena, &token)) {
            error_format(error, "the format \"%.*s\" cannot be read from \"%.*s\" on",
                         BYTES_FORMAT(whole), BYTES_FORMAT(text));
            return NULL;
        }
        pattern->has[token.field] = true;
        LIST_PUSH(arena, pattern->tokens, token);
    }
    return pattern;
}

int32_t first_iso_day(int32_t year) {
    int32_t fourth = calendar_days((CivilDate){year, 1, 4});
    return fourth - weekday_of(fourth);
}

static void split_time(Int128 timestamp, int32_t values[SQL_FIELD_COUNT]) {
    DayTime time = timestamp_split(timestamp);
    CivilDate date = calendar_date(time.days);
    int32_t weekday = weekday_of(time.days);
    values[SQL_YEAR] = values[SQL_ROUNDED_YEAR] = date.year;
    values[SQL_ISO_YEAR] = calendar_date(time.days - weekday + 3).year;
    values[SQL_ISO_WEEK] = (time.days - first_iso_day(values[SQL_ISO_YEAR])) / 7 + 1;
    values[SQL_ISO_WEEKDAY] = values[SQL_WEEKDAY_NAME] = weekday + 1;
    values[SQL_WEEKDAY] = (weekday + 1) % 7 + 1;
    values[SQL_QUARTER] = (date.month + 2) / 3;
    values[SQL_MONTH] = values[SQL_MONTH_NAME] = date.month;
    values[SQL_DAY] = date.day;
    values[SQL_DAY_OF_YEAR] = time.days - calendar_days((CivilDate){date.year, 1, 1}) + 1;
    values[SQL_WEEK] = (values[SQL_DAY_OF_YEAR] + 6) / 7;
    values[SQL_WEEK_OF_MONTH] = (date.day + 6) / 7;
    values[SQL_HOUR] = time.second_of_day / 3600;
    values[SQL_HOUR_OF_HALF] = (values[SQL_HOUR] + 11) % 12 + 1;
    values[SQL_HALF_OF_DAY] = values[SQL_HOUR] / 12;
    values[SQL_MINUTE] = time.second_of_day / 60 % 60;
    values[SQL_SECOND] = time.second_of_day % 60;
    values[SQL_SECOND_OF_DAY] = time.second_of_day;
    values[SQL_FRACTION] = time.nanosecond;
}

static void append_name(Buffer *buffer, const SqlToken *token, const char *name) {
    bool is_half = token->field == SQL_HALF_OF_DAY;
    size_t length = min_size(strlen(name), (size_t)token->width);
    for (size_t i = 0; i < length; i++) {
        char model = token->text.data[i && !is_half && token->text.data[0] < 'a'];
        buffer_append_byte(buffer,
                           (char)(model < 'a' ? ascii_upper(name[i]) : ascii_lower(name[i])));
    }
    buffer_append_repeated(buffer, ' ', token->is_unpadded ? 0 : (size_t)token->width - length);
}

static void append_fraction(Buffer *buffer, const SqlToken *token, int32_t nanoseconds) {
    size_t start = buffer->length;
    time_append_digits(buffer, nanoseconds, 9);
    buffer->length = start + (token->width ? (size_t)token->width : 9);
    while (!token->width && buffer->length > start + 1 && buffer->data[buffer->length - 1] == '0')
        buffer->length--;
}

static void append_token(Buffer *buffer, const SqlToken *token, int32_t value) {
    static const char *const halves[2][2] = {{"am", "pm"}, {"a.m.", "p.m."}};
    if (token->field <= SQL_SEPARATOR)
        buffer_append(buffer, token->text);
    else if (token->field == SQL_MONTH_NAME)
        append_name(buffer, token, month_names[value - 1]);
    else if (token->field == SQL_WEEKDAY_NAME)
        append_name(buffer, token, weekday_names[value - 1]);
    else if (token->field == SQL_HALF_OF_DAY)
        append_name(buffer, token, halves[token->width == 4][value]);
    else if (token->field == SQL_FRACTION)
        append_fraction(buffer, token, value);
    else
        time_append_digits(buffer, value % (int32_t)decimal_powers[token->width],
                           token->is_unpadded ? 1 : (size_t)token->width);
}

static bool write_time(Row *row) {
    const SqlPattern *pattern = row->prepared[1];
    int32_t values[SQL_FIELD_COUNT] = {0};
    split_time(row_wall_clock(row, 0, NULL), values);
    FOR_EACH (token, pattern->tokens)
        append_token(row->buffer, token, values[token->field]);
    return return_text(row, text_fit(buffer_bytes(row->buffer), row->result->type));
}

static bool convert(Row *row) {
    if (!row_has(row, 0))
        return return_null(row);
    return type_is_text(row->result->type) ? write_time(row) : sql_pattern_read(row);
}

static bool is_date_or_timestamp(const Type *type) {
    return type->kind == TYPE_DATE || type->kind == TYPE_TIMESTAMP;
}

static bool refine_cast(Call *call, Error *error) {
    const SqlPattern *pattern = ((const BoundSignature *)call->data)->prepared[1];
    const Type *from = call->argument_types[0];
    const Type *to = call->result_type = call->argument_types[2];
    if (pattern && is_date_or_timestamp(to) && (type_is_text(from) || from->kind == TYPE_VOID))
        return sql_pattern_check_for_reading(pattern, error);
    if (!pattern || !type_is_text(to) || !(is_date_or_timestamp(from) || from->kind == TYPE_VOID))
        return error_set(error, "CAST with a FORMAT is between a string and a DATE or TIMESTAMP");
    return !(pattern->has[SQL_ZONE_HOUR] || pattern->has[SQL_ZONE_MINUTE]) ||
           error_set(error, "the format has TZH or TZM, but the value has no time zone");
}

const Function sql_format_functions[] = {
    SCALAR("$cast_format", "CAST(a AS type FORMAT pattern)", "The third argument gives the type.",
           "any string any", convert, .refine = refine_cast, .prepare[1] = compile,
           .sees_nulls = true),
    {0},
};
