// How values look to a TRANSFORM script.
#include "functions/row.h"
#include "functions/tables.h"
#include "types/text_format.h"

static const char plain[] = "\\\t\n\r";
static const char escaped[] = "\\tnr";

static bool print_value(Row *row) {
    text_append_json(row->buffer, row->arguments[0], row->index, row_zone(row));
    return return_buffer(row);
}

static bool escape(Row *row) {
    Bytes text = row_text(row, 0);
    for (size_t i = 0; i < text.length; i++) {
        const char *special = memchr(plain, text.data[i], sizeof plain - 1);
        if (special)
            buffer_append_byte(row->buffer, '\\');
        buffer_append_byte(row->buffer, *(special ? escaped + (special - plain) : text.data + i));
    }
    return return_buffer(row);
}

static bool unescape(Row *row) {
    Bytes text = row_text(row, 0);
    for (size_t i = 0; i < text.length; i++) {
        const char *special = text.data[i] == '\\' && i + 1 < text.length
                                  ? memchr(escaped, text.data[i + 1], sizeof escaped - 1)
                                  : NULL;
        buffer_append_byte(row->buffer, *(special ? plain + (special - escaped) : text.data + i));
        i += special != NULL;
    }
    return return_buffer(row);
}

const Function script_text_functions[] = {
    SCALAR("$print", "$print(a)", "A nested value as the command line prints it.", "any -> string",
           print_value, .needs_zone = true),
    SCALAR("$escape", "$escape(text)", "Writes tabs, line breaks and backslashes as escapes.",
           "string -> string", escape),
    SCALAR("$unescape", "$unescape(text)", "The reverse of $escape.", "string -> string", unescape),
    {0},
};
