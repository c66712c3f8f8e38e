// This machine's files: plain paths and file: URIs.
#include "fs/file_system.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

// Writing to the disk starts after each stretch, so that little is left to wait for at the end.
enum {
    WRITEBACK_BYTES = 8 << 20,
    ACCOUNT_BYTES = 1 << 16, // for a user's or a group's record
};

typedef struct LocalFile {
    int descriptor;
    const char *path;
    size_t unflushed_bytes;
} LocalFile;

static const char *local_normalize(const char *location, Arena *arena, Error *error) {
    const char *path = location_path(location);
    Bytes prefix = bytes_between(location, path);
    if (prefix.length > strlen("file://") &&
        !bytes_equal_ignoring_case(prefix, "file://localhost")) {
        error_format(error, "%s names a host, which a file: URI cannot", location);
        error_format_hint(error, "write three slashes before an absolute path: file:///data.");
        return NULL;
    }
    if (prefix.length || *path == '/')
        return path_simplify(arena, path);
    char folder[PATH_MAX];
    if (getcwd(folder, sizeof folder))
        return path_simplify(arena, fs_join(arena, folder, path));
    error_format_errno(error, "cannot find the current folder, which %s is relative to", path);
    return NULL;
}

static const char *local_resolve(const char *location, Arena *arena) {
    char resolved[PATH_MAX];
    if (realpath(location_path(location), resolved))
        return arena_copy_text(arena, bytes_of(resolved));
    const char *parent = errno == ENAMETOOLONG ? NULL : fs_parent(arena, location);
    return parent ? fs_join(arena, local_resolve(parent, arena), fs_name(location)) : location;
}

static bool is_absent(void) {
    return errno == ENOENT || errno == ENOTDIR;
}

static bool read_status(int folder, const char *name, int flags, struct statx *status) {
    unsigned wanted =
        STATX_TYPE | STATX_SIZE | STATX_INO | STATX_BTIME | STATX_MTIME | STATX_MNT_ID;
    return statx(folder, name, flags, wanted, status) == 0;
}

// A new file may get a removed one's inode number, but not its time of birth as well.
static uint64_t identity_of(const struct statx *status) {
    uint64_t birth_ns = (uint64_t)status->stx_btime.tv_sec * 1000000000 + status->stx_btime.tv_nsec;
    return status->stx_ino * 0x9e3779b97f4a7c15 + (status->stx_mask & STATX_BTIME ? birth_ns : 0);
}

// False, with errno, if there is no status. Only files and folders get a location.
static bool describe(int folder, const char *name, const char *location, FileEntry *entry) {
    struct statx status;
    if (!read_status(folder, name, AT_SYMLINK_NOFOLLOW, &status))
        return false;
    bool is_link = S_ISLNK(status.stx_mode);
    if (is_link && !read_status(folder, name, 0, &status))
        return false;
    uint64_t mount = status.stx_mask & STATX_MNT_ID ? status.stx_mnt_id : 0;
    *entry = (FileEntry){
        .location = S_ISREG(status.stx_mode) || S_ISDIR(status.stx_mode) ? location : NULL,
        .is_folder = S_ISDIR(status.stx_mode),
        .is_link = is_link,
        .size = status.stx_size,
        .identity = identity_of(&status),
        .volume = mount << 40 ^ (uint64_t)status.stx_dev_major << 24 ^ status.stx_dev_minor,
        .modified_seconds = status.stx_mtime.tv_sec,
    };
    return true;
}

static bool local_status(UNUSED const Context *context, const char *location, FileEntry *entry,
                         UNUSED Arena *scratch, Error *error) {
    if (!describe(AT_FDCWD, location_path(location), location, entry))
        return is_absent() || error_set_errno(error, "cannot read %s", location);
    return entry->location ||
           error_set(error, "%s is neither a regular file nor a folder", location);
}

static const char *next_name(DIR *folder) {
    const struct dirent *found;
    do {
        errno = 0;
        found = readdir(folder);
    } while (found && (text_equal(found->d_name, ".") || text_equal(found->d_name, "..")));
    return found ? found->d_name : NULL;
}

static bool local_list_folder(UNUSED const Context *context, const char *location, Arena *arena,
                              FileEntryList *entries, Error *error) {
    DIR *folder = opendir(location_path(location));
    if (!folder)
        return is_absent() || error_set_errno(error, "cannot list %s", location);
    int descriptor = dirfd(folder);
    const char *name;
    while ((name = next_name(folder))) {
        FileEntry entry = {0};
        if (!describe(descriptor, name, fs_join(arena, location, name), &entry) && !is_absent())
            break;
        if (entry.location)
            LIST_PUSH(arena, *entries, entry);
    }
    bool listed = !errno || error_set_errno(error, "cannot read %s/%s", location, name ? name : "");
    closedir(folder);
    return listed;
}

static bool make_folder(const char *path) {
    struct stat status;
    if (mkdir(path, 0777) == 0)
        return true;
    if (errno != EEXIST || stat(path, &status) != 0)
        return false;
    errno = ENOTDIR;
    return S_ISDIR(status.st_mode);
}

