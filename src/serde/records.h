// What a container hands to a SerDe: records in one piece of memory, perhaps with their fields
// found.
#pragma once

#include "types/column.h"

enum {
    // This many bytes before and after the data can be read, so that loads need no bounds.
    RECORDS_PADDING = 64,
};

// How the fields of a record are told apart. In a zeroed one they are not.
typedef struct FieldSyntax {
    bool has_separator;
    bool has_quote;  // then a line break inside quotes does not end the record
    bool has_escape; // of a quote
    char separator;
    char quote;
    char escape;
} FieldSyntax;

// A piece of the data. One byte, which is not part of it, lies between its end and `next`.
// A zeroed span is a missing piece.
typedef struct Span {
    uint32_t start;
    uint32_t next;
} Span;

// Each two neighbouring marks are a Span. Record r runs from marks[firsts[r]] to marks[lasts[r]].
typedef struct Records {
    const char *data;
    size_t count; // at most BATCH_ROWS
    const uint32_t *marks;
    const uint32_t *firsts;
    const uint32_t *lasts;
    // Whether there is also a mark after each separator of the SerDe's FieldSyntax that is not in
    // quotes. A container that looks at every byte anyway finds them on its way. Any quote then
    // starts or ends a field or is doubled, and there is no escape.
    bool has_fields;
    bool has_doubled_quotes;
    const uint32_t *origins; // if the SerDe dropped records, the old index of each that is left
    size_t failed;           // the record that made start_batch fail
} Records;

static inline size_t records_origin(const Records *records, size_t record) {
    return records->origins ? records->origins[record] : record;
}

static inline Span span_between(const char *data, const char *start, const char *end) {
    return (Span){(uint32_t)(start - data), (uint32_t)(end - data) + 1};
}

static inline Bytes span_bytes(const char *data, Span span) {
    return (Bytes){data + span.start, span.next - span.start - 1};
}

static inline Span records_span(const Records *records, size_t record) {
    return (Span){records->marks[records->firsts[record]], records->marks[records->lasts[record]]};
}

static inline Bytes records_bytes(const Records *records, size_t record) {
    return span_bytes(records->data, records_span(records, record));
}

// A buffer whose contents are padded as Records.data is: clear it, append, then take its bytes.
void padded_clear(Buffer *buffer);
Bytes padded_bytes(Buffer *buffer);

// Records that are being collected, either in `bytes` or as spans of other memory.
typedef struct RecordList {
    Buffer *bytes;
    size_t count;
    Span spans[BATCH_ROWS];
    uint32_t firsts[BATCH_ROWS];
    uint32_t lasts[BATCH_ROWS];
} RecordList;

RecordList *record_list_create(Arena *arena);
void record_list_clear(RecordList *list);
// Adds the record that has been appended to `bytes` since its length was `start`.
void record_list_end_record(RecordList *list, size_t start);
Records record_list_records(RecordList *list);
Records record_list_over(const RecordList *list, const char *data);

// As string_view_of, for bytes that can be read 16 beyond their start.
static inline StringView string_view_of_padded(const char *data, size_t length) {
    static const uint64_t masks[] = {0,          0xFF,         0xFFFF,         0xFFFFFF,
                                     0xFFFFFFFF, 0xFFFFFFFFFF, 0xFFFFFFFFFFFF, 0xFFFFFFFFFFFFFF,
                                     UINT64_MAX};
    uint64_t head;
    uint64_t tail;
    memcpy(&head, data, sizeof head);
    memcpy(&tail, data + 4, sizeof tail);
    size_t head_length = min_size(length, 4);
    tail &= masks[min_size(length - head_length, 8)];
    uint64_t is_outside = -(uint64_t)(length > STRING_INLINE_BYTES);
    return (StringView){.words = {length | (head & masks[head_length]) << 32,
                                  ((uintptr_t)data & is_outside) | (tail & ~is_outside)}};
}
