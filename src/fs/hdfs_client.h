// Calls to HDFS through WebHDFS, to whichever of a cluster's name nodes is active.
#pragma once

#include "codec/json_tree.h"
#include "fs/remote.h"

typedef struct Hdfs {
    Remote remote;
    TextList name_nodes; // each a URL with no path
    const char *user;
    const char *token; // in a task, in place of a ticket; or NULL
    struct HdfsCluster *cluster;
    size_t tried_count; // of name nodes, since one last answered
    JsonParser *parser;
    const char *read_path; // of the open file, in place of its name; may be NULL
} Hdfs;

Hdfs *hdfs_open(const Context *context, const char *location, Arena *arena, Error *error);
// The reply's JSON, which lasts until the next. NULL, with the call absent, if there is no such
// file.
const JsonNode *hdfs_ask(Hdfs *hdfs, RemoteCall *call, Error *error);

// As far as is known so far.
bool hdfs_uses_kerberos(const Hdfs *hdfs);

// In hdfs_token.c: takes the token that this process was granted, or offers to get one for others.
void hdfs_delegate(Hdfs *hdfs, const char *location);

// In hdfs_output.c.

void *hdfs_create(const Context *context, const char *location, Arena *arena, Error *error);
bool hdfs_write(void *created, Bytes bytes, Error *error);
bool hdfs_finish(void *created, Error *error);