static bool make_folders(char *path) {
    if (make_folder(path))
        return true;
    char *slash = strrchr(path, '/');
    if (errno != ENOENT || !slash || slash == path)
        return false;
    *slash = '\0';
    bool has_parent = make_folders(path);
    *slash = '/';
    return has_parent && make_folder(path);
}

static bool local_make_folders(UNUSED const Context *context, const char *location,
                               UNUSED Arena *scratch, Error *error) {
    char path[PATH_MAX];
    if ((size_t)snprintf(path, sizeof path, "%s", location_path(location)) >= sizeof path)
        return error_set(error, "a path is longer than %d bytes: %s", PATH_MAX, location);
    // Another process may remove an empty parent just as it has been made.
    return make_folders(path) || (errno == ENOENT && make_folders(path)) ||
           error_set_errno(error, "cannot make the folder %s", location);
}

static void close_file(void *resource) {
    const LocalFile *file = resource;
    if (file->descriptor >= 0)
        close(file->descriptor);
}

static LocalFile *keep_open(Arena *arena, int descriptor, const char *location) {
    LocalFile *file = ARENA_MAKE(arena, LocalFile, .descriptor = descriptor,
                                 .path = arena_copy_text(arena, bytes_of(location)));
    arena_on_release(arena, close_file, file);
    return file;
}

