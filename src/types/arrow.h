// Batches as Arrow's C data interface has them. What is exported owns a copy of its values.
#pragma once

#include "base/error.h"
#include "types/column.h"

// The interface fixes these layouts and the names of their guards.
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE
#define ARROW_FLAG_NULLABLE 2

struct ArrowSchema {
    const char *format;
    const char *name;
    const char *metadata;
    int64_t flags;
    int64_t n_children;
    struct ArrowSchema **children;
    struct ArrowSchema *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length;
    int64_t null_count;
    int64_t offset;
    int64_t n_buffers;
    int64_t n_children;
    const void **buffers;
    struct ArrowArray **children;
    struct ArrowArray *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};
#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE
struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};
#endif

// Both give a struct with a child for each column. Arrow's timestamps have either Hive's range of
// years or its nanoseconds, and a value that does not fit the chosen kind is an error.
void arrow_export_schema(FieldList fields, bool in_nanoseconds, struct ArrowSchema *schema);
MUST_CHECK bool arrow_export_batch(const Batch *batch, bool in_nanoseconds,
                                   struct ArrowArray *array, Error *error);
