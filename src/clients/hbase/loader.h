// Has a region adopt HFiles.
#pragma once

#include "clients/hbase/client.h"

typedef struct FamilyFile {
    const char *family;
    const char *location; // as the cluster spells it
} FamilyFile;

typedef LIST(FamilyFile) FamilyFileList;

// Has the cluster make a folder for a load, in its folder "staging", and gives its URI.
const char *hbase_prepare_load(HBaseClient *client, Arena *arena, Error *error);
// Removes that folder, with all that is in it.
MUST_CHECK bool hbase_clean_up_load(HBaseClient *client, const char *folder, Error *error);
// One attempt. The files' rows are all within the region. If it succeeds, they have been moved.
MUST_CHECK bool hbase_try_load(HBaseClient *client, const Region *region, const char *folder,
                               FamilyFileList files, Failure *failure);
