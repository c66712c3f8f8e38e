// The table of settings. One that is not in it only tunes Hive or Hadoop, or is the user's own, and
// is kept for ${hiveconf:...} and for the handlers.
#include "session/settings.h"

#include "base/suggest.h"
#include "fs/fs.h"
#include "java/java.h"
#include "session/rights.h"
#include "session/warehouse.h"
#include "spark/application.h"
#include "spark/spark.h"
#include "storage/files/files.h"
#include "types/zone.h"

#include <stdlib.h>
#include <strings.h>

typedef enum SettingKind {
    SETTING_BOOLEAN,
    SETTING_NUMBER, // from `least` to `most`
    SETTING_SIZE,
    SETTING_CHOICE, // one of `choices`, which have commas between them; without those, anything
    SETTING_ZONE,
    SETTING_FORMAT,
    SETTING_WAREHOUSE,
    SETTING_METASTORE,
    SETTING_FIXED, // changes results in Hive, and only the default, or one of `choices`, is
                   // implemented
} SettingKind;

typedef struct Setting {
    const char *key;
    SettingKind kind;
    const char *fallback; // NULL if it depends on the machine, or if there is none
    const char *choices;
    int64_t least;
    int64_t most;
} Setting;

#define BOOLEAN(name, value) {.key = (name), .kind = SETTING_BOOLEAN, .fallback = (value)}
#define NUMBER(name, value, from, to) \
    {.key = (name), .kind = SETTING_NUMBER, .fallback = (value), .least = (from), .most = (to)}
#define CHOICE(name, value, all) \
    {.key = (name), .kind = SETTING_CHOICE, .fallback = (value), .choices = (all)}
#define FIXED(name, value) {.key = (name), .kind = SETTING_FIXED, .fallback = (value)}

static const Setting settings[] = {
    NUMBER("osmia.threads", NULL, 1, 1024),
    {.key = "osmia.memory.limit", .kind = SETTING_SIZE},
    NUMBER("osmia.lock.timeout.seconds", "3600", 0, INT32_MAX),
    BOOLEAN("osmia.execution.direct", "true"),
    CHOICE("osmia.simd", "auto", NULL),
    NUMBER("osmia.split.bytes", NULL, 1, INT64_MAX),
    BOOLEAN("osmia.plan.serialize", "false"),
    CHOICE(HIVE_HOME_SETTING, NULL, NULL),
    CHOICE(JAVA_OPTIONS_SETTING, "", NULL),
    NUMBER("osmia.hbase.connect.timeout", NULL, 1, INT32_MAX),
    NUMBER("osmia.hbase.bytes.per.second", NULL, 0, INT64_MAX),
    NUMBER("osmia.hbase.scanners.per.server", NULL, 1, INT32_MAX),
    NUMBER("osmia.hbase.bulk.max.rejected", "0", 0, INT64_MAX),
    CHOICE("osmia.hbase.bulk.rejected.file", NULL, NULL),
    BOOLEAN("osmia.hbase.snapshot.auto", "false"),
    NUMBER(BROADCAST_SETTING, NULL, 0, 1 << 29),
    NUMBER(TASK_BYTES_SETTING, NULL, 1, INT64_MAX),
    {.key = TASK_MEMORY_SETTING, .kind = SETTING_SIZE, .fallback = TASK_MEMORY_DEFAULT},
    CHOICE(SPARK_LOG_SETTING, NULL, NULL),
    CHOICE("hive.execution.engine", "mr", "mr,tez,spark"),
    BOOLEAN("hive.hbase.bulk", "false"),
    BOOLEAN("hive.hbase.generatehfiles", "false"),
    BOOLEAN("hive.hbase.wal.enabled", "true"),
    NUMBER("osmia.fs.retry.seconds", "60", 0, INT32_MAX),
    CHOICE("fs.defaultFS", "file:///", NULL),
    NUMBER("fs.trash.interval", "1440", 0, INT32_MAX),
    CHOICE("osmia.metastore.ca.file", NULL, NULL),
    CHOICE("osmia.metastore.keytab", NULL, NULL),
    CHOICE("osmia.metastore.principal", NULL, NULL),
    {.key = "hive.metastore.uris", .kind = SETTING_METASTORE},
    {.key = WAREHOUSE_SETTING, .kind = SETTING_WAREHOUSE},
    {.key = "hive.local.time.zone", .kind = SETTING_ZONE, .fallback = "LOCAL"},
    {.key = "hive.default.fileformat", .kind = SETTING_FORMAT, .fallback = "TextFile"},
    BOOLEAN("hive.cli.errors.ignore", "false"),
    BOOLEAN("hive.cli.print.header", "false"),
    BOOLEAN("hive.cli.print.current.db", "false"),
    BOOLEAN("hive.variable.substitute", "true"),
    BOOLEAN("hive.default.nulls.last", "true"),
    BOOLEAN("hive.groupby.position.alias", "false"),
    BOOLEAN("hive.orderby.position.alias", "true"),
    BOOLEAN("hive.groupby.orderby.position.alias", "false"),
    BOOLEAN("hive.lazysimple.extended_boolean_literal", "false"),
    BOOLEAN("hive.strict.checks.type.safety", "true"),
    BOOLEAN("hive.strict.timestamp.conversion", "true"),
    BOOLEAN("hive.optimize.ppd.storage", "true"),
    BOOLEAN("hive.resultset.use.unique.column.names", "true"),
    CHOICE("hive.support.quoted.identifiers", "column", "column,none,standard"),
    CHOICE("hive.exec.default.partition.name", DEFAULT_PARTITION_NAME, NULL),
    BOOLEAN("hive.decode.partition.name", "false"),
    CHOICE("hive.masking.algo", "sha256", NULL),
    BOOLEAN("hive.int.timestamp.conversion.in.seconds", "false"),
    BOOLEAN("hive.exec.drop.ignorenonexistent", "true"),
    BOOLEAN("hive.exec.compress.output", "false"),
    BOOLEAN("hive.exec.dynamic.partition", "true"),
    CHOICE("hive.exec.dynamic.partition.mode", "nonstrict", NULL),
    NUMBER("hive.exec.max.dynamic.partitions", NULL, 0, INT64_MAX),
    BOOLEAN("hive.error.on.empty.partition", "false"),
    BOOLEAN("hive.exec.script.allow.partial.consumption", "false"),
    BOOLEAN("hive.transform.escape.input", "false"),
    BOOLEAN("hive.metastore.disallow.incompatible.col.type.changes", "true"),
    CHOICE("hive.msck.path.validation", "throw", "throw,skip,ignore"),

    {.key = "hive.default.fileformat.managed",
     .kind = SETTING_FIXED,
     .fallback = "none",
     .choices = "TextFile"},
    FIXED("hive.autogen.columnalias.prefix.includefuncname", "false"),
    FIXED("hive.autogen.columnalias.prefix.label", "_c"),
    FIXED("hive.cli.print.escape.crlf", "false"),
    FIXED("hive.compat", "0.12"),
    FIXED("hive.create.as.external.legacy", "false"),
    FIXED("hive.datetime.formatter", "DATETIME"),
    FIXED("hive.datetime.formatter.resolver.style", "SMART"),

    FIXED("hive.external.table.purge.default", "false"),
    FIXED("hive.fetch.output.serde", "org.apache.hadoop.hive.serde2.DelimitedJSONSerDe"),

    FIXED("hive.test.currenttimestamp", ""),
    FIXED("hive.test.mode", "false"),
    FIXED("mapreduce.input.linerecordreader.line.maxlength", "2147483647"),

};

