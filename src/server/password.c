#include "server/password.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool make_unless_there(const char *path, Error *error) {
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return errno == EEXIST || error_set_errno(error, "cannot make %s", path);
    uint64_t random[2];
    bool is_written = (getentropy(random, sizeof random) == 0 &&
                       dprintf(file, "%016" PRIx64 "%016" PRIx64 "\n", random[0], random[1]) > 0) ||
                      error_set_errno(error, "cannot write %s", path);
    close(file);
    return is_written;
}

static const char *read_password(const char *path, Arena *arena, Error *error) {
    char text[1024];
    struct stat status;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = file >= 0 && fstat(file, &status) == 0 ? read(file, text, sizeof text) : -1;
    const char *password = NULL;
    if (length < 0)
        error_format_errno(error, "cannot read %s", path);
    else if (status.st_mode & (S_IRWXG | S_IRWXO))
        error_format(error, "others than its owner have access to %s", path);
    else if (!bytes_trim((Bytes){text, (size_t)length}).length)
        error_format(error, "%s is empty", path);
    else
        password = arena_copy_text(arena, bytes_trim((Bytes){text, (size_t)length}));
    if (file >= 0)
        close(file);
    return password;
}

const char *server_password(const char *warehouse, Arena *arena, Error *error) {
    const char *given = getenv("OSMIA_PASSWORD");
    if (given && *given) {
        given = arena_copy_text(arena, bytes_of(given));
        unsetenv("OSMIA_PASSWORD");
        return given;
    }
    mkdir(arena_format(arena, "%s/.osmia", warehouse), 0700);
    const char *path = arena_format(arena, "%s/.osmia/password", warehouse);
    const char *password =
        make_unless_there(path, error) ? read_password(path, arena, error) : NULL;
    if (password)
        fprintf(stderr, "The password is in %s\n", path);
    return password;
}
