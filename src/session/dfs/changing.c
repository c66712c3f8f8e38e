// The dfs commands that change files. Copies, moves and removals are commits, so each command
// happens whole or not at all, and what it replaces goes to the trash.
#include "session/commit.h"
#include "session/dfs/dfs.h"
#include "session/warehouse.h"

#include <stdlib.h>
#include <sys/stat.h>

enum {
    DEEPEST_FOLDER = 64
};

// A folder to make, if there is no file.
typedef struct Arrival {
    FileEntry file;
    const char *target;
} Arrival;

typedef struct Transfer {
    DfsCall *call;
    Commit *commit;
    Map targets;
    FileEntryList replaced;
    FileEntryList copied; // to remove afterwards, as they could not be moved
    LIST(Arrival) arrivals;
} Transfer;

static TextList all_but_last(TextList operands) {
    operands.count--;
    return operands;
}

// Checks that the target is free or may be replaced.
static bool claim_target(Transfer *transfer, const char *target, bool is_folder, bool replaces) {
    Run *run = transfer->call->run;
    FileEntry old;
    if (!fs_status(&run->context, target, &old, run->error))
        return false;
    if (is_folder && old.is_folder && !dfs_has(transfer->call, 'M'))
        return true;
    if (map_get(&transfer->targets, bytes_of(target)) ||
        (old.location && (!replaces || old.is_folder || is_folder)))
        return error_set(run->error, "%s is already there", target);
    map_put(run->arena, &transfer->targets, bytes_of(target), target);
    if (old.location)
        LIST_PUSH(run->arena, transfer->replaced, old);
    return true;
}

static const char *staged_location(Transfer *transfer, const char *target) {
    Run *run = transfer->call->run;
    const char *folder =
        workspace_stage(transfer->commit->workspace, fs_parent(run->arena, target));
    return folder ? fs_join(run->arena, folder, "file") : NULL;
}

static bool add_staged(Transfer *transfer, const char *staged, const char *target) {
    Run *run = transfer->call->run;
    LIST_PUSH(run->arena, transfer->arrivals, {.target = target});
    return fs_status(&run->context, staged, &LIST_LAST(transfer->arrivals).file, run->error);
}

static bool copy_tree(Transfer *transfer, const DfsFile *source, const char *target, size_t depth) {
    Run *run = transfer->call->run;
    DfsFileList inside = {0};
    if (depth > DEEPEST_FOLDER)
        return error_set(run->error,
                         "the folders nest more than %d deep, perhaps through a link: %s",
                         DEEPEST_FOLDER, source->entry.location);
    if (!claim_target(transfer, target, source->entry.is_folder, dfs_has(transfer->call, 'f')))
        return false;
    if (!source->entry.is_folder) {
        const char *staged = staged_location(transfer, target);
        return staged && fs_copy(&run->context, &source->entry, staged, run->error) &&
               add_staged(transfer, staged, target);
    }
    LIST_PUSH(run->arena, transfer->arrivals, {.target = target});
    if (!dfs_list(transfer->call, source, &inside))
        return false;
    FOR_EACH (file, inside)
        if (!copy_tree(transfer, file, fs_join(run->arena, target, fs_name(file->entry.location)),
                       depth + 1))
            return false;
    return true;
}

static bool add_source(Transfer *transfer, const DfsFile *source, const char *target) {
    Run *run = transfer->call->run;
    const FileEntry *entry = &source->entry;
    const char *place = fs_resolve(entry->location, run->arena);
    FileEntry nearest;
    if (fs_is_within(fs_resolve(target, run->arena), place))
        return error_set(run->error, "cannot put %s onto or into itself", entry->location);
    if (!dfs_has(transfer->call, 'M'))
        return copy_tree(transfer, source, target, 0);
    if (!check_replaceable(run, place) || !nearest_existing(run, target, &nearest))
        return false;
    if (nearest.volume != entry->volume) {
        LIST_PUSH(run->arena, transfer->copied, *entry);
        return copy_tree(transfer, source, target, 0);
    }
    LIST_PUSH(run->arena, transfer->arrivals, {*entry, target});
    return claim_target(transfer, target, entry->is_folder, dfs_has(transfer->call, 'f'));
}

static bool remove_all(Commit *commit, FileEntryList files, bool purges) {
    FOR_EACH (file, files)
        if (!commit_remove_file(commit, file, purges))
            return false;
    return true;
}

static bool finish_transfer(const Transfer *transfer) {
    Commit *commit = transfer->commit;
    if (!commit_begin(commit) || !remove_all(commit, transfer->replaced, false))
        return false;
    FOR_EACH (arrival, transfer->arrivals)
        if (!(arrival->file.location ? commit_move(commit, &arrival->file, arrival->target)
                                     : commit_make_folder(commit, arrival->target)))
            return false;
    return remove_all(commit, transfer->copied, true) && commit_finish(commit);
}

