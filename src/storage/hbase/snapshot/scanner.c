#include "storage/hbase/snapshot/scanner.h"

#include "clients/hbase/admin.h"
#include "storage/hbase/snapshot/store.h"

#include <stdlib.h>

enum {
    PAGE_BYTES = 256 << 10,
    TAG_VISIBILITY = 2,
    TAG_TIME_TO_LIVE = 8,
};

typedef enum Marker {
    DELETES_VERSION = 8,
    DELETES_FAMILY_VERSION = 10,
    DELETES_COLUMN = CELL_DELETE_COLUMN,
    DELETES_FAMILY = 14,
} Marker;

// What a row needs of a cell.
typedef enum Use {
    USE_NONE,
    USE_MAPPED, // it shows that the row exists
    USE_NEEDED,
} Use;

typedef struct Wanted {
    Bytes qualifier;
    Use use;
} Wanted;

typedef LIST(Wanted) WantedList;

typedef struct Family {
    Bytes name;
    WantedList cells;
    WantedList prefixes;
    const Wanted *last_needed; // of the cells; NULL if none is, or if a map may need any
    bool is_needed;
    // The family's rules, and the scan's.
    int64_t most_versions;
    int64_t least_versions;
    int64_t expiry_ms;         // earlier cells have outlived the family's TTL
    int64_t markers_before_ms; // later markers are not seen
    Store store;
} Family;

// What the cells so far say about those that follow in the row and the column.
typedef struct Tracker {
    int64_t family_deleted_ms; // or INT64_MIN, as are the next two
    int64_t deleted_version_ms;
    int64_t last_version_ms;
    int64_t version_count;
    bool is_column_done;
    Use use;
    const Wanted *next_wanted;
} Tracker;

struct SnapshotScanner {
    const HBaseTable *table;
    int64_t now_ms;
    int64_t before_ms;
    LIST(Family) families;
    Arena *split_arena;
    KeyRangeList ranges; // that are left
    bool is_in_range;
    Buffer *row;
    size_t row_start; // in the page
    Buffer *deleted_family_versions;
    Buffer *page;
    Bytes rows[BATCH_ROWS];
};

Bytes store_files_pack(Arena *arena, StoreFileList files) {
    Buffer *packed = buffer_create(arena);
    FOR_EACH (file, files) {
        wire_write_sized(packed, file->family);
        wire_write_sized(packed, file->path);
    }
    return buffer_bytes(packed);
}

static int64_t attribute_number(const FamilySchema *family, const char *name, int64_t fallback) {
    const char *text = properties_get(&family->attributes, name, NULL);
    return text ? strtoll(text, NULL, 10) : fallback;
}

static Family read_family(const SnapshotScanner *scanner, const FamilySchema *schema) {
    int64_t seconds = attribute_number(schema, "TTL", INT32_MAX);
    int64_t kept = attribute_number(schema, "VERSIONS", 1);
    int64_t asked = (int64_t)max_size(scanner->table->version_count, 1);
    bool keeps_deleted = !bytes_equal_ignoring_case(
        bytes_of(properties_get(&schema->attributes, "KEEP_DELETED_CELLS", "false")), "false");
    return (Family){.name = bytes_of(schema->name),
                    .most_versions = asked < kept ? asked : kept,
                    .least_versions = attribute_number(schema, "MIN_VERSIONS", 0),
                    .expiry_ms = seconds <= 0 || seconds >= INT32_MAX
                                     ? INT64_MIN
                                     : scanner->now_ms - seconds * 1000,
                    .markers_before_ms = keeps_deleted ? scanner->before_ms : INT64_MAX};
}

static void add_wanted(Family *family, const Slot *slot, Use use, Arena *arena) {
    WantedList *list = slot->kind == SLOT_MAP ? &family->prefixes : &family->cells;
    if (!list->count || !bytes_equal(LIST_LAST(*list).qualifier, slot->qualifier))
        LIST_PUSH(arena, *list, {slot->qualifier, use});
    if (use == USE_NEEDED)
        LIST_LAST(*list).use = use;
    family->is_needed |= use == USE_NEEDED;
}

static void find_last_needed(Family *family) {
    FOR_EACH (cell, family->cells)
        family->last_needed = cell->use == USE_NEEDED ? cell : family->last_needed;
    FOR_EACH (prefix, family->prefixes)
        family->last_needed = prefix->use == USE_NEEDED ? NULL : family->last_needed;
}

