// Lists the files of a scan, and cuts them into splits.
#include "base/parallel.h"
#include "base/wire.h"
#include "storage/files/parts.h"

#include <inttypes.h>

enum {
    SPLIT_BYTES = 4 << 20,
    REMOTE_SPLIT_BYTES = 32 << 20, // each starts with a wait for the server
    DEEPEST_FOLDER = 32,
    LISTINGS_AT_ONCE = 16,
    SAMPLE_BYTES = 32 << 10,
    MOST_SAMPLED_ROWS = 1 << 24,
};

// A folder's files, which are all of one kind.
typedef struct Source {
    size_t partition;
    const Format *format;
    const RowSchema *schema;
} Source;

typedef struct Planner {
    Scan *scan;
    int64_t split_bytes;
    Buffer *scratch;
    Domain file_names; // that the predicate allows
    size_t file_count;
    uint64_t byte_count;
    FileEntry largest; // the one that is sampled
    Source largest_source;
} Planner;

static void add_split(Planner *planner, size_t partition, const FileSplit *split) {
    Buffer *bytes = planner->scratch;
    bytes->length = 0;
    wire_write_varint(bytes, partition);
    wire_write_sized(bytes, bytes_of(split->file.location));
    wire_write_varint(bytes, split->file.size);
    wire_write_varint(bytes, split->file.identity);
    wire_write_varint(bytes, split->file.volume);
    wire_write_varint(bytes, split->start);
    wire_write_varint(bytes, split->end);
    Scan *scan = planner->scan;
    LIST_PUSH(scan->arena, scan->splits, arena_copy_bytes(scan->arena, buffer_bytes(bytes)));
}

bool files_read_split(Bytes bytes, Arena *arena, size_t *partition, FileSplit *split,
                      Error *error) {
    WireReader reader = {.bytes = bytes};
    *partition = wire_read_varint(&reader);
    *split = (FileSplit){.file.location = arena_copy_text(arena, wire_read_sized(&reader))};
    split->file.size = wire_read_varint(&reader);
    split->file.identity = wire_read_varint(&reader);
    split->file.volume = wire_read_varint(&reader);
    split->start = wire_read_varint(&reader);
    split->end = wire_read_varint(&reader);
    return !reader.failed || error_set(error, "a split of a file is cut short");
}

static void add_file(Planner *planner, const Source *source, const FileEntry *file) {
    Scalar name = {.bytes = bytes_of(fs_uri(planner->scan->arena, file->location))};
    if (!domain_contains(&planner->file_names, name))
        return;
    uint64_t usual = fs_is_remote(file->location) ? REMOTE_SPLIT_BYTES : SPLIT_BYTES;
    uint64_t step =
        min_size(planner->split_bytes ? (uint64_t)planner->split_bytes : usual, file->size);
    if (step < file->size && source->format->split_scale)
        step *= source->format->split_scale(source->schema, file);
    if (!step)
        step = file->size;
    for (uint64_t start = 0; start < file->size; start += step)
        add_split(planner, source->partition,
                  &(FileSplit){*file, start, min_size(start + step, file->size)});
    planner->file_count++;
    planner->byte_count += file->size;
    if (file->size > planner->largest.size) {
        planner->largest = *file;
        planner->largest_source = *source;
    }
}

// The files below the folders of a scan's partitions, which may be listed at the same time.
typedef struct Listing {
    const Scan *scan;
    FileEntryList *files; // by partition
    Arena **arenas;       // the same
} Listing;

static bool list_folder(const Listing *listing, size_t partition, const char *location,
                        size_t depth, Error *error) {
    const Scan *scan = listing->scan;
    Arena *arena = listing->arenas[partition];
    if (depth > DEEPEST_FOLDER)
        return error_set(
            error,
            "the folders of table \"%s\" nest more than %d deep, perhaps through a link: \"%s\"",
            scan->table->name, DEEPEST_FOLDER, location);
    FileEntryList entries = {0};
    if (!context_continues(scan->context, error) ||
        !fs_list(scan->context, location, arena, &entries, error))
        return false;
    FOR_EACH (entry, entries) {
        if (fs_is_hidden(entry->location) && !text_equal(entry->location, location))
            continue;
        if (entry->is_folder && !list_folder(listing, partition, entry->location, depth + 1, error))
            return false;
        if (!entry->is_folder && entry->size)
            LIST_PUSH(arena, listing->files[partition], *entry);
    }
    return true;
}

