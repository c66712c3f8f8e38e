#include "parse/quote.h"

void quote_name(Buffer *out, const char *name) {
    buffer_append_byte(out, '`');
    for (; *name; name++)
        buffer_append(out, *name == '`' ? bytes_of("``") : (Bytes){name, 1});
    buffer_append_byte(out, '`');
}

void quote_escape(Buffer *out, Bytes text) {
    static const char specials[] = "\t\n\r\\'";
    for (size_t i = 0; i < text.length; i++) {
        const char *special = memchr(specials, text.data[i], sizeof specials - 1);
        if (special)
            buffer_format(out, "\\%c", "tnr\\'"[special - specials]);
        else if ((uint8_t)text.data[i] < ' ')
            buffer_format(out, "\\u%04X", text.data[i]);
        else
            buffer_append_byte(out, text.data[i]);
    }
}

void quote_string(Buffer *out, Bytes text) {
    buffer_append_byte(out, '\'');
    quote_escape(out, text);
    buffer_append_byte(out, '\'');
}
