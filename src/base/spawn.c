#include "base/spawn.h"

#include "base/buffer.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <unistd.h>

static char *const *ended_with_null(Arena *arena, TextList texts) {
    char **copy = ARENA_ARRAY(arena, char *, texts.count + 1);
    memcpy(copy, texts.items, texts.count * sizeof *copy);
    return copy;
}

pid_t spawn_start(Arena *arena, const Spawn *spawn) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int stream = 0; stream < (int)COUNT_OF(spawn->streams); stream++)
        posix_spawn_file_actions_adddup2(&actions, spawn->streams[stream], stream);
    posix_spawn_file_actions_addclosefrom_np(&actions, COUNT_OF(spawn->streams));
    if (spawn->folder)
        posix_spawn_file_actions_addchdir_np(&actions, spawn->folder);

    posix_spawnattr_t attributes;
    sigset_t signals;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
                                              POSIX_SPAWN_SETSIGDEF);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);

    pid_t id = 0;
    int failure = posix_spawnp(
        &id, spawn->words.items[0], &actions, &attributes, ended_with_null(arena, spawn->words),
        spawn->environment.count ? ended_with_null(arena, spawn->environment) : environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    errno = failure;
    return failure ? 0 : id;
}

TextList spawn_split_words(Arena *arena, const char *command) {
    TextList words = {0};
    Buffer *word = buffer_create(arena);
    for (const char *next = command; *(next += strspn(next, " "));) {
        char quote = 0;
        for (word->length = 0; *next && (quote || *next != ' '); next++) {
            if (*next == quote || (!quote && (*next == '"' || *next == '\'')))
                quote = (char)(quote ^ *next);
            else
                buffer_append_byte(word, *next);
        }
        LIST_PUSH(arena, words, arena_copy_text(arena, buffer_bytes(word)));
    }
    return words;
}

const char *spawn_find_program(Arena *arena, const char *name) {
    if (strchr(name, '/'))
        return access(name, X_OK) == 0 ? name : NULL;
    const char *searched = getenv("PATH");
    Bytes folders = bytes_of(searched ? searched : "");
    for (Bytes folder; bytes_next_part(&folders, ':', &folder);) {
        const char *path = arena_format(arena, "%.*s/%s", BYTES_FORMAT(folder), name);
        if (folder.length && access(path, X_OK) == 0)
            return path;
    }
    return NULL;
}
