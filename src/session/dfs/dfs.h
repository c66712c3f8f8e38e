// The dfs command, which does what Hadoop's file system shell does.
#pragma once

#include "fs/fs.h"
#include "session/session.h"

bool run_dfs(Run *run, const char *argument);

// What the commands share.

typedef struct DfsCall {
    Run *run;
    const char *flags; // the letters of those given; 'T' is -skipTrash
    TextList operands;
} DfsCall;

typedef struct DfsFile {
    FileEntry entry;
    const char *shown; // in the style that the user wrote it in
} DfsFile;

typedef LIST(DfsFile) DfsFileList;
typedef bool DfsCommand(DfsCall *call);

static inline bool dfs_has(const DfsCall *call, char flag) {
    return strchr(call->flags, flag) != NULL;
}

const char *dfs_locate(const DfsCall *call, const char *operand, bool is_local);
// Adds what each pattern matches. One that matches nothing is an error unless it `may_be_missing`.
MUST_CHECK bool dfs_expand(const DfsCall *call, TextList patterns, bool is_local,
                           bool may_be_missing, DfsFileList *files);
// Without Osmia's own staging folders and trash.
MUST_CHECK bool dfs_list(const DfsCall *call, const DfsFile *folder, DfsFileList *files);

// In looking.c.
DfsCommand dfs_ls, dfs_du, dfs_count, dfs_cat, dfs_test;
// In changing.c.
DfsCommand dfs_copy, dfs_merge, dfs_rm, dfs_rmdir, dfs_mkdir, dfs_touch, dfs_chmod, dfs_chown;