static const Setting *find_setting(const char *key) {
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (text_equal(settings[i].key, key))
            return &settings[i];
    return NULL;
}

const char *setting_text(const Session *session, const char *key) {
    const char *value = properties_get(&session->settings, key, NULL);
    const Setting *setting = value ? NULL : find_setting(key);
    return setting ? setting->fallback : value;
}

bool setting_is_on(const Session *session, const char *key) {
    return strcasecmp(setting_text(session, key), "true") == 0;
}

int64_t setting_number(const Session *session, const char *key) {
    return strtoll(setting_text(session, key), NULL, 10);
}

Properties settings_list(const Session *session, bool with_defaults, Arena *arena) {
    Properties all = {0};
    for (size_t i = 0; with_defaults && i < COUNT_OF(settings); i++)
        if (settings[i].fallback)
            properties_set(arena, &all, settings[i].key, bytes_of(settings[i].fallback));
    properties_set_all(arena, &all, &session->settings);
    return all;
}

static bool is_among(const char *value, const char *choices) {
    Bytes rest = bytes_of(choices);
    Bytes choice;
    while (bytes_next_part(&rest, ',', &choice))
        if (bytes_equal_ignoring_case(choice, value))
            return true;
    return false;
}

static bool check_fixed(const Setting *setting, const char *value, Error *error) {
    if (strcasecmp(value, setting->fallback) == 0 ||
        (setting->choices && is_among(value, setting->choices)))
        return true;
    error_format(error, "%s=%s would change results, and is not supported", setting->key, value);
    return *setting->fallback ? error_hint(error, "leave it as %s.", setting->fallback)
                              : error_hint(error, "leave it unset.");
}

static bool check_warehouse(Run *run, const char *value) {
    const Warehouse *warehouse = run->session->warehouse;
    const char *location = fs_normalize(value, run->arena, run->error);
    if (!location)
        return false;
    if (!warehouse || text_equal(fs_resolve(location, run->arena), warehouse->root))
        return true;
    error_format(run->error, "the warehouse cannot change once it is in use, as %s is",
                 warehouse->root);
    return error_hint(run->error, "set " WAREHOUSE_SETTING " first, or give --warehouse.");
}

