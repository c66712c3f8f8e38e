// Hadoop's patterns of file names, over any file system.
#include "fs/fs.h"

#include <fnmatch.h>

// Turns {one,other} into fnmatch's @(one|other), and keeps plain parentheses plain.
static const char *extended_pattern(Arena *arena, const char *pattern) {
    char *extended = arena_allocate_zeroed(arena, 2 * strlen(pattern) + 1);
    size_t depth = 0;
    for (char *next = extended; *pattern; pattern++) {
        if (*pattern == '{') {
            depth++;
            next = stpcpy(next, "@(");
        } else if (depth && *pattern == '}') {
            depth--;
            *next++ = ')';
        } else if (depth && *pattern == ',') {
            *next++ = '|';
        } else {
            if (strchr("()|", *pattern))
                *next++ = '\\';
            *next++ = *pattern;
        }
    }
    return extended;
}

bool fs_glob(const Context *context, const char *pattern, Arena *arena, FileEntryList *entries,
             Error *error) {
    FileEntry literal;
    if (!fs_status(context, pattern, &literal, error))
        return false;
    if (literal.location)
        LIST_PUSH(arena, *entries, literal);
    if (literal.location || !strpbrk(pattern, "*?[{"))
        return true;
    const char *parent = fs_parent(arena, pattern);
    FileEntryList folders = {0};
    FileEntryList candidates = {0};
    if (parent && !fs_glob(context, parent, arena, &folders, error))
        return false;
    FOR_EACH (folder, folders)
        if (folder->is_folder && !fs_list(context, folder->location, arena, &candidates, error))
            return false;
    const char *name_pattern = extended_pattern(arena, fs_name(pattern));
    FOR_EACH (candidate, candidates)
        if (fnmatch(name_pattern, fs_name(candidate->location), FNM_EXTMATCH | FNM_PERIOD) == 0)
            LIST_PUSH(arena, *entries, *candidate);
    return true;
}
