// Plans the scan of a snapshot.
#include "storage/hbase/plan.h"
#include "clients/hbase/admin.h"
#include "storage/hbase/snapshot/manifest.h"
#include "storage/hbase/snapshot/scanner.h"

#include <strings.h>

enum {
    SPLIT_BYTES = 48 << 20,
    // With more, there is work enough for every thread without opening files to cut them.
    MOST_CUT_REGIONS = 64,
};

static bool check_families(const ScanPlanner *planner, const Snapshot *snapshot) {
    static const struct {
        const char *attribute;
        const char *feature;
    } refused[] = {{"IS_MOB", "MOB"},
                   {"ENCRYPTION", "encryption"},
                   {"NEW_VERSION_BEHAVIOR", "NEW_VERSION_BEHAVIOR"}};
    TableSchema schema = schema_read(snapshot->schema, planner->arena);
    TextList names = mapping_families(planner->table->mapping, planner->arena);
    FOR_EACH (name, names) {
        const FamilySchema *family = schema_family(&schema, *name);
        if (!family)
            return error_set(planner->error, "snapshot \"%s\" has no column family \"%s\"",
                             snapshot->name, *name);
        for (size_t i = 0; i < COUNT_OF(refused); i++) {
            const char *value = properties_get(&family->attributes, refused[i].attribute, "");
            if (*value && strcasecmp(value, "false") != 0)
                return error_set(planner->error,
                                 "family \"%s\" uses %s, which cannot be read from a snapshot",
                                 *name, refused[i].feature);
        }
    }
    return true;
}

static StoreFileList mapped_files(const ScanPlanner *planner, const SnapshotRegion *region) {
    StoreFileList files = {0};
    FOR_EACH (file, region->files) {
        bool is_mapped = false;
        FOR_EACH (slot, planner->table->mapping->stored)
            is_mapped |= bytes_equal((*slot)->family, file->family);
        if (is_mapped)
            LIST_PUSH(planner->arena, files, *file);
    }
    return files;
}

// By the index of its largest file.
static bool find_cuts(const ScanPlanner *planner, const Snapshot *snapshot, StoreFileList files,
                      BytesList *cuts) {
    const StoreFile *largest = files.items;
    FOR_EACH (file, files)
        largest = file->size > largest->size ? file : largest;
    if (largest->size <= SPLIT_BYTES)
        return true;
    Arena *arena = arena_create();
    HFileReader *reader = store_file_open(planner->scan->context, bytes_of(snapshot->root),
                                          largest->path, arena, planner->error);
    bool succeeded =
        reader && hfile_sample_rows(reader, SPLIT_BYTES, planner->arena, cuts, planner->error);
    arena_destroy(arena);
    return succeeded;
}

static bool add_splits(ScanPlanner *planner, const Snapshot *snapshot,
                       const SnapshotRegion *region) {
    Arena *arena = planner->arena;
    KeyRangeList ranges = key_ranges_within(arena, planner->cover.ranges, region->keys);
    StoreFileList files = mapped_files(planner, region);
    BytesList cuts = {0};
    if (!ranges.count || !files.count)
        return true;
    if (snapshot->regions.count <= MOST_CUT_REGIONS && !find_cuts(planner, snapshot, files, &cuts))
        return false;
    LIST_PUSH(arena, cuts, (Bytes){0});
    Bytes packed = store_files_pack(arena, files);
    Bytes start = {0};
    FOR_EACH (cut, cuts) {
        Split split = {key_ranges_within(arena, ranges, (KeyRange){start, *cut}), .files = packed};
        if (split.ranges.count && key_is_before(start, *cut))
            plan_add_split(planner, split);
        start = *cut;
    }
    return true;
}

bool plan_snapshot(ScanPlanner *planner) {
    const Snapshot *snapshot;
    if (!snapshot_find(planner->table, planner->arena, &snapshot, planner->error))
        return false;
    if (!snapshot)
        return true;
    if (!check_families(planner, snapshot))
        return false;
    planner->plan.snapshot_root = bytes_of(snapshot->root);
    planner->plan.snapshot_schema = snapshot->schema;
    FOR_EACH (region, snapshot->regions) {
        if (!add_splits(planner, snapshot, region))
            return false;
    }
    EXPLAIN(planner, "snapshot: %s, in %zu splits", snapshot->name, planner->scan->splits.count);
    return true;
}
