#include "clients/hbase/config.h"

#include "base/resources.h"
#include "clients/hadoop_site.h"

#include <stdlib.h>
#include <strings.h>

typedef struct Option {
    const char *key;
    size_t offset;
    const char *text; // the default of a text; NULL for a number
    int64_t number;
    int64_t least;
    int64_t most;
} Option;

#define TEXT(name, member, fallback) {name, offsetof(HBaseConfig, member), fallback, 0, 0, 0}
#define NUMBER(name, member, fallback, least, most) \
    {name, offsetof(HBaseConfig, member), NULL, fallback, least, most}

static const Option known_options[] = {
    TEXT("hbase.zookeeper.quorum", quorum, "localhost"),
    NUMBER("hbase.zookeeper.property.clientPort", zookeeper_port, 2181, 1, UINT16_MAX),
    TEXT("zookeeper.znode.parent", znode_parent, "/hbase"),
    TEXT("hbase.rootdir", root_folder, ""),
    TEXT("hbase.replication.bulkload.enabled", replicates_bulk_loads, "false"),
    TEXT("hbase.io.compress.zstd.codec", zstd_codec, ""),
    TEXT("hbase.regionserver.kerberos.principal", region_server_principal, "hbase/_HOST"),
    TEXT("hbase.master.kerberos.principal", master_principal, ""),
    TEXT("hbase.rpc.protection", protection, "authentication"),
    TEXT("hbase.client.keytab.file", keytab, ""),
    TEXT("hbase.client.keytab.principal", principal, ""),
    NUMBER("hbase.rpc.timeout", call_timeout_ms, 60000, 0, INT32_MAX),
    NUMBER("hbase.client.operation.timeout", patience_ms, 120000, 0, INT32_MAX),
    NUMBER("osmia.hbase.connect.timeout", first_patience_ms, 3000, 1, INT32_MAX),
    NUMBER("osmia.hbase.bytes.per.second", bytes_per_second, 0, 0, INT64_MAX),
    NUMBER("osmia.hbase.scanners.per.server", scanners_per_server, 8, 1, INT32_MAX),
};

static const char *const switches[] = {"hbase.security.authentication",
                                       "hbase.ipc.client.fallback-to-simple-auth-allowed", NULL};

const char *hbase_config_key(size_t index) {
    return index < COUNT_OF(known_options) ? known_options[index].key
                                           : switches[index - COUNT_OF(known_options)];
}

typedef struct Site {
    Properties properties;
    bool is_read;
    Error error;
} Site;

static void *read_site(Arena *arena) {
    Site *site = ARENA_NEW(arena, Site);
    site->is_read = hadoop_site_read_from("HBASE_CONF_DIR", "hbase-site.xml", arena,
                                          &site->properties, &site->error);
    return site;
}

typedef struct Sources {
    const Properties *table;
    const Properties *settings;
    const Properties *site;
} Sources;

static const Properties *source_of(const Sources *sources, const char *key) {
    if (properties_find(sources->table, key))
        return sources->table;
    return properties_find(sources->settings, key) ? sources->settings : sources->site;
}

static bool read_option(const Sources *sources, const Option *option, void *member, Error *error) {
    const Properties *source = source_of(sources, option->key);
    if (option->text) {
        *(const char **)member = properties_get(source, option->key, option->text);
        return true;
    }
    *(int64_t *)member = option->number;
    return properties_read_integer(source, option->key, option->least, option->most, member, error);
}

static bool read_switches(const Sources *sources, HBaseConfig *config, Error *error) {
    const char *method = properties_get(source_of(sources, switches[0]), switches[0], "simple");
    config->uses_kerberos = strcasecmp(method, "kerberos") == 0;
    if (!config->uses_kerberos && strcasecmp(method, "simple") != 0)
        return error_set(error, "%s is \"%s\", but must be simple or kerberos", switches[0],
                         method);
    return properties_read_boolean(source_of(sources, switches[1]), switches[1],
                                   &config->may_skip_kerberos, error);
}

bool hbase_config_read(const Context *context, const Properties *options, HBaseConfig *config,
                       Error *error) {
    const Site *site = context_resource(context, "hbase-site.xml", read_site);
    if (!site->is_read) {
        *error = site->error;
        return false;
    }
    Sources sources = {options, context->settings, &site->properties};
    const char *user = getenv("HADOOP_USER_NAME");
    *config = (HBaseConfig){.user = user && *user ? user : context->moment.user};
    for (size_t i = 0; i < COUNT_OF(known_options); i++) {
        if (!read_option(&sources, &known_options[i], (char *)config + known_options[i].offset,
                         error))
            return false;
    }
    if (!*config->master_principal)
        config->master_principal = config->region_server_principal;
    if (!config->call_timeout_ms)
        config->call_timeout_ms = INT32_MAX;
    return read_switches(&sources, config, error);
}
