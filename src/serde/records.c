#include "serde/records.h"

RecordList *record_list_create(Arena *arena) {
    RecordList *list = ARENA_NEW(arena, RecordList);
    list->bytes = buffer_create(arena);
    for (uint32_t i = 0; i < BATCH_ROWS; i++) {
        list->firsts[i] = 2 * i;
        list->lasts[i] = 2 * i + 1;
    }
    record_list_clear(list);
    return list;
}

void record_list_clear(RecordList *list) {
    list->count = 0;
    padded_clear(list->bytes);
}

void record_list_end_record(RecordList *list, size_t start) {
    list->spans[list->count++] = (Span){(uint32_t)(start - RECORDS_PADDING),
                                        (uint32_t)(list->bytes->length - RECORDS_PADDING) + 1};
}

Records record_list_over(const RecordList *list, const char *data) {
    return (Records){.data = data,
                     .count = list->count,
                     .marks = (const uint32_t *)list->spans,
                     .firsts = list->firsts,
                     .lasts = list->lasts};
}

Records record_list_records(RecordList *list) {
    return record_list_over(list, padded_bytes(list->bytes).data);
}

void padded_clear(Buffer *buffer) {
    buffer->length = 0;
    memset(buffer_reserve(buffer, RECORDS_PADDING), 0, RECORDS_PADDING);
    buffer->length = RECORDS_PADDING;
}

Bytes padded_bytes(Buffer *buffer) {
    buffer_reserve(buffer, RECORDS_PADDING);
    return bytes_after(buffer_bytes(buffer), RECORDS_PADDING);
}
