#include "storage/hbase/snapshot/manifest.h"

#include "base/protobuf.h"
#include "base/resources.h"
#include "clients/hbase/admin.h"
#include "clients/hbase/loader.h"
#include "clients/hbase/messages.h"

#include <inttypes.h>
#include <md5.h>
#include <stdlib.h>

enum {
    MANIFEST_SCHEMA = 1,
    MANIFEST_REGION = 2,
    REGION_INFO = 2,
    REGION_FAMILY = 3,
    FAMILY_FILES_NAME = 1,
    FAMILY_FILES_FILE = 2,
    STORE_FILE_NAME = 1,
    STORE_FILE_REFERENCE = 2,
    STORE_FILE_SIZE = 3,
};

// A staging folder is two levels below it.
static const char *find_root(const HBaseTable *table, Arena *arena, Error *error) {
    HBaseClient *client = table->client;
    const char *given = client->config.root_folder;
    const char *staging = *given ? NULL : hbase_prepare_load(client, arena, error);
    if (!*given && !(staging && hbase_clean_up_load(client, staging, error))) {
        error_format_prefix(error, "cannot ask where HBase keeps its files");
        error_format_hint(error, "set hbase.rootdir, or point HBASE_CONF_DIR at hbase-site.xml.");
        return NULL;
    }
    const char *root =
        fs_locate(table->context, *given ? given : fs_join(arena, staging, "../.."), arena, error);
    return root && context_allows(table->context, ACCESS_READ_PATH, root, error) ? root : NULL;
}

// Its `data` is NULL if there is no such file.
static bool read_part(const Context *context, const Snapshot *snapshot, const char *part,
                      Arena *arena, Bytes *contents, Error *error) {
    const char *location =
        arena_format(arena, "%s/.hbase-snapshot/%s/%s", snapshot->root, snapshot->name, part);
    FileEntry entry;
    *contents = (Bytes){0};
    if (!fs_status(context, location, &entry, error))
        return false;
    if (!entry.location)
        return true;
    InputFile *file = fs_open(context, &entry, arena, error);
    char *bytes = arena_allocate(arena, entry.size + 1);
    *contents = (Bytes){bytes, entry.size};
    return file && fs_read(file, 0, bytes, entry.size, error) &&
           (protobuf_is_well_formed(*contents) || error_set(error, "%s is corrupt", location));
}

// "namespace/table" for "namespace:table".
static const char *folder_of(Arena *arena, Bytes table, char separator) {
    const char *end = memchr(table.data, separator, table.length);
    return end ? arena_format(arena, "%.*s/%.*s", BYTES_FORMAT(bytes_between(table.data, end)),
                              BYTES_FORMAT(bytes_between(end + 1, table.data + table.length)))
               : arena_format(arena, "default/%.*s", BYTES_FORMAT(table));
}

// A reference to a part of a file is "FILE.REGION", and a link is "[NAMESPACE=]TABLE=REGION-FILE".
static Bytes resolve(Arena *arena, const char *table, const char *region, Bytes family,
                     Bytes file) {
    char *name = arena_copy_text(arena, protobuf_bytes(file, STORE_FILE_NAME));
    char *dot = strrchr(name, '.');
    if (dot && protobuf_bytes(file, STORE_FILE_REFERENCE).data) {
        *dot = '\0';
        region = dot + 1;
    }
    const char *folder = folder_of(arena, bytes_of(table), ':');
    char *equals = strrchr(name, '=');
    char *dash = equals ? strchr(equals, '-') : NULL;
    if (dash) {
        folder = folder_of(arena, bytes_between(name, equals), '=');
        *dash = '\0';
        region = equals + 1;
        name = dash + 1;
    }
    return bytes_of(
        arena_format(arena, "%s/%s/%.*s/%s", folder, region, BYTES_FORMAT(family), name));
}

static const char *folder_of_region(Arena *arena, const char *table, Bytes info) {
    Buffer *name = buffer_create(arena);
    buffer_format(name, "%s,", table);
    buffer_append(name, protobuf_bytes(info, REGION_INFO_START));
    buffer_format(name, ",%" PRIu64, protobuf_number(info, REGION_INFO_ID, 0));
    return MD5Data((const uint8_t *)name->data, name->length,
                   arena_allocate(arena, MD5_DIGEST_STRING_LENGTH));
}

static void add_region(Snapshot *snapshot, const char *table, Bytes message, Arena *arena) {
    Bytes info = protobuf_bytes(message, REGION_INFO);
    // The region that holds a table's MOB files has no number.
    if (protobuf_number(info, REGION_INFO_IS_SPLIT, false) ||
        protobuf_number(info, REGION_INFO_REPLICA, 0) || !protobuf_number(info, REGION_INFO_ID, 0))
        return;
    SnapshotRegion region = {
        .keys = {protobuf_bytes(info, REGION_INFO_START), protobuf_bytes(info, REGION_INFO_END)}};
    const char *folder = folder_of_region(arena, table, info);
    WireReader families = {.bytes = message};
    for (ProtobufField family; protobuf_next_of(&families, REGION_FAMILY, &family);) {
        Bytes name = protobuf_bytes(family.bytes, FAMILY_FILES_NAME);
        WireReader files = {.bytes = family.bytes};
        for (ProtobufField file; protobuf_next_of(&files, FAMILY_FILES_FILE, &file);)
            LIST_PUSH(arena, region.files,
                      {name, resolve(arena, table, folder, name, file.bytes),
                       protobuf_number(file.bytes, STORE_FILE_SIZE, UINT64_MAX)});
    }
    LIST_PUSH(arena, snapshot->regions, region);
}

