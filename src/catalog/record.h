// The catalog's entries as bytes, which the catalog and the commit journal both store.
#pragma once

#include "base/wire.h"
#include "catalog/catalog.h"

// Any change to what is written needs a new version, and a migration from each released one.
enum {
    CATALOG_FORMAT_VERSION = 1
};

// Locations under `root` are written relative to it.
typedef struct RecordWriter {
    Buffer *out;
    const char *root;
} RecordWriter;

// What is read is copied to the arena. Check `wire.failed` after the last read.
typedef struct RecordReader {
    WireReader wire;
    Arena *arena;
    const char *root;
    // Partitions mostly differ in values and location alone, so they share the rest.
    Bytes last_layout;
    Storage last_storage;
} RecordReader;

// "." stands for the root. The result may be in `room`.
const char *location_relative(Buffer *room, const char *location, const char *root);
const char *location_absolute(Arena *arena, const char *location, const char *root);

// A text or a location may be NULL.
void record_write_text(const RecordWriter *writer, const char *text);
const char *record_read_text(RecordReader *reader);
void record_write_location(const RecordWriter *writer, const char *location);
const char *record_read_location(RecordReader *reader);
// A number of items, which the bytes that are left can hold.
size_t record_read_count(RecordReader *reader);

void record_write_entry(const RecordWriter *writer, EntryKind kind, const void *entry);
const void *record_read_entry(RecordReader *reader, EntryKind kind);
void record_write_change(const RecordWriter *writer, const CatalogChange *change);
CatalogChange record_read_change(RecordReader *reader);
