// Where one commit stages new files and leaves old ones. Files move only within a volume, so each
// volume has its own staging folder and trash: the warehouse's, or hidden ones near the table.
#pragma once

#include "fs/fs.h"
#include "session/session.h"

typedef struct Workspace Workspace;

// What it staged is removed when the run ends.
Workspace *workspace_create(Run *run);
// The nearest folder that exists, from `location` up.
MUST_CHECK bool nearest_existing(Run *run, const char *location, FileEntry *entry);
// A new, empty folder from which files can be moved to `target`.
const char *workspace_stage(Workspace *workspace, const char *target);
// A free name in the trash, which what is at or in `location` can be moved to. With `purges` it
// is emptied as soon as the commit is made.
const char *workspace_trash(Workspace *workspace, const char *location, bool purges);
// Whether staging or trash for `location` is somewhere inside it, as for the root of a volume.
bool workspace_is_inside(const Workspace *workspace, const char *location);

// Notes what has expired or was left by dead processes. It needs the snapshot lock, which shows
// that no journal still refers to any of it.
void workspace_find_litter(Workspace *workspace);
// Removes that, and what was purged. This may be slow, so it is for after the lock.
void workspace_remove_litter(Workspace *workspace);
