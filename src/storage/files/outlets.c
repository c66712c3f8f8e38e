#include "storage/files/outlets.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MOST_OPEN_FILES = 8,
    WRITE_BYTES = 256 << 10,
    MOST_HELD_BYTES = 256 << 20,
};

typedef struct Spill {
    FILE *stream;
    uint64_t size;
} Spill;

static void release_memory(void *opaque) {
    FormatFile *file = opaque;
    buffer_free(&file->bytes);
    buffer_free(&file->pending);
    arena_destroy(file->group_arena);
    file->group_arena = NULL;
}

static void close_stream(void *stream) {
    fclose(stream);
}

Outlet *outlets_add(Outlets *outlets, const char *location) {
    Outlet *outlet = ARENA_MAKE(outlets->arena, Outlet, .location = location);
    arena_on_release(outlets->arena, release_memory, &outlet->file);
    LIST_PUSH(outlets->arena, outlets->all, outlet);
    return outlet;
}

static bool open_spill(Outlets *outlets, Error *error) {
    // The user did not name this folder, so the policy has no say.
    Context own = *outlets->context;
    own.policy = (Policy){0};
    if (!fs_make_folders(&own, own.scratch_folder, error))
        return false;
    char *path = arena_format(outlets->arena, "%s/partitions-XXXXXX", own.scratch_folder);
    int descriptor = mkostemp(path, O_CLOEXEC);
    FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, "w+");
    if (!stream)
        return error_set_errno(error, "cannot make a spill file in \"%s\"", own.scratch_folder);
    unlink(path);
    setvbuf(stream, NULL, _IONBF, 0);
    arena_on_release(outlets->arena, close_stream, stream);
    outlets->spill = ARENA_MAKE(outlets->arena, Spill, .stream = stream);
    return true;
}

static bool spill_bytes(Outlets *outlets, Outlet *outlet, Bytes bytes, Error *error) {
    if (!outlets->spill && !open_spill(outlets, error))
        return false;
    Spill *spill = outlets->spill;
    if (fwrite(bytes.data, 1, bytes.length, spill->stream) != bytes.length)
        return error_set_errno(error, "cannot spill rows to \"%s\"",
                               outlets->context->scratch_folder);
    LIST_PUSH(outlets->arena, outlet->spilled, {spill->size, bytes.length});
    spill->size += bytes.length;
    return true;
}

static bool open_output(Outlets *outlets, Outlet *outlet, Error *error) {
    if (!fs_make_folders(outlets->context, fs_parent(outlets->arena, outlet->location), error))
        return false;
    outlet->output = fs_create(outlets->context, outlet->location, outlets->arena, error);
    outlets->open_count++;
    return outlet->output != NULL;
}

static bool flush(Outlets *outlets, Outlet *outlet, Error *error) {
    Bytes bytes = {outlet->file.bytes.data, outlet->file.bytes.length};
    outlet->file.bytes.length = 0;
    outlet->file.drained_bytes += bytes.length;
    if (!bytes.length)
        return true;
    return outlet->output ? fs_write(outlet->output, bytes, error)
                          : spill_bytes(outlets, outlet, bytes, error);
}

static bool write_pending(const Outlets *outlets, Outlet *outlet, Error *error) {
    return !outlets->format->flush ||
           outlets->format->flush(outlets->format_writer, &outlet->file, error);
}

static bool flush_all(Outlets *outlets, Error *error) {
    FOR_EACH (each, outlets->all) {
        if (!write_pending(outlets, *each, error) || !flush(outlets, *each, error))
            return false;
        release_memory(&(*each)->file);
        (*each)->counted_bytes = 0;
    }
    outlets->held_bytes = 0;
    return true;
}

bool outlets_drain(Outlets *outlets, Outlet *outlet, Error *error) {
    if (outlet->file.bytes.length >= WRITE_BYTES) {
        bool opens =
            !outlet->output && !outlet->spilled.count && outlets->open_count < MOST_OPEN_FILES;
        if ((opens && !open_output(outlets, outlet, error)) || !flush(outlets, outlet, error))
            return false;
    }
    const FormatFile *file = &outlet->file;
    size_t held = file->bytes.capacity + file->pending.capacity +
                  (file->group_arena ? arena_size(file->group_arena) : 0);
    outlets->held_bytes += held - outlet->counted_bytes;
    outlet->counted_bytes = held;
    const Context *context = outlets->context;
    size_t share = context->memory_limit_bytes / 4 / max_size(context->thread_count, 1);
    return outlets->held_bytes <= min_size(MOST_HELD_BYTES, share) || flush_all(outlets, error);
}

static bool copy_spilled(const Outlets *outlets, const Outlet *outlet, Error *error) {
    Buffer chunk = {0};
    bool is_copied = true;
    for (size_t i = 0; is_copied && i < outlet->spilled.count; i++) {
        Extent extent = outlet->spilled.items[i];
        char *bytes = buffer_reserve(&chunk, extent.length);
        if (pread(fileno(outlets->spill->stream), bytes, extent.length, (off_t)extent.offset) !=
            (ssize_t)extent.length)
            is_copied = error_set_errno(error, "cannot read spilled rows in \"%s\"",
                                        outlets->context->scratch_folder);
        else
            is_copied = fs_write(outlet->output, (Bytes){bytes, extent.length}, error);
    }
    buffer_free(&chunk);
    return is_copied;
}

bool outlets_finish(Outlets *outlets, Outlet *outlet, Error *error) {
    const FormatWriter *format = outlets->format;
    if (!write_pending(outlets, outlet, error) ||
        (format->finish_file && !format->finish_file(outlets->format_writer, &outlet->file, error)))
        return false;
    if ((!outlet->output && !open_output(outlets, outlet, error)) ||
        !copy_spilled(outlets, outlet, error) || !flush(outlets, outlet, error))
        return false;
    release_memory(&outlet->file);
    outlets->open_count--;
    return fs_finish(outlet->output, error);
}
