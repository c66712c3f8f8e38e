// How to reach a cluster. Each value comes from the table's properties, or else from the settings,
// or else from hbase-site.xml in HBASE_CONF_DIR.
#pragma once

#include "base/context.h"

typedef struct HBaseConfig {
    const char *quorum;
    int64_t zookeeper_port;
    const char *znode_parent;
    const char *user;
    const char *root_folder; // may be empty
    const char *replicates_bulk_loads;
    const char *zstd_codec; // its class; empty for Hadoop's

    bool uses_kerberos;
    bool may_skip_kerberos; // if the server has none
    const char *region_server_principal;
    const char *master_principal;
    const char *protection;
    const char *keytab;    // empty for the ticket cache
    const char *principal; // ours; may be empty
    const char *token;     // in a task, in place of a ticket; or NULL

    int64_t call_timeout_ms;
    int64_t patience_ms;       // for a fault to pass
    int64_t first_patience_ms; // for a statement's first answer
    int64_t bytes_per_second;  // 0 for no limit
    int64_t scanners_per_server;
} HBaseConfig;

MUST_CHECK bool hbase_config_read(const Context *context, const Properties *options,
                                  HBaseConfig *config, Error *error);
// The keys that it reads, ending with NULL.
const char *hbase_config_key(size_t index);
