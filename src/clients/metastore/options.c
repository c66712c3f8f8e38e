// Where the metastore is and how to speak to it, from the settings that Hive's own clients read.
#include "clients/hadoop_site.h"
#include "clients/metastore/client.h"

#include <stdlib.h>

enum {
    USUAL_PORT = 9083,
    TIMEOUT_SECONDS = 600,
};

typedef struct Sources {
    Arena *arena;
    const Properties *settings;
    Properties site;
} Sources;

static const char *find(const Sources *sources, const char *key, const char *fallback) {
    const char *value =
        properties_get(sources->settings, key, properties_get(&sources->site, key, NULL));
    return value ? arena_copy_text(sources->arena, bytes_of(value)) : fallback;
}

// The standalone metastore's names lack "hive.".
static const char *find_either(const Sources *sources, const char *name, const char *fallback) {
    return find(sources, arena_format(sources->arena, "hive.metastore.%s", name),
                find(sources, arena_format(sources->arena, "metastore.%s", name), fallback));
}

static bool is_on(const Sources *sources, const char *name) {
    return bytes_equal_ignoring_case(bytes_of(find_either(sources, name, "")), "true");
}

static bool read_addresses(const Sources *sources, MetastoreOptions *options, Error *error) {
    Bytes rest =
        bytes_of(find(sources, "hive.metastore.uris", find(sources, "metastore.thrift.uris", "")));
    Bytes uri;
    while (bytes_next_part(&rest, ',', &uri)) {
        uri = bytes_trim(uri);
        if (!uri.length)
            continue;
        if (!bytes_start_with(uri, bytes_of("thrift://")))
            return error_set(error, "each of hive.metastore.uris must be like thrift://host:9083");
        uri.length -= uri.data[uri.length - 1] == '/' && uri.length > strlen("thrift://");
        LIST_PUSH(sources->arena, options->addresses, {.port = 0});
        if (!address_parse(bytes_after(uri, strlen("thrift://")), USUAL_PORT,
                           &LIST_LAST(options->addresses), error))
            return error_prefix(error, "hive.metastore.uris");
    }
    return true;
}

// Seconds, unless a unit follows.
static int64_t read_timeout_ms(const Sources *sources) {
    char *unit;
    long count = strtol(find_either(sources, "client.socket.timeout", ""), &unit, 10);
    if (count <= 0 || count > INT32_MAX)
        return TIMEOUT_SECONDS * INT64_C(1000);
    return count * (*unit == 'h' ? 3600000 : *unit != 'm' ? 1000 : unit[1] == 's' ? 1 : 60000);
}

bool metastore_options_read(const Context *context, MetastoreOptions *options, Arena *arena,
                            Error *error) {
    Sources sources = {.arena = arena, .settings = context->settings};
    *options = (MetastoreOptions){.user = context->moment.user};
    if (!hadoop_site_read_from("HIVE_CONF_DIR", "metastore-site.xml", arena, &sources.site,
                               error) ||
        !hadoop_site_read_from("HIVE_CONF_DIR", "hive-site.xml", arena, &sources.site, error) ||
        !read_addresses(&sources, options, error))
        return false;
    if (!options->addresses.count) {
        if (properties_find(&sources.site, "javax.jdo.option.ConnectionURL") &&
            !properties_find(context->settings, "hive.metastore.uris"))
            notices_add(context->notices,
                        "hive-site.xml has no hive.metastore.uris, so Osmia uses its own catalog");
        return true;
    }
    Properties core = {0};
    if (!hadoop_site_read_from("HADOOP_CONF_DIR", "core-site.xml", arena, &core, error))
        return false;
    options->protocol =
        is_on(&sources, "thrift.compact.protocol.enabled") ? THRIFT_COMPACT : THRIFT_BINARY;
    options->is_framed = is_on(&sources, "thrift.framed.transport.enabled");
    options->uses_tls = is_on(&sources, "use.SSL");
    options->tls.authorities_file = find(&sources, "osmia.metastore.ca.file", NULL);
    options->uses_kerberos = is_on(&sources, "sasl.enabled");
    options->sasl = (SaslOptions){
        .server_principal = find_either(&sources, "kerberos.principal", "hive/_HOST"),
        .principal = find(&sources, "osmia.metastore.principal", ""),
        .keytab = find(&sources, "osmia.metastore.keytab", ""),
        .protection = find(&sources, "hadoop.rpc.protection",
                           properties_get(&core, "hadoop.rpc.protection", "authentication"))};
    options->timeout_ms = read_timeout_ms(&sources);
    return true;
}