static int compare_regions(const void *left, const void *right) {
    return bytes_compare(((const SnapshotRegion *)left)->keys.start,
                         ((const SnapshotRegion *)right)->keys.start);
}

static bool holds_every_key(Snapshot *snapshot) {
    if (!snapshot->regions.count)
        return false;
    qsort(snapshot->regions.items, snapshot->regions.count, sizeof(SnapshotRegion),
          compare_regions);
    Bytes next = {0};
    FOR_EACH (region, snapshot->regions) {
        if (!bytes_equal(region->keys.start, next))
            return false;
        next = region->keys.stop;
    }
    return !next.length;
}

static bool read_manifest(const HBaseTable *table, Snapshot *snapshot, Arena *arena, Error *error) {
    WireReader manifest = {0};
    if (!read_part(table->context, snapshot, "data.manifest", arena, &manifest.bytes, error))
        return false;
    if (!manifest.bytes.data)
        return error_set(
            error, "snapshot \"%s\" has no data.manifest, and the older form is not supported",
            snapshot->name);
    snapshot->schema = protobuf_bytes(manifest.bytes, MANIFEST_SCHEMA);
    for (ProtobufField region; protobuf_next_of(&manifest, MANIFEST_REGION, &region);)
        add_region(snapshot, table->client->table, region.bytes, arena);
    return holds_every_key(snapshot) ||
           error_set(error, "the regions of snapshot \"%s\" have a gap or an overlap",
                     snapshot->name);
}

// Leaves the name NULL unless the statement names a snapshot of this table.
static bool find_named(const HBaseTable *table, Snapshot *snapshot, Arena *arena, Error *error) {
    Snapshot named = {.name =
                          properties_get(table->context->settings, "hive.hbase.snapshot.name", "")};
    if (!*named.name)
        return true;
    named.root = snapshot->root = find_root(table, arena, error);
    Bytes description = {0};
    if (!named.root ||
        (!strchr(named.name, '/') &&
         !read_part(table->context, &named, ".snapshotinfo", arena, &description, error)))
        return false;
    if (!description.data)
        return error_set(error, "HBase has no snapshot \"%s\" in %s", named.name, named.root);
    if (bytes_equal(protobuf_bytes(description, SNAPSHOT_TABLE), bytes_of(table->client->table)))
        snapshot->name = named.name;
    return true;
}

bool snapshot_is_named(const HBaseTable *table, Arena *arena, bool *is_named, Error *error) {
    Snapshot snapshot = {0};
    bool succeeded = find_named(table, &snapshot, arena, error);
    *is_named = snapshot.name != NULL;
    return succeeded;
}

typedef struct Taken {
    HBaseClient client;
    const char *name;
} Taken;

// If this fails, HBase deletes the snapshot when its time is up.
static void delete_taken(void *self) {
    Taken *taken = self;
    (void)!hbase_delete_snapshot(&taken->client, taken->name, &(Error){0});
}

// All the statement's scans of the table share one.
static bool take(const HBaseTable *table, Snapshot *snapshot, Arena *arena, Error *error) {
    const Context *context = table->context;
    snapshot->name =
        arena_format(arena, "osmia_%016" PRIx64,
                     context->moment.random_seed ^ bytes_hash(bytes_of(table->client->table)));
    snapshot->root = snapshot->root ? snapshot->root : find_root(table, arena, error);
    Bytes description;
    if (!snapshot->root ||
        !read_part(context, snapshot, ".snapshotinfo", arena, &description, error))
        return false;
    if (description.data)
        return true;
    Taken *taken = ARENA_MAKE(arena, Taken, *table->client, snapshot->name);
    taken->client.context = context_without_cancellation(context, arena);
    taken->client.config.patience_ms = taken->client.config.first_patience_ms;
    arena_on_release(arena, delete_taken, taken);
    return hbase_take_snapshot(table->client, snapshot->name, arena, error);
}

bool snapshot_find(const HBaseTable *table, Arena *arena, const Snapshot **snapshot, Error *error) {
    Snapshot *found = ARENA_NEW(arena, Snapshot);
    if (!find_named(table, found, arena, error) ||
        (!found->name &&
         properties_flag(table->context->settings, "osmia.hbase.snapshot.auto", false) &&
         !take(table, found, arena, error)))
        return false;
    *snapshot = found->name ? found : NULL;
    return !found->name || read_manifest(table, found, arena, error);
}

// In the order in which a file moves, so that one on its way is not missed.
HFileReader *store_file_open(const Context *context, Bytes root, Bytes path, Arena *arena,
                             Error *error) {
    static const char *const places[] = {"data", ".tmp/data", "archive/data"};
    error_format(error, "it is neither in %.*s/data nor in the archive", BYTES_FORMAT(root));
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        const char *location =
            arena_format(arena, "%.*s/%s/%.*s", BYTES_FORMAT(root), places[i], BYTES_FORMAT(path));
        FileEntry entry;
        if (!fs_status(context, location, &entry, error))
            break;
        HFileReader *reader = entry.location ? hfile_open(context, &entry, arena, error) : NULL;
        if (reader)
            return reader;
    }
    error_format_prefix(error, "the HFile %.*s", BYTES_FORMAT(path));
    return NULL;
}