static bool local_open(UNUSED const Context *context, const FileEntry *entry, Arena *arena,
                       void **file, Error *error) {
    int descriptor = open(location_path(entry->location), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return is_absent() || error_set_errno(error, "cannot open %s", entry->location);
    struct statx status;
    if (read_status(descriptor, "", AT_EMPTY_PATH, &status) &&
        identity_of(&status) == entry->identity)
        *file = keep_open(arena, descriptor, entry->location);
    else
        close(descriptor);
    return true;
}

static bool local_read(void *opened, uint64_t offset, void *bytes, size_t length,
                       UNUSED bool *is_gone, Error *error) {
    const LocalFile *file = opened;
    for (size_t done = 0; done < length;) {
        ssize_t count =
            pread(file->descriptor, (char *)bytes + done, length - done, (off_t)(offset + done));
        if (count == 0)
            return error_set(error, "%s became shorter while it was being read", file->path);
        if (count > 0)
            done += (size_t)count;
        else if (errno != EINTR)
            return error_set_errno(error, "cannot read %s", file->path);
    }
    return true;
}

static void *local_create(UNUSED const Context *context, const char *location, Arena *arena,
                          Error *error) {
    int descriptor = open(location_path(location), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor >= 0)
        return keep_open(arena, descriptor, location);
    error_format_errno(error, "cannot create %s", location);
    return NULL;
}

static bool local_write(void *created, Bytes bytes, Error *error) {
    LocalFile *file = created;
    file->unflushed_bytes += bytes.length;
    while (bytes.length) {
        ssize_t count = write(file->descriptor, bytes.data, bytes.length);
        if (count >= 0)
            bytes = bytes_after(bytes, (size_t)count);
        else if (errno != EINTR)
            return error_set_errno(error, "cannot write %s", file->path);
    }
    if (file->unflushed_bytes >= WRITEBACK_BYTES) {
        sync_file_range(file->descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
        file->unflushed_bytes = 0;
    }
    return true;
}

static bool local_finish(void *created, Error *error) {
    LocalFile *file = created;
    if (fdatasync(file->descriptor) != 0)
        return error_set_errno(error, "cannot write %s", file->path);
    int descriptor = file->descriptor;
    file->descriptor = -1;
    return close(descriptor) == 0 || error_set_errno(error, "cannot write %s", file->path);
}

static bool local_rename(UNUSED const Context *context, const char *from, const char *to,
                         UNUSED Arena *scratch, Error *error) {
    const char *source = location_path(from);
    const char *target = location_path(to);
    struct stat status;
    if (renameat2(AT_FDCWD, source, AT_FDCWD, target, RENAME_NOREPLACE) == 0)
        return true;
    // NFS takes no flags.
    if (errno == EINVAL && lstat(target, &status) != 0 && rename(source, target) == 0)
        return true;
    return error_set_errno(error, "cannot move %s to %s", from, to);
}

static bool local_exchange(const char *one, const char *other, bool *exchanged, Error *error) {
    *exchanged = renameat2(AT_FDCWD, location_path(one), AT_FDCWD, location_path(other),
                           RENAME_EXCHANGE) == 0;
    return *exchanged || errno == EINVAL || error_set_errno(error, "cannot replace %s", other);
}

static bool remove_at(int parent, const char *name) {
    if (unlinkat(parent, name, 0) == 0 || is_absent())
        return true;
    int descriptor = errno == EISDIR
                         ? openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
                         : -1;
    if (descriptor < 0)
        return is_absent();
    DIR *folder = fdopendir(descriptor);
    if (!folder) {
        close(descriptor);
        return false;
    }
    const char *child;
    while ((child = next_name(folder)) && remove_at(descriptor, child))
        continue;
    int failure = errno;
    closedir(folder);
    errno = failure;
    return !failure && (unlinkat(parent, name, AT_REMOVEDIR) == 0 || is_absent());
}

static bool local_remove(UNUSED const Context *context, const char *location, UNUSED Arena *scratch,
                         Error *error) {
    return remove_at(AT_FDCWD, location_path(location)) ||
           error_set_errno(error, "cannot remove %s", location);
}

static bool local_remove_empty_folder(UNUSED const Context *context, const char *location,
                                      UNUSED Arena *scratch) {
    return rmdir(location_path(location)) == 0;
}

static bool local_sync_folder(const char *location, Error *error) {
    int descriptor = open(location_path(location), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        return is_absent() || errno == EACCES || error_set_errno(error, "cannot open %s", location);
    bool synced = fsync(descriptor) == 0 || errno == EINVAL ||
                  error_set_errno(error, "cannot sync %s", location);
    close(descriptor);
    return synced;
}

static bool local_copy_permissions(UNUSED const Context *context, const char *from, const char *to,
                                   UNUSED Arena *scratch) {
    struct stat status;
    const char *source = location_path(from);
    const char *target = location_path(to);
    bool has_access_list = getxattr(source, "system.posix_acl_access", NULL, 0) > 0 ||
                           getxattr(source, "system.posix_acl_default", NULL, 0) > 0;
    if (stat(source, &status) != 0)
        return false;
    bool has_owner = chown(target, status.st_uid, status.st_gid) == 0;
    bool has_group = has_owner || chown(target, (uid_t)-1, status.st_gid) == 0;
    // Its maker must still be able to fill it.
    return chmod(target, (status.st_mode & ALLPERMS) | S_IRWXU) == 0 && has_owner && has_group &&
           !has_access_list;
}

static bool local_details(UNUSED const Context *context, const char *location, FileDetails *details,
                          Arena *arena, Error *error) {
    struct stat status;
    if (stat(location_path(location), &status) != 0)
        return error_set_errno(error, "cannot read %s", location);
    char room[ACCOUNT_BYTES];
    struct passwd *user;
    struct group *group;
    struct passwd user_record;
    struct group group_record;
    *details = (FileDetails){.mode = status.st_mode & ALLPERMS, .replica_count = 1};
    getpwuid_r(status.st_uid, &user_record, room, sizeof room, &user);
    details->owner = user ? arena_copy_text(arena, bytes_of(user->pw_name))
                          : arena_format(arena, "%u", status.st_uid);
    getgrgid_r(status.st_gid, &group_record, room, sizeof room, &group);
    details->group = group ? arena_copy_text(arena, bytes_of(group->gr_name))
                           : arena_format(arena, "%u", status.st_gid);
    return true;
}

static bool local_set_mode(UNUSED const Context *context, const char *location, unsigned mode,
                           UNUSED Arena *scratch, Error *error) {
    return chmod(location_path(location), mode) == 0 ||
           error_set_errno(error, "cannot change the permissions of %s", location);
}

static bool local_set_owner(UNUSED const Context *context, const char *location, const char *owner,
                            const char *group_name, UNUSED Arena *scratch, Error *error) {
    char room[ACCOUNT_BYTES];
    struct passwd *user;
    struct group *group;
    struct passwd user_record;
    struct group group_record;
    getpwnam_r(owner, &user_record, room, sizeof room, &user);
    getgrnam_r(group_name, &group_record, room, sizeof room, &group);
    if ((*owner && !user) || (*group_name && !group))
        return error_set(error, "there is no user or group \"%s\"",
                         *owner && !user ? owner : group_name);
    return chown(location_path(location), user ? user->pw_uid : (uid_t)-1,
                 group ? group->gr_gid : (gid_t)-1) == 0 ||
           error_set_errno(error, "cannot change the owner of %s", location);
}

static bool local_is_writable(UNUSED const Context *context, const char *folder,
                              UNUSED Arena *scratch) {
    return faccessat(AT_FDCWD, location_path(folder), W_OK | X_OK, AT_EACCESS) == 0;
}

const FileSystem local_file_system = {
    .schemes = {"file"},
    .normalize = local_normalize,
    .resolve = local_resolve,
    .status = local_status,
    .list_folder = local_list_folder,
    .make_folders = local_make_folders,
    .open = local_open,
    .read = local_read,
    .create = local_create,
    .write = local_write,
    .finish = local_finish,
    .rename = local_rename,
    .exchange = local_exchange,
    .remove = local_remove,
    .remove_empty_folder = local_remove_empty_folder,
    .sync_folder = local_sync_folder,
    .details = local_details,
    .set_mode = local_set_mode,
    .set_owner = local_set_owner,
    .copy_permissions = local_copy_permissions,
    .is_writable = local_is_writable,
};
