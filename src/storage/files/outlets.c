#include "storage/files/outlets.h"

enum {
    MOST_OPEN_FILES = 8,
    WRITE_BYTES = 256 << 10,
    MOST_HELD_BYTES = 256 << 20,
};

static void release_memory(void *opaque) {
    FormatFile *file = opaque;
    buffer_free(&file->bytes);
    buffer_free(&file->pending);
    arena_destroy(file->group_arena);
    file->group_arena = NULL;
}

Outlet *outlets_add(Outlets *outlets, const char *location) {
    Outlet *outlet = ARENA_MAKE(outlets->arena, Outlet, .location = location);
    arena_on_release(outlets->arena, release_memory, &outlet->file);
    LIST_PUSH(outlets->arena, outlets->all, outlet);
    return outlet;
}

static bool spill_bytes(Outlets *outlets, Outlet *outlet, Bytes bytes, Error *error) {
    if (!outlets->spill)
        outlets->spill = scratch_file_create(outlets->context, outlets->arena);
    LIST_PUSH(outlets->arena, outlet->spilled, {outlets->spill->size, bytes.length});
    return scratch_file_append(outlets->spill, bytes, error);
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
        chunk.length = 0;
        is_copied =
            scratch_file_read(outlets->spill, extent.offset, extent.length, &chunk, error) &&
            fs_write(outlet->output, buffer_bytes(&chunk), error);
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
