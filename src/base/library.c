#include "base/library.h"

#include <dlfcn.h>
#include <pthread.h>

static bool refuse(const Library *library, Error *error) {
    error_set(error, "cannot load the library that %s: %s", library->purpose, dlerror());
    return error_hint(error, "%s", library->hint);
}

static bool load(const Library *library, Error *error) {
    void *handle = dlopen(library->file, RTLD_LAZY | RTLD_LOCAL);
    if (!handle)
        return refuse(library, error);
    void **pointers = library->pointers;
    for (size_t i = 0; library->names[i]; i++) {
        pointers[i] = dlsym(handle, library->names[i]);
        if (!pointers[i])
            return refuse(library, error);
    }
    return true;
}

bool library_load(Library *library, Error *error) {
    static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&loading);
    if (!library->is_loaded)
        library->is_loaded = load(library, error);
    bool is_loaded = library->is_loaded;
    pthread_mutex_unlock(&loading);
    return is_loaded;
}

TextList library_files(Arena *arena) {
    extern const Library first[] __asm__("__start_libraries");
    extern const Library end[] __asm__("__stop_libraries");
    TextList files = {0};
    for (const Library *library = first; library != end; library++)
        LIST_PUSH(arena, files, library->file);
    texts_sort_unique(&files);
    return files;
}
