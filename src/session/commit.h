// The one way that a statement changes the warehouse. It stages files, calls commit_begin, says
// what is to happen, and calls commit_finish, which makes all of that happen or none of it.
#pragma once

#include "session/journal.h"
#include "session/workspace.h"

// Files that go into one folder.
typedef struct Publication {
    const char *staged; // a folder of files, from workspace_stage or inside such a one
    const char *target;
    FileEntryList taken; // files that are moved in from elsewhere on the volume
    bool overwrites;
    bool purges;
} Publication;

typedef struct Commit {
    Run *run;
    Workspace *workspace;
    Journal journal;
    LIST(Publication *) publications;
    Map publication_by_target;
    Map dropped_entries; // those whose files go with them, by their descriptions
    Map shared_places;   // a metastore's occupants by their places, once they are needed
    EntryKeyList rewritten;
    Map made_folders;
    Map removed_folders;
    TextList filled_folders;  // staged ones that move whole
    TextList emptied_folders; // to remove afterwards, if nothing is left in them
} Commit;

// Copies a file to a staged folder, under its own name if that is free.
MUST_CHECK bool stage_copy(Run *run, const FileEntry *file, const char *staged);
// The same for a file that is no table's yet, and is on that volume.
MUST_CHECK bool stage_move(Run *run, const char *location, const char *staged);

Commit *commit_create(Run *run);
// Takes the snapshot lock. Until commit_finish no other statement reads or commits.
MUST_CHECK bool commit_begin(Commit *commit);
MUST_CHECK bool commit_finish(Commit *commit);

// `table` is the one that the entry is or belongs to, or NULL for a database.
void commit_change(Commit *commit, const Table *table, EntryKey key, const void *before,
                   const void *after);
// With its parents, unless it exists.
MUST_CHECK bool commit_make_folder(Commit *commit, const char *location);
MUST_CHECK bool commit_move(Commit *commit, const FileEntry *from, const char *to);
// Two publications to one folder add up.
MUST_CHECK bool commit_publish(Commit *commit, Publication publication);
// Moves a publication's taken files into `folder`, which has its staged ones and will move whole.
MUST_CHECK bool commit_gather(Commit *commit, const Publication *publication, const char *folder);

// The rest is in removal.c. Nothing that another table or database keeps in a folder is removed
// with it, and neither is a folder that holds the warehouse or the user's home. Tell the commit
// which entries are dropped first.

// The folder of a dropped table or partition. Unless it `is_own`, one that Osmia chose for it, the
// folder also stays if another entry has the same location.
MUST_CHECK bool commit_remove_folder(Commit *commit, const char *location, bool is_own,
                                     bool purges);
MUST_CHECK bool commit_remove_file(Commit *commit, const FileEntry *file, bool purges);
// Replaces the rows in `target`, which exists, with the staged files. If that takes more than
// swapping the folders, it only clears the way, and `is_swapped` is false.
MUST_CHECK bool commit_replace_folder(Commit *commit, const Publication *publication,
                                      const FileEntry *target, bool *is_swapped);
// Moves a renamed entry's folder and sets `location` to `wanted`, unless the folder has to stay:
// it holds another entry's files, or is a link, or is on another volume or in an object store.
MUST_CHECK bool commit_rename_folder(Commit *commit, const char **location, const char *wanted);
// The entries, other than dropped ones, that are at the folder and that are strictly inside it.
MUST_CHECK bool commit_list_occupants(Commit *commit, const char *folder, OccupantList *sharers,
                                      OccupantList *tenants);
// One entry, other than a dropped one, that is at the folder, or NULL. In a metastore this is slow.
MUST_CHECK bool commit_find_sharer(Commit *commit, const char *folder, const Occupant **sharer);
// Fails if the folder holds the warehouse, the user's home or TMPDIR.
MUST_CHECK bool check_replaceable(Run *run, const char *folder);