SnapshotScanner *snapshot_scanner_create(const HBaseTable *table, const ReadPlan *plan, Needs needs,
                                         Arena *arena) {
    SnapshotScanner *scanner =
        ARENA_MAKE(arena, SnapshotScanner, table, table->context->moment.now_ms,
                   table->before_ms ? table->before_ms : INT64_MAX,
                   .split_arena = arena_create_child(arena), .row = buffer_create(arena),
                   .deleted_family_versions = buffer_create(arena), .page = buffer_create(arena));
    TableSchema schema = schema_read(plan->snapshot_schema, arena);
    size_t needed = 0;
    FOR_EACH (slot, table->mapping->stored) {
        if (!scanner->families.count ||
            !bytes_equal(LIST_LAST(scanner->families).name, (*slot)->family))
            LIST_PUSH(arena, scanner->families,
                      read_family(scanner,
                                  schema_family(&schema, arena_copy_text(arena, (*slot)->family))));
        bool is_needed = needed < needs.slots.count && needs.slots.items[needed] == *slot;
        needed += is_needed;
        add_wanted(&LIST_LAST(scanner->families), *slot,
                   is_needed || needs.needs_all_cells ? USE_NEEDED : USE_MAPPED, arena);
    }
    FOR_EACH (family, scanner->families) {
        find_last_needed(family);
        family->store = (Store){table->context, plan->snapshot_root, .copy = buffer_create(arena)};
    }
    return scanner;
}

bool snapshot_scanner_start(SnapshotScanner *scanner, const Split *split, Error *error) {
    arena_reset(scanner->split_arena);
    scanner->ranges = split->ranges;
    scanner->is_in_range = false;
    FOR_EACH (family, scanner->families) {
        Store *store = &family->store;
        *store = (Store){store->context, store->root, .copy = store->copy};
        for (WireReader files = {.bytes = split->files}; wire_remaining(&files);) {
            bool is_own = bytes_equal(wire_read_sized(&files), family->name);
            Bytes path = wire_read_sized(&files);
            if (is_own && !store_add_file(store, path, scanner->split_arena, error))
                return false;
        }
    }
    return true;
}

static inline void start_column(const Family *family, Tracker *tracker, Bytes qualifier) {
    tracker->deleted_version_ms = tracker->last_version_ms = INT64_MIN;
    tracker->version_count = 0;
    tracker->use = USE_NONE;
    const Wanted *end = family->cells.count ? family->cells.items + family->cells.count : NULL;
    for (const Wanted *wanted = tracker->next_wanted; wanted < end; wanted++) {
        if (names_equal(wanted->qualifier, qualifier)) {
            tracker->use = wanted->use;
            tracker->next_wanted = wanted + 1;
            break;
        }
    }
    FOR_EACH (prefix, family->prefixes) {
        if (prefix->use > tracker->use && bytes_start_with(qualifier, prefix->qualifier))
            tracker->use = prefix->use;
    }
    tracker->is_column_done = tracker->use == USE_NONE;
}

static bool read_tags(const SnapshotScanner *scanner, const FileCell *cell, bool *has_expired,
                      Error *error) {
    for (WireReader tags = {.bytes = cell->tags}; wire_remaining(&tags);) {
        WireReader tag = {.bytes = wire_read_bytes(&tags, wire_read_big_endian(&tags, 2))};
        uint64_t kind = wire_read_big_endian(&tag, 1);
        if (kind == TAG_VISIBILITY)
            return error_set(error,
                             "a cell has visibility labels, which cannot be read from a snapshot");
        if (kind == TAG_TIME_TO_LIVE)
            *has_expired = (int64_t)((uint64_t)cell->timestamp + wire_read_big_endian(&tag, 8)) <
                           scanner->now_ms;
    }
    return true;
}

static void note_marker(const SnapshotScanner *scanner, const Family *family, Tracker *tracker,
                        const FileCell *cell) {
    int64_t moment_ms = cell->timestamp;
    if (moment_ms >= family->markers_before_ms)
        return;
    if (cell->kind == DELETES_FAMILY && moment_ms > tracker->family_deleted_ms)
        tracker->family_deleted_ms = moment_ms;
    if (cell->kind == DELETES_FAMILY_VERSION)
        buffer_append(scanner->deleted_family_versions,
                      (Bytes){(const char *)&moment_ms, sizeof moment_ms});
    if (cell->kind == DELETES_VERSION)
        tracker->deleted_version_ms = moment_ms;
    tracker->is_column_done |= cell->kind == DELETES_COLUMN;
}

static inline bool is_deleted(const SnapshotScanner *scanner, const Tracker *tracker,
                              int64_t moment_ms) {
    const int64_t *versions = (const int64_t *)scanner->deleted_family_versions->data;
    for (size_t i = 0; i < scanner->deleted_family_versions->length / sizeof *versions; i++) {
        if (versions[i] == moment_ms)
            return true;
    }
    return moment_ms <= tracker->family_deleted_ms || moment_ms == tracker->deleted_version_ms;
}

