#include "session/dfs/dfs.h"

#include "base/suggest.h"
#include "session/warehouse.h"

typedef struct Entry {
    const char *name;
    DfsCommand *run;
    const char *options; // that the user may give
    const char *implied; // '<' and '>' make the sources or the target local, and 'M' moves
    size_t least_operands;
    const char *operands;
} Entry;

static const Entry entries[] = {
    {"-cat", dfs_cat, "", "", 1, "PATH..."},
    {"-chgrp", dfs_chown, "R", "g", 2, "GROUP PATH..."},
    {"-chmod", dfs_chmod, "R", "", 2, "MODE PATH..."},
    {"-chown", dfs_chown, "R", "", 2, "OWNER[:GROUP] PATH..."},
    {"-copyFromLocal", dfs_copy, "fpld", "<", 2, "LOCAL... TARGET"},
    {"-copyToLocal", dfs_copy, "fp", ">", 2, "PATH... LOCAL"},
    {"-count", dfs_count, "h", "", 1, "PATH..."},
    {"-cp", dfs_copy, "fpd", "", 2, "PATH... TARGET"},
    {"-du", dfs_du, "sh", "", 1, "PATH..."},
    {"-dus", dfs_du, "h", "s", 1, "PATH..."},
    {"-get", dfs_copy, "fp", ">", 2, "PATH... LOCAL"},
    {"-getmerge", dfs_merge, "n", "", 2, "PATH... LOCAL"},
    {"-head", dfs_cat, "", "H", 1, "FILE"},
    {"-ls", dfs_ls, "CdhR", "", 0, "[PATH...]"},
    {"-lsr", dfs_ls, "", "R", 0, "[PATH...]"},
    {"-mkdir", dfs_mkdir, "p", "", 1, "PATH..."},
    {"-moveFromLocal", dfs_copy, "f", "<M", 2, "LOCAL... TARGET"},
    {"-mv", dfs_copy, "", "M", 2, "PATH... TARGET"},
    {"-put", dfs_copy, "fpld", "<", 2, "LOCAL... TARGET"},
    {"-rm", dfs_rm, "frRT", "", 1, "PATH..."},
    {"-rmdir", dfs_rmdir, "", "", 1, "PATH..."},
    {"-rmr", dfs_rm, "fT", "r", 1, "PATH..."},
    {"-tail", dfs_cat, "", "L", 1, "FILE"},
    {"-test", dfs_test, "defsz", "", 1, "PATH"},
    {"-text", dfs_cat, "", "D", 1, "PATH..."},
    {"-touch", dfs_touch, "", "", 1, "PATH..."},
    {"-touchz", dfs_touch, "", "z", 1, "PATH..."},
};

// At spaces outside quotes.
static bool split_words(Run *run, const char *text, TextList *words) {
    while (*(text += strspn(text, " \t\r\n"))) {
        Buffer *word = buffer_create(run->arena);
        char quote = '\0';
        for (; *text && (quote || !strchr(" \t\r\n", *text)); text++) {
            if (quote ? *text == quote : *text == '"' || *text == '\'')
                quote = (char)(quote ? '\0' : *text);
            else
                buffer_append_byte(word, *text);
        }
        if (quote)
            return error_set(run->error, "a quote in the dfs command is not closed");
        LIST_PUSH(run->arena, *words, buffer_text(word));
    }
    return true;
}

static const Entry *find_entry(Run *run, const char *name) {
    Suggestion suggestion = {.wanted = name};
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        if (text_equal(entries[i].name, name))
            return &entries[i];
        suggestion_consider(&suggestion, entries[i].name);
    }
    error_format(run->error, "dfs has no command \"%s\"", name);
    error_format_hint(run->error, suggestion.nearest ? "did you mean %s?" : "try %s.",
                      suggestion.nearest ? suggestion.nearest
                                         : "-ls, -cat, -put, -get, -cp, -mv, -rm or -mkdir");
    return NULL;
}

static char letter_of(const char *option) {
    if (text_equal(option, "-skipTrash"))
        return 'T';
    return (char)(text_equal(option, "-nl") || (strlen(option) == 2 && option[1] != 'T') ? option[1]
                                                                                         : '?');
}

static bool read_call(const Entry *entry, TextList words, DfsCall *call) {
    Run *run = call->run;
    for (size_t i = 1; i < words.count; i++) {
        const char *word = words.items[i];
        if (*word != '-' || call->operands.count)
            LIST_PUSH(run->arena, call->operands, word);
        else if (strchr(entry->options, letter_of(word)))
            call->flags = arena_format(run->arena, "%s%c", call->flags, letter_of(word));
        else
            return error_set(run->error, "dfs %s has no option %s", entry->name, word);
    }
    return call->operands.count >= entry->least_operands ||
           error_set(run->error, "expected dfs %s %s", entry->name, entry->operands);
}

bool run_dfs(Run *run, const char *argument) {
    TextList words = {0};
    if (!split_words(run, argument, &words))
        return false;
    const Entry *entry = find_entry(run, words.count ? words.items[0] : "");
    if (!entry)
        return false;
    // A guest's rights are about the warehouse, so it has to be known.
    if (run->session->rights.is_guest && !warehouse_open(run))
        return false;
    DfsCall call = {.run = run, .flags = entry->implied};
    return read_call(entry, words, &call) && (run->session->is_rehearsal || entry->run(&call));
}

const char *dfs_locate(const DfsCall *call, const char *operand, bool is_local) {
    Run *run = call->run;
    return is_local ? fs_normalize(operand, run->arena, run->error)
                    : fs_locate(&run->context, operand, run->arena, run->error);
}

// What the pattern and its location have in common at their ends stands for the same place.
static const char *shown_like(Arena *arena, const char *location, const char *pattern,
                              const char *located) {
    if (text_equal(location, located))
        return pattern;
    size_t plain = strcspn(pattern, "*?[{");
    size_t located_plain = strcspn(located, "*?[{");
    bool is_alike = pattern[plain] && strncmp(location, located, located_plain) == 0;
    return is_alike ? arena_format(arena, "%.*s%s", (int)plain, pattern, location + located_plain)
                    : location;
}

static bool is_own(const FileEntry *entry) {
    return bytes_start_with(bytes_of(fs_name(entry->location)), bytes_of(".osmia"));
}

bool dfs_expand(const DfsCall *call, TextList patterns, bool is_local, bool may_be_missing,
                DfsFileList *files) {
    Run *run = call->run;
    FOR_EACH (pattern, patterns) {
        const char *located = dfs_locate(call, *pattern, is_local);
        FileEntryList matches = {0};
        if (!located || !fs_glob(&run->context, located, run->arena, &matches, run->error))
            return false;
        if (!matches.count && !may_be_missing)
            return error_set(run->error, "there is no file or folder %s", located);
        FOR_EACH (match, matches)
            if (!is_own(match) || text_equal(match->location, located))
                LIST_PUSH(run->arena, *files,
                          {*match, shown_like(run->arena, match->location, *pattern, located)});
    }
    return true;
}

bool dfs_list(const DfsCall *call, const DfsFile *folder, DfsFileList *files) {
    Run *run = call->run;
    FileEntryList inside = {0};
    if (!context_continues(&run->context, run->error) ||
        !fs_list(&run->context, folder->entry.location, run->arena, &inside, run->error))
        return false;
    FOR_EACH (entry, inside)
        if (!is_own(entry))
            LIST_PUSH(run->arena, *files,
                      {*entry, text_equal(folder->shown, ".")
                                   ? fs_name(entry->location)
                                   : fs_join(run->arena, folder->shown, fs_name(entry->location))});
    return true;
}
