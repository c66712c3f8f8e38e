#include "session/scratch.h"

#include "fs/fs.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const Context unrestricted = {0};

Scratch scratch_create(Arena *arena, const char *temporary_folder, uint64_t unique_number) {
    const char *parent = arena_format(arena, "%s/osmia-%u", temporary_folder, (unsigned)geteuid());
    return (Scratch){.parent = parent,
                     .folder = arena_format(arena, "%s/%016" PRIx64, parent, unique_number)};
}

static int lock_folder(const char *path, int flags) {
    struct stat status;
    int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor < 0)
        return -1;
    if (fstat(descriptor, &status) == 0 && status.st_uid == geteuid() &&
        !(status.st_mode & (S_IRWXG | S_IRWXO)) && flock(descriptor, flags) == 0)
        return descriptor;
    close(descriptor);
    return -1;
}

static void remove_abandoned(const char *parent) {
    Arena *arena = arena_create();
    FileEntryList entries = {0};
    (void)!fs_list(&unrestricted, parent, arena, &entries, &(Error){0});
    FOR_EACH (entry, entries) {
        int lock = lock_folder(entry->location, LOCK_EX | LOCK_NB);
        if (lock < 0)
            continue;
        (void)!fs_remove(&unrestricted, entry->location, &(Error){0});
        close(lock);
    }
    arena_destroy(arena);
}

static void make_own(Scratch *scratch) {
    scratch->lock = mkdir(scratch->folder, 0700) == 0 ? lock_folder(scratch->folder, LOCK_EX) : -1;
}

void scratch_make(Scratch *scratch, Arena *arena) {
    if (scratch->is_made)
        return;
    scratch->is_made = true;
    scratch->lock = -1;
    // The parent's lock keeps others from taking a folder that is not yet locked to be abandoned.
    int parent = mkdir(scratch->parent, 0700) == 0 || errno == EEXIST
                     ? lock_folder(scratch->parent, LOCK_EX)
                     : -1;
    if (parent >= 0) {
        remove_abandoned(scratch->parent);
        make_own(scratch);
        close(parent);
    }
    // The parent may be another user's, or have just been removed by a process that ended.
    if (scratch->lock < 0) {
        scratch->folder = arena_format(arena, "%s-%s", scratch->parent, fs_name(scratch->folder));
        make_own(scratch);
    }
}

void scratch_remove(Scratch *scratch) {
    if (!scratch->is_made)
        return;
    (void)!fs_remove(&unrestricted, scratch->folder, &(Error){0});
    rmdir(scratch->parent);
    if (scratch->lock >= 0)
        close(scratch->lock);
    scratch->is_made = false;
}
