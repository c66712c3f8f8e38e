// Hiding letters and digits.
#include "base/characters.h"
#include "functions/row.h"
#include "functions/tables.h"
#include "types/text_parse.h"

enum {
    UNMASKED = -1,
    DEFAULT_COUNT = 4
};

// The options, in the order of the arguments.
typedef enum MaskOption {
    MASK_UPPER,
    MASK_LOWER,
    MASK_DIGIT,
    MASK_OTHER,
    MASK_NUMBER,
    MASK_DAY,
    MASK_MONTH,
    MASK_YEAR
} MaskOption;

// Which characters are masked: all, or those that are, or are not, among the first or last few.
typedef struct MaskRange {
    bool has_count;
    bool is_from_end;
    bool shows;
} MaskRange;

static int64_t read_option(const Row *row, MaskOption option, int64_t fallback) {
    size_t argument = 1 + ((const MaskRange *)row_detail(row))->has_count + option;
    if (!row_has(row, argument))
        return fallback;
    if (type_is_integer(row->arguments[argument]->type))
        return row_integer(row, argument);
    Bytes text =
        type_is_text(row->arguments[argument]->type) ? row_text(row, argument) : (Bytes){0};
    if (!text.length)
        return fallback;
    return option >= MASK_NUMBER ? text.data[0] - '0' : code_point_of(take_character(&text));
}

static bool is_masked(const Row *row, size_t position, size_t length) {
    const MaskRange *range = row_detail(row);
    if (!range->has_count)
        return true;
    int64_t count = row_has(row, 1) ? row_integer(row, 1) : DEFAULT_COUNT;
    return ((int64_t)(range->is_from_end ? length - 1 - position : position) < count) !=
           range->shows;
}

static bool mask_text(const Row *row) {
    int64_t masks[] = {read_option(row, MASK_UPPER, 'X'), read_option(row, MASK_LOWER, 'x'),
                       read_option(row, MASK_DIGIT, 'n'), read_option(row, MASK_OTHER, UNMASKED)};
    Bytes text = row_text(row, 0);
    const Type *type = row->arguments[0]->type;
    // A CHAR's padding is masked too.
    size_t length = type->kind == TYPE_CHAR ? type->length : character_count(text);
    for (size_t position = 0; position < length; position++) {
        Bytes character = text.length ? take_character(&text) : bytes_of(" ");
        utf8proc_category_t category = category_of(code_point_of(character));
        int64_t mask = masks[category == UTF8PROC_CATEGORY_LU   ? MASK_UPPER
                             : category == UTF8PROC_CATEGORY_LL ? MASK_LOWER
                             : category == UTF8PROC_CATEGORY_ND ? MASK_DIGIT
                                                                : MASK_OTHER];
        if (mask != UNMASKED && is_masked(row, position, length))
            buffer_append_code_point(row->buffer, (int32_t)mask);
        else
            buffer_append(row->buffer, character);
    }
    return return_text(row, type->length ? text_fit(buffer_bytes(row->buffer), row->result->type)
                                         : buffer_bytes(row->buffer));
}

static bool mask_integer(const Row *row) {
    int64_t mask = read_option(row, MASK_NUMBER, 1);
    Int128 value = row_integer(row, 0);
    size_t length = 1;
    while (!decimal_fits(value, (int)length))
        length++;
    Int128 magnitude = value < 0 ? -value : value;
    Int128 masked = 0;
    for (size_t i = 0; i < length; i++) {
        Int128 digit = magnitude / decimal_powers[length - 1 - i] % 10;
        masked = masked * 10 + (!is_masked(row, i, length) ? digit
                                : mask >= 0 && mask <= 9   ? mask
                                                           : 1);
    }
    return return_integer(row, value < 0 ? -masked : masked);
}

// The month counts from 0, as in Java.
static bool mask_date(const Row *row) {
    CivilDate date = calendar_date((int32_t)row_integer(row, 0));
    int64_t day = read_option(row, MASK_DAY, 1);
    int64_t month = read_option(row, MASK_MONTH, 0);
    int64_t year = read_option(row, MASK_YEAR, 0);
    if (day != UNMASKED)
        date.day = day >= 1 && day <= 31 ? (int32_t)day : 1;
    if (month != UNMASKED)
        date.month = month >= 0 && month <= 11 ? (int32_t)month + 1 : 1;
    if (year != UNMASKED)
        date.year = year >= 0 && year <= 9999 ? (int32_t)year : 0;
    return return_integer(row, calendar_days(date));
}

static bool mask(Row *row) {
    const Type *type = row->arguments[0]->type;
    if (!row_has(row, 0))
        return return_null(row);
    if (type_is_text(type))
        return mask_text(row);
    if (type_is_integer(type))
        return mask_integer(row);
    return type->kind == TYPE_DATE ? mask_date(row) : return_null(row);
}

// A CHAR or VARCHAR comes back at its greatest length.
static bool refine_mask(Call *call, Error *error UNUSED) {
    if (type_is_text(call->result_type))
        call->result_type = type_of(call->result_type->kind);
    return true;
}

#define MASK_OPTIONS "upper, lower, digit, other, number, day, month, year"
#define PARTIAL_MASK(name, summary, ...)                                        \
    SCALAR(name, name "(value[, count, " MASK_OPTIONS "])", summary,            \
           "primitive int? primitive* -> first", mask,                          \
           .detail = &(const MaskRange){true, __VA_ARGS__}, .sees_nulls = true, \
           .refine = refine_mask)

const Function mask_functions[] = {
    SCALAR("mask", "mask(value[, " MASK_OPTIONS "])",
           "The value with letters as X and x, and digits as n.", "primitive primitive* -> first",
           mask, .detail = &(const MaskRange){0}, .sees_nulls = true, .refine = refine_mask),
    PARTIAL_MASK("mask_first_n", "Masks the first characters, 4 by default.", false, false),
    PARTIAL_MASK("mask_last_n", "Masks the last characters, 4 by default.", true, false),
    PARTIAL_MASK("mask_show_first_n", "Masks all but the first characters, 4 by default.", false,
                 true),
    PARTIAL_MASK("mask_show_last_n", "Masks all but the last characters, 4 by default.", true,
                 true),
    {0},
};
