// TEXTFILE: a record on each line, perhaps compressed as the file's suffix says. In contrib's
// Base64 format, each line is a record's Base64.
#pragma once

#include "formats/format.h"
#include "serde/coding.h"

typedef struct TextLayout {
    int64_t header_count;
    int64_t footer_count;
    Bytes delimiter; // empty for line breaks
} TextLayout;

MUST_CHECK bool text_layout_read(const RowSchema *schema, TextLayout *layout, Error *error);
// Fails if a file that starts so is clearly something else.
MUST_CHECK bool text_check_start(Bytes start, Error *error);

void *text_open_reader(const RowSchema *schema, const ReadRequest *request, Arena *arena,
                       Error *error);
void *text_open_base64_reader(const RowSchema *schema, const ReadRequest *request, Arena *arena,
                              Error *error);
bool text_start_split(void *reader, const FileSplit *split, Arena *arena, Error *error);
bool text_next_batch(void *reader, size_t *row_count, Error *error);
const Column *text_read_column(void *reader, size_t column, Selection rows, Arena *arena,
                               Error *error);
uint64_t text_row_offset(const void *reader, size_t row);

void *text_open_writer(const RowSchema *schema, Arena *arena, Error *error);
void *text_open_base64_writer(const RowSchema *schema, Arena *arena, Error *error);
const char *text_suffix(const void *writer);
bool text_start_file(void *writer, FormatFile *file, Error *error);
bool text_write(void *writer, FormatFile *file, const Batch *batch, Selection rows, Error *error);
bool text_flush(void *writer, FormatFile *file, Error *error);
bool text_finish_file(void *writer, FormatFile *file, Error *error);