bool dfs_copy(DfsCall *call) {
    Run *run = call->run;
    const char *written = LIST_LAST(call->operands);
    const char *target = dfs_locate(call, written, dfs_has(call, '>'));
    DfsFileList sources = {0};
    FileEntry existing;
    if (!target ||
        !dfs_expand(call, all_but_last(call->operands), dfs_has(call, '<'), false, &sources) ||
        !fs_status(&run->context, target, &existing, run->error))
        return false;
    bool is_folder = existing.is_folder || written[strlen(written) - 1] == '/';
    if (sources.count > 1 && !is_folder)
        return error_set(run->error, "there are %zu files to put in %s, which is not a folder",
                         sources.count, target);
    Transfer transfer = {call, .commit = commit_create(run)};
    if (!transfer.commit)
        return false;
    FOR_EACH (source, sources)
        if (!add_source(&transfer, source,
                        is_folder ? fs_join(run->arena, target, fs_name(source->entry.location))
                                  : target))
            return false;
    return finish_transfer(&transfer);
}

static bool append_files(const DfsCall *call, const DfsFile *source, OutputFile *output) {
    Run *run = call->run;
    DfsFileList inside = {0};
    if (!source->entry.is_folder)
        return fs_append(&run->context, &source->entry, output, run->error) &&
               (!dfs_has(call, 'n') || fs_write(output, bytes_of("\n"), run->error));
    if (!dfs_list(call, source, &inside))
        return false;
    // The local checksum files that Hadoop leaves are no part of what it shows.
    FOR_EACH (file, inside)
        if (!file->entry.is_folder && *fs_name(file->entry.location) != '.' &&
            !append_files(call, file, output))
            return false;
    return true;
}

bool dfs_merge(DfsCall *call) {
    Run *run = call->run;
    const char *target = dfs_locate(call, LIST_LAST(call->operands), true);
    DfsFileList sources = {0};
    Transfer transfer = {call, .commit = target ? commit_create(run) : NULL};
    if (!transfer.commit ||
        !dfs_expand(call, all_but_last(call->operands), false, false, &sources) ||
        !claim_target(&transfer, target, false, true))
        return false;
    const char *staged = staged_location(&transfer, target);
    OutputFile *output = staged ? fs_create(&run->context, staged, run->arena, run->error) : NULL;
    if (!output)
        return false;
    FOR_EACH (source, sources)
        if (!append_files(call, source, output))
            return false;
    return fs_finish(output, run->error) && add_staged(&transfer, staged, target) &&
           finish_transfer(&transfer);
}

static bool check_removal(const DfsCall *call, const FileEntry *entry) {
    Run *run = call->run;
    if (!entry->is_folder || entry->is_link)
        return true;
    if (!fs_parent(run->arena, entry->location))
        return error_set(run->error, "cannot remove %s, which is the root", entry->location);
    if (dfs_has(call, 'r') || dfs_has(call, 'R'))
        return check_replaceable(run, entry->location);
    error_format(run->error, "%s is a folder", entry->location);
    return error_hint(run->error, "add -r to remove it with all that is in it.");
}

bool dfs_rm(DfsCall *call) {
    Run *run = call->run;
    DfsFileList files = {0};
    FileEntryList removed = {0};
    Commit *commit = commit_create(run);
    if (!commit || !dfs_expand(call, call->operands, false, dfs_has(call, 'f'), &files))
        return false;
    FOR_EACH (file, files) {
        if (!check_removal(call, &file->entry))
            return false;
        LIST_PUSH(run->arena, removed, file->entry);
    }
    if (!dfs_has(call, 'T'))
        return commit_begin(commit) && remove_all(commit, removed, false) && commit_finish(commit);
    FOR_EACH (file, removed)
        if (!fs_remove(&run->context, file->location, run->error))
            return false;
    return true;
}

// A folder that seems empty may hold a trash, which is kept in the next one up.
bool dfs_rmdir(DfsCall *call) {
    Run *run = call->run;
    DfsFileList folders = {0};
    if (!dfs_expand(call, call->operands, false, false, &folders))
        return false;
    FOR_EACH (folder, folders) {
        DfsFileList inside = {0};
        if (!dfs_list(call, folder, &inside))
            return false;
        if (!folder->entry.is_folder || inside.count)
            return error_set(run->error, "%s is not an empty folder", folder->entry.location);
    }
    call->flags = "r";
    return dfs_rm(call);
}