static bool check_value(Run *run, const Setting *setting, const char *value) {
    Properties alone = {0};
    properties_set(run->arena, &alone, setting->key, bytes_of(value));
    switch (setting->kind) {
    case SETTING_BOOLEAN:
        return properties_read_boolean(&alone, setting->key, &(bool){false}, run->error);
    case SETTING_NUMBER:
        return properties_read_integer(&alone, setting->key, setting->least, setting->most,
                                       &(int64_t){0}, run->error);
    case SETTING_SIZE:
        return size_of_text(value) >= 16 << 20 ||
               error_set(run->error, "%s must be a size of at least 16MB, such as 4GB, not \"%s\"",
                         setting->key, value);
    case SETTING_CHOICE:
        return !setting->choices || is_among(value, setting->choices) ||
               error_set(run->error, "%s must be one of %s, not \"%s\"", setting->key,
                         setting->choices, value);
    case SETTING_ZONE:
        return is_among(value, "LOCAL,") || zone_find(run->arena, bytes_of(value)) ||
               error_set(run->error,
                         "%s must be LOCAL or a time zone, such as Asia/Shanghai, not \"%s\"",
                         setting->key, value);
    case SETTING_FORMAT:
        return files_set_format(&run->context, value, &(Storage){0}, run->error);
    case SETTING_METASTORE:
        return !run->session->warehouse ||
               text_equal(value, properties_get(&run->session->settings, setting->key, "")) ||
               error_set(run->error,
                         "%s must be set before the first statement that uses the catalog",
                         setting->key);
    case SETTING_WAREHOUSE:
        return check_warehouse(run, value);
    default:
        return check_fixed(setting, value, run->error);
    }
}

static bool refuse_unknown(const char *key, Error *error) {
    Suggestion suggestion = {.wanted = key};
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        suggestion_consider(&suggestion, settings[i].key);
    error_format(error, "there is no setting %s", key);
    return suggestion.nearest && error_hint(error, "did you mean %s?", suggestion.nearest);
}

static void store(Session *session, const char *key, const char *value, bool lasts) {
    properties_set(session->arena, &session->settings, key, bytes_of(value));
    if (lasts)
        properties_set(session->arena, &session->starting_settings, key, bytes_of(value));
}

bool setting_set(Run *run, const char *key, const char *value, bool lasts) {
    const Setting *setting = find_setting(key);
    if (!setting && bytes_start_with(bytes_of(key), bytes_of("osmia.")))
        return refuse_unknown(key, run->error);
    bool is_warehouse = setting && setting->kind == SETTING_WAREHOUSE;
    if (is_warehouse && run->session->fixed_warehouse) {
        notices_add(run->context.notices, "%s stays %s, as given at the start", key,
                    run->session->fixed_warehouse);
        return true;
    }
    if (!rights_allow_setting(run, key) || (setting && !check_value(run, setting, value)))
        return false;
    store(run->session, key, value, lasts || is_warehouse);
    // Old Hive had one setting for both.
    if (text_equal(key, "hive.groupby.orderby.position.alias"))
        store(run->session, "hive.groupby.position.alias", value, lasts);
    return true;
}

void settings_reset(Session *session, const char *key) {
    if (key)
        properties_remove(&session->settings, key);
    else
        session->settings.count = 0;
    FOR_EACH (setting, session->starting_settings)
        if (!key || text_equal(key, setting->key))
            store(session, setting->key, setting->value.data, false);
}

static const char *in_data_folder(const Session *session, const char *name) {
    const char *data = getenv("XDG_DATA_HOME");
    if (!data || *data != '/')
        data = fs_join(session->arena, session->home, ".local/share");
    return arena_format(session->arena, "%s/osmia/%s", data, name);
}

void settings_start(Session *session) {
    Arena *arena = session->arena;
    store(session, "osmia.threads", arena_format(arena, "%zu", session->processor_count), true);
    store(session, "osmia.memory.limit",
          arena_format(arena, "%zuMB", (session->memory_bytes >> 20) * 6 / 10), true);
    store(session, WAREHOUSE_SETTING,
          session->fixed_warehouse ? session->fixed_warehouse
                                   : in_data_folder(session, "warehouse"),
          true);
    const char *hive = getenv("HIVE_HOME");
    store(session, HIVE_HOME_SETTING, hive && *hive ? hive : in_data_folder(session, "hive"), true);
    properties_set(arena, &session->system_properties, "user.name", bytes_of(session->user));
    properties_set(arena, &session->system_properties, "user.home", bytes_of(session->home));
    properties_set(arena, &session->system_properties, "user.timezone",
                   bytes_of(session->zone_name));
    properties_set(arena, &session->system_properties, "java.io.tmpdir",
                   bytes_of(session->temporary_folder));
    const char *folder = fs_normalize(".", arena, &(Error){0});
    if (folder)
        properties_set(arena, &session->system_properties, "user.dir", bytes_of(folder));
}

void settings_fill_context(const Session *session, Context *context) {
    const char *zone = setting_text(session, "hive.local.time.zone");
    context->moment.zone_name = is_among(zone, "LOCAL,") ? session->zone_name : zone;
    context->thread_count = (size_t)setting_number(session, "osmia.threads");
    context->memory_limit_bytes = size_of_text(setting_text(session, "osmia.memory.limit"));
}
