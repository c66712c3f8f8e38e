// Moves values to or from bytes. One function describes each structure for both directions, so that
// the two cannot drift apart: it is given the value when writing, and returns it either way.
#pragma once

#include "catalog/record.h"
#include "types/column.h"

typedef struct Archive {
    bool is_reading;
    RecordWriter writer;
    RecordReader reader; // its arena is the archive's
} Archive;

uint64_t archive_number(Archive *archive, uint64_t value);
// The length of a list, which cannot be more than the bytes that are left.
size_t archive_count(Archive *archive, size_t count);
Bytes archive_bytes(Archive *archive, Bytes bytes);
// The text may be NULL.
const char *archive_text(Archive *archive, const char *text);
void archive_texts(Archive *archive, TextList *texts);
void archive_bytes_list(Archive *archive, BytesList *list);
void archive_properties(Archive *archive, Properties *properties);
const void *archive_entry(Archive *archive, EntryKind kind, const void *entry);
const Type *archive_type(Archive *archive, const Type *given);
const Column *archive_column(Archive *archive, const Type *type, const Column *given);

// Assigns only when reading, since what is being written belongs to the caller.
#define ARCHIVE(archive, place, value)                           \
    do {                                                         \
        __typeof__(place) archived = (__typeof__(place))(value); \
        if ((archive)->is_reading)                               \
            (place) = archived;                                  \
    } while (0)

#define ARCHIVE_NUMBER(archive, place) ARCHIVE(archive, place, archive_number(archive, place))

#define ARCHIVE_TEXT(archive, place) ARCHIVE(archive, place, archive_text(archive, place))
#define ARCHIVE_BYTES(archive, place) ARCHIVE(archive, place, archive_bytes(archive, place))

// Moves a list's length and makes room for its items, which the caller then moves.
#define ARCHIVE_LIST(archive, list)                                                    \
    do {                                                                               \
        ARCHIVE(archive, (list).count, archive_count(archive, (list).count));          \
        if ((archive)->is_reading)                                                     \
            (list).items = arena_allocate_zeroed((archive)->reader.arena,              \
                                                 (list).count * sizeof *(list).items); \
    } while (0)

#define ARCHIVE_NUMBERS(archive, list)        \
    do {                                      \
        ARCHIVE_LIST(archive, list);          \
        FOR_EACH (number, list)               \
            ARCHIVE_NUMBER(archive, *number); \
    } while (0)
