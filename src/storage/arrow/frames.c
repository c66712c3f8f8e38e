#include "storage/arrow/frames.h"

#include "base/resources.h"
#include "types/arrow_import.h"

#include <stdlib.h>

#define NUMBER_PROPERTY "osmia.frame"

enum {
    SPLIT_ROWS = 32 * BATCH_ROWS
};

typedef struct Frame {
    struct ArrowSchema schema;
    LIST(struct ArrowArray) arrays;
} Frame;

typedef struct Frames {
    Arena *arena;
    LIST(Frame *) all;
} Frames;

typedef struct Split {
    size_t array;
    size_t first_row;
    size_t end_row;
} Split;

typedef struct Reader {
    const Scan *scan;
    const Frame *frame;
    Split rest;
    size_t batch_row;
} Reader;

static void *create_frames(Arena *arena) {
    return ARENA_MAKE(arena, Frames, .arena = arena);
}

static void release_frame(void *resource) {
    Frame *frame = resource;
    FOR_EACH (array, frame->arrays)
        array->release(array);
    if (frame->schema.release)
        frame->schema.release(&frame->schema);
    *frame = (Frame){0};
}

static bool read_stream(struct ArrowArrayStream *stream, Frame *frame, Arena *arena, Error *error) {
    int failure = stream->get_schema(stream, &frame->schema);
    struct ArrowArray array;
    while (!failure && !(failure = stream->get_next(stream, &array)) && array.release)
        LIST_PUSH(arena, frame->arrays, array);
    const char *cause = failure ? stream->get_last_error(stream) : NULL;
    return !failure ||
           error_set(error, "cannot read the Arrow stream: %s", cause ? cause : strerror(failure));
}

bool frame_keep(const Context *context, struct ArrowArrayStream *stream, Table *table, Arena *arena,
                Error *error) {
    Frames *frames = context_resource(context, "frames", create_frames);
    Frame *frame = ARENA_NEW(frames->arena, Frame);
    arena_on_release(frames->arena, release_frame, frame);
    const Type *type = read_stream(stream, frame, frames->arena, error)
                           ? arrow_import_type(&frame->schema, arena, error)
                           : NULL;
    if (!type || type->kind != TYPE_STRUCT) {
        release_frame(frame);
        return type && error_set(error, "the Arrow stream is of one column, not of rows");
    }
    table->storage.columns = type->children;
    table->handler = FRAME_HANDLER_CLASS;
    properties_set(arena, &table->properties, NUMBER_PROPERTY,
                   bytes_of(arena_format(arena, "%zu", frames->all.count)));
    LIST_PUSH(frames->arena, frames->all, frame);
    return true;
}

static Frame *frame_of(const Context *context, const Table *table) {
    const Frames *frames = context_resource(context, "frames", create_frames);
    size_t number = strtoull(properties_get(&table->properties, NUMBER_PROPERTY, "-1"), NULL, 10);
    return number < frames->all.count && frames->all.items[number]->schema.release
               ? frames->all.items[number]
               : NULL;
}

// The columns say how the memory is read, so they can only be the frame's own.
static bool check(const Context *context, const Table *table, Arena *arena, Error *error) {
    const Frame *frame = frame_of(context, table);
    return (frame && type_equal(arrow_import_type(&frame->schema, arena, error),
                                type_struct(arena, table->storage.columns))) ||
           error_set(error, "table \"%s\" does not match a data frame of this connection",
                     table->name);
}

static bool drop(const Context *context, const Table *table, UNUSED bool undoes_create,
                 UNUSED Arena *arena, UNUSED Error *error) {
    if (frame_of(context, table))
        release_frame(frame_of(context, table));
    return true;
}

static bool plan_scan(Scan *scan, Error *error) {
    if (!check(scan->context, scan->table, scan->arena, error))
        return false;
    const Frame *frame = frame_of(scan->context, scan->table);
    for (size_t i = 0; frame && i < frame->arrays.count; i++) {
        size_t count = (size_t)frame->arrays.items[i].length;
        for (size_t first = 0; first < count; first += SPLIT_ROWS)
            LIST_PUSH(scan->arena, scan->splits,
                      {(const char *)ARENA_MAKE(scan->arena, Split, i, first,
                                                min_size(first + SPLIT_ROWS, count)),
                       sizeof(Split)});
        scan->estimated_rows += count;
    }
    return true;
}

static void *open_reader(const Scan *scan, Arena *arena, UNUSED Error *error) {
    return ARENA_MAKE(arena, Reader, .scan = scan, .frame = frame_of(scan->context, scan->table));
}

static bool start_split(void *reader, Bytes split, UNUSED Error *error) {
    memcpy(&((Reader *)reader)->rest, split.data, sizeof(Split));
    return true;
}

static bool next_batch(void *opaque, size_t *row_count, UNUSED Error *error) {
    Reader *reader = opaque;
    *row_count = min_size(reader->rest.end_row - reader->rest.first_row, BATCH_ROWS);
    reader->batch_row = reader->rest.first_row;
    reader->rest.first_row += *row_count;
    return true;
}

static const Column *read_column(void *opaque, size_t column, Selection rows, Arena *arena,
                                 UNUSED Error *error) {
    const Reader *reader = opaque;
    const struct ArrowArray *array = &reader->frame->arrays.items[reader->rest.array];
    return arrow_import_rows(reader->frame->schema.children[column], array->children[column],
                             reader->scan->table->storage.columns.items[column].type,
                             (size_t)array->offset + reader->batch_row, rows, arena);
}

void frames_register(Arena *arena, Registry *registry) {
    static const ReaderMethods reader = {.open = open_reader,
                                         .start_split = start_split,
                                         .next_batch = next_batch,
                                         .read_column = read_column};
    static const Handler handler = {.name = "Arrow",
                                    .reads_here = true,
                                    .check = check,
                                    .drop = drop,
                                    .plan_scan = plan_scan,
                                    .reader = &reader};
    registry_add(arena, registry, REGISTRY_HANDLER, FRAME_HANDLER_CLASS, &handler);
}
