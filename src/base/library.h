// Shared libraries that are opened when first needed, since linking one slows every start.
//
//     #define CURL_FUNCTIONS(X) X(curl_easy_init) X(curl_easy_perform)
//     static struct { CURL_FUNCTIONS(LIBRARY_POINTER) } curl;
//     static LIBRARY library = {.file = "libcurl.so.4", .purpose = "speaks HTTP", .hint = "...",
//                               .names = (const char *[]){CURL_FUNCTIONS(LIBRARY_NAME) NULL},
//                               .pointers = &curl};
#pragma once

#include "base/error.h"
#include "base/list.h"

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name.
#define LIBRARY_POINTER(name) __typeof__(name) *name;
#define LIBRARY_NAME(name) #name,

typedef struct Library {
    const char *file;
    const char *purpose;      // ends "cannot load the library that ..."
    const char *hint;         // how to get it
    const char *const *names; // of its functions, ending with NULL
    void *pointers;           // a structure with a pointer for each name, in the same order
    bool is_loaded;
} Library;

// Defines one where library_files finds it: the linker lays them end to end.
#define LIBRARY __attribute__((section("libraries"), used, aligned(sizeof(void *)))) Library

// Those of all the libraries that a statement may load.
TextList library_files(Arena *arena);
// Any thread may call this, any number of times. The library stays until the process ends.
MUST_CHECK bool library_load(Library *library, Error *error);