static bool list_partition(void *owner, size_t partition, Error *error) {
    const Listing *listing = owner;
    return list_folder(listing, partition,
                       files_scanned_storage(listing->scan, partition)->location, 0, error);
}

// A server's listings are mostly waiting. NULL on failure.
static const FileEntryList *list_files(const Scan *scan, size_t count, Error *error) {
    Listing listing = {scan, ARENA_ARRAY(scan->arena, FileEntryList, count + 1),
                       ARENA_ARRAY(scan->arena, Arena *, count)};
    bool is_remote = count && fs_is_remote(files_scanned_storage(scan, 0)->location);
    for (size_t i = 0; i < count; i++)
        listing.arenas[i] = is_remote ? arena_create_child(scan->arena) : scan->arena;
    return parallel_run(list_partition, &listing, count, is_remote ? LISTINGS_AT_ONCE : 1, error)
               ? listing.files
               : NULL;
}

// Counts the rows that start in the first part of the file. An error waits for the scan.
static uint64_t sample_rows(const Source *source, const FileEntry *file, Arena *arena) {
    Error ignored;
    const FormatReader *methods = &source->format->reader;
    void *reader =
        methods->open(source->schema, &(ReadRequest){.wants_offsets = true}, arena, &ignored);
    FileSplit split = {*file, 0, file->size};
    if (!reader || !methods->start_split(reader, &split, arena, &ignored))
        return 0;
    uint64_t total = 0;
    for (size_t count; methods->next_batch(reader, &count, &ignored) && count; total += count) {
        uint64_t offset = methods->row_offset(reader, 0);
        if (total && (offset > SAMPLE_BYTES || total > MOST_SAMPLED_ROWS))
            return (uint64_t)((UInt128)total * file->size / max_size(offset, SAMPLE_BYTES));
    }
    return total;
}

static void estimate(const Planner *planner) {
    const Source *source = &planner->largest_source;
    if (!planner->largest.size)
        return;
    Arena *arena = arena_create();
    uint64_t rows = source->format->estimate_rows
                        ? source->format->estimate_rows(source->schema, &planner->largest, arena)
                        : sample_rows(source, &planner->largest, arena);
    arena_destroy(arena);
    planner->scan->estimated_rows =
        (uint64_t)((UInt128)rows * planner->byte_count / planner->largest.size);
}

bool files_plan_scan(Scan *scan, Error *error) {
    Planner planner = {.scan = scan, .scratch = buffer_create(scan->arena)};
    if (!properties_read_integer(scan->context->settings, "osmia.split.bytes", 1, INT64_MAX,
                                 &planner.split_bytes, error))
        return false;
    size_t name_column = scan->table->storage.columns.count + scan->table->partition_columns.count +
                         VIRTUAL_FILE_NAME;
    planner.file_names = predicate_domain(scan->arena, scan->predicate, name_column, (Path){0},
                                          type_of(TYPE_STRING));
    size_t folder_count = scan->table->partition_columns.count ? scan->partitions.count : 1;
    const FileEntryList *files = list_files(scan, folder_count, error);
    if (!files)
        return false;
    for (size_t partition = 0; partition < folder_count; partition++) {
        const Storage *storage = files_scanned_storage(scan, partition);
        Source source = {partition, format_find(scan->context, storage->input_format, error),
                         files_schema(scan->context, scan->table, storage, scan->arena)};
        if (!source.format)
            return false;
        FOR_EACH (file, files[partition])
            add_file(&planner, &source, file);
    }
    estimate(&planner);
    scan->stored_bytes = planner.byte_count;
    LIST_PUSH(scan->arena, scan->explanation,
              arena_format(scan->arena, "files: %zu, bytes: %" PRIu64 ", splits: %zu",
                           planner.file_count, planner.byte_count, scan->splits.count));
    return true;
}
