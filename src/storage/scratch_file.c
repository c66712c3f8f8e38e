#include "storage/scratch_file.h"

#include "fs/fs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static void close_file(void *resource) {
    const ScratchFile *file = resource;
    if (file->descriptor >= 0)
        close(file->descriptor);
}

ScratchFile *scratch_file_create(const Context *context, Arena *arena) {
    ScratchFile *file = ARENA_MAKE(arena, ScratchFile, context, .descriptor = -1);
    arena_on_release(arena, close_file, file);
    return file;
}

static bool refuse_write(const ScratchFile *file, Error *error) {
    return error_set_errno(error, "cannot keep rows in %s", file->context->scratch_folder);
}

static bool open_file(ScratchFile *file, Error *error) {
    // The user did not name this folder, so the policy has no say.
    Context own = *file->context;
    own.policy = (Policy){0};
    if (!fs_make_folders(&own, own.scratch_folder, error))
        return false;
    Buffer path = {0};
    buffer_format(&path, "%s/rows-XXXXXX", own.scratch_folder);
    file->descriptor = mkostemp(path.data, O_CLOEXEC);
    bool is_open = (file->descriptor >= 0 && unlink(path.data) == 0) || refuse_write(file, error);
    buffer_free(&path);
    return is_open;
}

bool scratch_file_append(ScratchFile *file, Bytes bytes, Error *error) {
    if (bytes.length && file->descriptor < 0 && !open_file(file, error))
        return false;
    while (bytes.length) {
        ssize_t count = write(file->descriptor, bytes.data, bytes.length);
        if (count < 0 && errno != EINTR)
            return refuse_write(file, error);
        file->size += count < 0 ? 0 : (size_t)count;
        bytes = bytes_after(bytes, count < 0 ? 0 : (size_t)count);
    }
    return true;
}

bool scratch_file_read(const ScratchFile *file, uint64_t offset, size_t length, Buffer *buffer,
                       Error *error) {
    char *bytes = buffer_reserve(buffer, length);
    for (size_t done = 0; done < length;) {
        ssize_t count =
            pread(file->descriptor, bytes + done, length - done, (off_t)(offset + done));
        if (count > 0)
            done += (size_t)count;
        else if (!count || errno != EINTR)
            return error_set_errno(error, "cannot read back the rows that were kept in %s",
                                   file->context->scratch_folder);
    }
    buffer->length += length;
    return true;
}