// For a put. Of two with one timestamp, the later write comes first and hides the other.
static inline bool is_seen(const SnapshotScanner *scanner, const Family *family, Tracker *tracker,
                           int64_t moment_ms) {
    if (tracker->is_column_done || moment_ms >= scanner->before_ms ||
        moment_ms == tracker->last_version_ms || is_deleted(scanner, tracker, moment_ms))
        return false;
    tracker->last_version_ms = moment_ms;
    tracker->is_column_done = ++tracker->version_count >= family->most_versions;
    return moment_ms >= family->expiry_ms || tracker->version_count <= family->least_versions;
}

static inline void add_to_row(SnapshotScanner *scanner, const FileCell *cell) {
    wire_write_big_endian(scanner->page, cell->whole.length, 4);
    buffer_append(scanner->page, cell->whole);
}

static inline bool is_in_row(const Store *store, Bytes row) {
    return store->cell && names_equal(store->cell->row, row);
}

// Whether the rest of the family's cells in this row can change nothing.
static inline bool is_satisfied(const SnapshotScanner *scanner, const Family *family,
                                const Tracker *tracker) {
    return scanner->page->length > scanner->row_start &&
           (!family->is_needed ||
            (family->last_needed && tracker->next_wanted > family->last_needed &&
             tracker->is_column_done));
}

static bool read_family_cells(SnapshotScanner *scanner, Family *family, Bytes row, Error *error) {
    Store *store = &family->store;
    Tracker tracker = {.family_deleted_ms = INT64_MIN, .next_wanted = family->cells.items};
    scanner->deleted_family_versions->length = 0;
    for (bool is_first = true; is_in_row(store, row) && !is_satisfied(scanner, family, &tracker);
         is_first = false) {
        const FileCell *cell = store->cell;
        if (is_first || !names_equal(cell->qualifier, store->held_qualifier)) {
            store->held_qualifier = cell->qualifier;
            start_column(family, &tracker, cell->qualifier);
        }
        bool has_expired = false;
        if (cell->tags.length && !read_tags(scanner, cell, &has_expired, error))
            return false;
        if (!has_expired && cell->kind != CELL_PUT)
            note_marker(scanner, family, &tracker, cell);
        else if (!has_expired && is_seen(scanner, family, &tracker, cell->timestamp) &&
                 (tracker.use == USE_NEEDED || scanner->page->length == scanner->row_start))
            add_to_row(scanner, cell);
        if (!store_advance(store, error))
            return false;
    }
    store->held_qualifier = (Bytes){0};
    while (is_in_row(store, row)) {
        if (!store_advance(store, error))
            return false;
    }
    return true;
}

// The least row of any family, if it is in the first range.
static const FileCell *next_cell(const SnapshotScanner *scanner) {
    const FileCell *least = NULL;
    FOR_EACH (family, scanner->families) {
        const FileCell *cell = family->store.cell;
        least = cell && (!least || bytes_compare(cell->row, least->row) < 0) ? cell : least;
    }
    return least && key_is_before(least->row, scanner->ranges.items[0].stop) ? least : NULL;
}

static bool enter_range(SnapshotScanner *scanner, Error *error) {
    FOR_EACH (family, scanner->families) {
        if (!store_seek(&family->store, scanner->ranges.items[0].start, error))
            return false;
    }
    return scanner->is_in_range = true;
}

// Adds nothing to the page if there is no row, or if none of its mapped cells is seen.
static bool read_row(SnapshotScanner *scanner, Error *error) {
    if (!scanner->is_in_range && !enter_range(scanner, error))
        return false;
    const FileCell *first = next_cell(scanner);
    if (!first) {
        scanner->ranges.items++;
        scanner->ranges.count--;
        scanner->is_in_range = false;
        return true;
    }
    scanner->row->length = 0;
    buffer_append(scanner->row, first->row);
    FOR_EACH (family, scanner->families) {
        if (!read_family_cells(scanner, family, buffer_bytes(scanner->row), error))
            return false;
    }
    return true;
}

bool snapshot_scanner_next(SnapshotScanner *scanner, BytesList *rows, Error *error) {
    Buffer *page = scanner->page;
    *rows = (BytesList){.items = scanner->rows};
    for (page->length = 0;
         scanner->ranges.count && rows->count < BATCH_ROWS && page->length < PAGE_BYTES;) {
        scanner->row_start = page->length;
        if (!read_row(scanner, error))
            return false;
        rows->items[rows->count].length = page->length - scanner->row_start;
        rows->count += page->length > scanner->row_start;
    }
    const char *next = page->data;
    FOR_EACH (row, *rows) {
        row->data = next;
        next += row->length;
    }
    return true;
}
