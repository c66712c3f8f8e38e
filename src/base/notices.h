// What a statement has to tell its user besides rows and errors. Any thread may add to it.
#pragma once

#include "base/list.h"

typedef struct Notices Notices;

// Lives until the arena is released.
Notices *notices_create(Arena *arena);
// A notice that was already given is not repeated.
PRINTF_LIKE(2, 3) void notices_add(Notices *notices, const char *format, ...);
// Adds each line that users' code has printed, up to a hundred in a statement.
void notices_add_printed(Notices *notices, const char *source, Bytes text);
// Counts fields that were read as NULL because they are not of their column's type.
// It takes a lock, so call it once a batch.
void notices_count_unreadable(Notices *notices, const char *table, const char *column, size_t count,
                              Bytes example);
bool notices_has_unreadable(Notices *notices, const char *table);
// The same for whole lines or records. `fate` must last, and is like "did not match input.regex".
void notices_count_records(Notices *notices, const char *table, const char *fate, size_t count,
                           Bytes example);
// The notices so far, then a line for each column that had unreadable fields.
TextList notices_list(Notices *notices, Arena *arena);
// For the notices of another process: the second adds what the first has made.
Bytes notices_pack(Notices *notices, Arena *arena);
void notices_merge(Notices *notices, Bytes packed);