// Scripts from before Hadoop 2 expect parents to be made, so they always are.
bool dfs_mkdir(DfsCall *call) {
    Run *run = call->run;
    FOR_EACH (operand, call->operands) {
        const char *location = dfs_locate(call, *operand, false);
        FileEntry old;
        if (!location || !fs_status(&run->context, location, &old, run->error))
            return false;
        if (old.location && !(old.is_folder && dfs_has(call, 'p')))
            return error_set(run->error, "%s is already there", location);
        if (!fs_make_folders(&run->context, location, run->error))
            return false;
    }
    return true;
}

bool dfs_touch(DfsCall *call) {
    Run *run = call->run;
    FOR_EACH (operand, call->operands) {
        const char *location = dfs_locate(call, *operand, false);
        FileEntry old;
        if (!location || !fs_status(&run->context, location, &old, run->error))
            return false;
        if (dfs_has(call, 'z') && (old.is_folder || old.size))
            return error_set(run->error, "%s is there, and is not an empty file", location);
        OutputFile *file =
            old.location ? NULL : fs_create(&run->context, location, run->arena, run->error);
        if (!old.location && (!file || !fs_finish(file, run->error)))
            return false;
    }
    return true;
}

// The files that the operands after the first name, and with -R all that is in them.
static bool list_subjects(const DfsCall *call, DfsFileList *files) {
    TextList patterns = {call->operands.items + 1, call->operands.count - 1, 0};
    if (!dfs_expand(call, patterns, false, false, files))
        return false;
    for (size_t i = 0; dfs_has(call, 'R') && i < files->count; i++) {
        DfsFile file = files->items[i];
        if (file.entry.is_folder && !file.entry.is_link && !dfs_list(call, &file, files))
            return false;
    }
    return true;
}

// One clause such as "go-w". Gives what follows it, or NULL if it is not one.
static const char *apply_clause(const char *text, bool is_folder, unsigned *mode) {
    unsigned whose = 0;
    unsigned bits = 0;
    for (; *text && strchr("ugoa", *text); text++)
        whose |= *text == 'u'   ? S_IRWXU
                 : *text == 'g' ? S_IRWXG
                 : *text == 'o' ? S_IRWXO
                                : ACCESSPERMS;
    whose = (whose ? whose : ACCESSPERMS) | S_ISVTX;
    char sign = *text++;
    if (!sign || !strchr("+-=", sign))
        return NULL;
    for (; *text && strchr("rwxXt", *text); text++)
        bits |= *text == 'r'                                ? 0444
                : *text == 'w'                              ? 0222
                : *text == 't'                              ? S_ISVTX
                : *text == 'x' || is_folder || *mode & 0111 ? 0111
                                                            : 0;
    *mode &= ~(sign == '=' ? whose & ACCESSPERMS : sign == '-' ? whose & bits : 0);
    *mode |= sign == '-' ? 0 : whose & bits;
    return text;
}

static bool apply_mode(const char *text, bool is_folder, unsigned *mode) {
    if (ascii_is_digit(*text)) {
        *mode = (unsigned)strtoul(text, NULL, 8);
        return strlen(text) >= 3 && strlen(text) <= 4 && !text[strspn(text, "01234567")];
    }
    while ((text = apply_clause(text, is_folder, mode)) && *text == ',')
        text++;
    return text && !*text;
}

bool dfs_chmod(DfsCall *call) {
    Run *run = call->run;
    DfsFileList files = {0};
    if (!list_subjects(call, &files))
        return false;
    FOR_EACH (file, files) {
        FileDetails details;
        if (!fs_details(&run->context, &file->entry, &details, run->arena, run->error))
            return false;
        if (!apply_mode(call->operands.items[0], file->entry.is_folder, &details.mode))
            return error_set(run->error, "\"%s\" is not a mode such as 750 or go-w",
                             call->operands.items[0]);
        if (!file->entry.is_link &&
            !fs_set_mode(&run->context, file->entry.location, details.mode, run->error))
            return false;
    }
    return true;
}

bool dfs_chown(DfsCall *call) {
    Run *run = call->run;
    const char *names =
        arena_format(run->arena, "%s%s", dfs_has(call, 'g') ? ":" : "", call->operands.items[0]);
    const char *colon = strchrnul(names, ':');
    const char *owner = arena_copy_text(run->arena, bytes_between(names, colon));
    DfsFileList files = {0};
    if (!list_subjects(call, &files))
        return false;
    FOR_EACH (file, files)
        if (!file->entry.is_link && !fs_set_owner(&run->context, file->entry.location, owner,
                                                  colon + (*colon != '\0'), run->error))
            return false;
    return true;
}
