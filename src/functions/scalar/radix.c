// Numbers and bytes in other bases.
#include "base/radix.h"

#include "base/characters.h"
#include "functions/row.h"
#include "functions/tables.h"

static bool hex(Row *row) {
    if (type_is_integer(row->arguments[0]->type))
        buffer_append_in_base(row->buffer, (uint64_t)row_integer(row, 0), 16, true);
    else
        buffer_append_hex(row->buffer, row_text(row, 0), true);
    return return_buffer(row);
}

static bool refine_hex(Call *call, Error *error UNUSED) {
    if (!type_is_integer(call->argument_types[0]) &&
        call->argument_types[0]->layout != LAYOUT_STRING)
        call->argument_types[0] = type_of(TYPE_STRING);
    return true;
}

static bool unhex(Row *row) {
    Bytes text = row_text(row, 0);
    unsigned byte = 0;
    for (size_t i = 0; i < text.length; i++) {
        if (digit_value(text.data[i]) >= 16)
            return return_null(row);
        byte = byte << 4 | digit_value(text.data[i]);
        if ((text.length - i) % 2)
            buffer_append_byte(row->buffer, (char)byte);
    }
    return return_buffer(row);
}

static bool binary_digits(Row *row) {
    buffer_append_in_base(row->buffer, (uint64_t)row_integer(row, 0), 2, true);
    return return_buffer(row);
}

// Stops at the first byte that is no digit. Too large a number reads as the largest.
static uint64_t read_in_base(Bytes text, unsigned base) {
    uint64_t value = 0;
    for (size_t i = 0; i < text.length && digit_value(text.data[i]) < base; i++) {
        if (__builtin_mul_overflow(value, base, &value) ||
            __builtin_add_overflow(value, digit_value(text.data[i]), &value))
            return UINT64_MAX;
    }
    return value;
}

static bool convert_base(Row *row) {
    Bytes text = row_text(row, 0);
    int64_t from = row_integer(row, 1);
    bool is_signed = row_integer(row, 2) < 0;
    uint64_t to = is_signed ? -(uint64_t)row_integer(row, 2) : (uint64_t)row_integer(row, 2);
    if (!text.length || from < 2 || from > MAX_BASE || to < 2 || to > MAX_BASE)
        return return_null(row);
    bool is_negative = text.data[0] == '-';
    uint64_t value = read_in_base(bytes_after(text, is_negative), (unsigned)from);
    bool has_top_bit = value > INT64_MAX;
    if (is_signed && (is_negative || has_top_bit))
        buffer_append_byte(row->buffer, '-');
    if (is_signed ? has_top_bit : is_negative)
        value = !is_signed && has_top_bit ? UINT64_MAX : -value;
    buffer_append_in_base(row->buffer, value, (unsigned)to, true);
    return return_buffer(row);
}

const Function radix_functions[] = {
    SCALAR("hex", "hex(integer or text)", "The number or the bytes in hexadecimal.",
           "primitive -> string", hex, .refine = refine_hex),
    SCALAR("unhex", "unhex(text)", "The bytes that hexadecimal digits stand for.",
           "string -> binary", unhex),
    SCALAR("bin", "bin(integer)", "The number in binary.", "bigint -> string", binary_digits),
    SCALAR("conv", "conv(digits, from_base, to_base)",
           "A 64-bit number in another base; signed if that base is negative.",
           "string int int -> string", convert_base),
    {0},
};
