// Between UTF-8 and the character set that a SerDe's property serialization.encoding names.
#pragma once

#include "base/buffer.h"
#include "base/properties.h"

// One thread uses it at a time.
typedef struct Charset Charset;

// Gives NULL for UTF-8, whose bytes are kept as they are.
MUST_CHECK bool charset_open(const Properties *options, Arena *arena, Charset **charset,
                             Error *error);
// Whether its line break is other than ASCII's, as in UTF-16 and EBCDIC.
bool charset_is_foreign(const Charset *charset);
// Java's "UTF-16", which starts each record with a byte-order mark.
bool charset_marks_records(const Charset *charset);

// As in Java, a byte that is not of the set becomes U+FFFD. Both return how many did.
size_t charset_decode(Charset *charset, Bytes text, Buffer *utf8);
// For a text that comes in pieces: leaves in `text` what has to wait for the next one.
size_t charset_decode_piece(Charset *charset, Bytes *text, bool is_first, bool is_last,
                            Buffer *utf8);
// Fails if the set lacks one of the characters.
MUST_CHECK bool charset_encode(Charset *charset, Bytes utf8, Buffer *text, Error *error);
