#include "base/resources.h"
#include "clients/hbase/regions.h"
#include "storage/hbase/bulk/load.h"

#include <inttypes.h>
#include <stdlib.h>

// In bytes of records. Cells take a few times as many.
enum {
    LEAST_PIECE_BYTES = 16 << 20,
    MOST_PIECE_BYTES = 1 << 30,
};

static int compare_keys(const void *left, const void *right) {
    return bytes_compare(*(const Bytes *)left, *(const Bytes *)right);
}

static BytesList sorted_landmarks(const Load *load) {
    BytesList keys = {0};
    FOR_EACH (run, load->runs) {
        FOR_EACH (landmark, run->landmarks)
            LIST_PUSH(load->write->arena, keys, landmark->key);
    }
    if (keys.count)
        qsort(keys.items, keys.count, sizeof(Bytes), compare_keys);
    return keys;
}

static void add_piece(Load *load, Bytes start, Bytes stop) {
    Arena *arena = load->write->arena;
    if (key_is_before(start, stop))
        LIST_PUSH(arena, load->pieces, {{start, stop}, .arena = arena_create_child(arena)});
}

// A region is cut further if it would be more than a thread's share of the work.
bool load_cut_pieces(Load *load, Error *error) {
    BytesList keys = sorted_landmarks(load);
    size_t share = min_size(max_size(keys.count / load->write->context->thread_count,
                                     LEAST_PIECE_BYTES / LANDMARK_SPACING_BYTES),
                            MOST_PIECE_BYTES / LANDMARK_SPACING_BYTES);
    Bytes start = keys.count ? keys.items[0] : (Bytes){0};
    for (size_t first = 0, end = 0; start.length; first = end) {
        const Region *region =
            load->knows_regions ? hbase_locate(load->stored->client, start, error) : NULL;
        if (load->knows_regions && !region)
            return false;
        Bytes stop = region ? region->keys.stop : (Bytes){0};
        while (end < keys.count && key_is_before(keys.items[end], stop))
            end++;
        size_t piece_count = (end - first + share / 2) / share;
        for (size_t i = 1; i < piece_count; i++) {
            Bytes cut = keys.items[first + (end - first) * i / piece_count];
            add_piece(load, start, cut);
            start = cut;
        }
        add_piece(load, start, stop);
        start = stop;
    }
    return true;
}

typedef struct PlacedCell {
    Cell cell;
    size_t family;
} PlacedCell;

typedef struct PieceWriter {
    Load *load;
    Piece *piece;
    bool flips_zstd;
    Arena *arena;
    const Mapping *mapping;
    bool has_fixed_cells; // each record's cells are then in order, and none repeats
    HFileWriter **files;
    Buffer *records; // of the row in hand, each after its length
    size_t record_count;
    Buffer *cells;
} PieceWriter;

static bool has_fixed_cells(const Mapping *mapping) {
    FOR_EACH (slot, mapping->stored) {
        Cell cell = {.family = (*slot)->family, .qualifier = (*slot)->qualifier};
        if ((*slot)->kind == SLOT_MAP ||
            (slot != mapping->stored.items && slot_holds(slot[-1], &cell)))
            return false;
    }
    return true;
}

// HBase's loader passes over a name that starts with "_", until it has been renamed.
static bool start_file(PieceWriter *writer, size_t family_number, Error *error) {
    Load *load = writer->load;
    const Context *context = load->write->context;
    const Family *family = &load->families.items[family_number];
    HFileOptions options = family->options;
    options.has_sized_zstd ^= writer->flips_zstd;
    const char *location =
        arena_format(writer->piece->arena, "%s/_%016" PRIx64 "%016zx", family->folder,
                     context->moment.random_seed + (uintptr_t)load, load->file_count++);
    writer->piece->files.items[family_number] = location;
    writer->files[family_number] = hfile_create(context, location, &options, writer->arena, error);
    return writer->files[family_number] != NULL;
}

static bool write_cell(void *self, size_t family, const Cell *cell, Error *error) {
    PieceWriter *writer = self;
    return (writer->files[family] || start_file(writer, family, error)) &&
           hfile_add(writer->files[family], cell, error);
}

static int compare_places(const PlacedCell *left, const PlacedCell *right) {
    if (left->family != right->family)
        return left->family < right->family ? -1 : 1;
    int order = bytes_compare(left->cell.qualifier, right->cell.qualifier);
    return order ? order
                 : (left->cell.timestamp < right->cell.timestamp) -
                       (left->cell.timestamp > right->cell.timestamp);
}

// As with puts, the last of the cells that have one place and time wins. Their values lie in the
// order of their coming.
static int compare_cells(const void *left_cell, const void *right_cell) {
    const PlacedCell *left = left_cell;
    const PlacedCell *right = right_cell;
    int order = compare_places(left, right);
    return order ? order
                 : (left->cell.value.data < right->cell.value.data) -
                       (left->cell.value.data > right->cell.value.data);
}

static bool write_in_order(PieceWriter *writer, Error *error) {
    PlacedCell *cells = (PlacedCell *)writer->cells->data;
    size_t count = writer->cells->length / sizeof *cells;
    writer->cells->length = 0;
    if (count)
        qsort(cells, count, sizeof *cells, compare_cells);
    for (size_t i = 0; i < count; i++) {
        if ((!i || compare_places(&cells[i - 1], &cells[i])) &&
            !write_cell(writer, cells[i].family, &cells[i].cell, error))
            return false;
    }
    return true;
}

static bool write_row(PieceWriter *writer, Error *error) {
    bool is_in_order = writer->has_fixed_cells && writer->record_count == 1;
    const char *next = writer->records->data;
    for (size_t i = 0; i < writer->record_count; i++) {
        Bytes record = run_record(next);
        next = record.data + record.length;
        PlacedCell placed;
        WireReader reader = record_open(record, &placed.cell);
        for (const Slot *slot; (slot = record_next(writer->mapping, &reader, &placed.cell));) {
            placed.family = writer->load->family_of_slot[slot->number];
            if (!is_in_order)
                buffer_append(writer->cells, (Bytes){(const char *)&placed, sizeof placed});
            else if (!write_cell(writer, placed.family, &placed.cell, error))
                return false;
        }
    }
    writer->piece->row_count += writer->record_count;
    writer->records->length = writer->record_count = 0;
    return write_in_order(writer, error);
}

static bool write_rows(PieceWriter *writer, Error *error) {
    const Load *load = writer->load;
    Merger *merger =
        merger_create(load->write->context, load->runs, writer->piece->keys, writer->arena, error);
    for (Bytes record; merger && merger_next(merger, &record, error);) {
        Bytes key =
            writer->record_count ? record_key(run_record(writer->records->data)) : (Bytes){0};
        if (!record.length) {
            writer->piece->last_key = arena_copy_bytes(writer->piece->arena, key);
            return write_row(writer, error);
        }
        if (!names_equal(key, record_key(record)) && !write_row(writer, error))
            return false;
        buffer_append(writer->records,
                      (Bytes){record.data - sizeof(uint32_t), sizeof(uint32_t) + record.length});
        writer->record_count++;
    }
    return false;
}

static bool copy_rows(PieceWriter *writer, Error *error) {
    const Piece *piece = writer->piece;
    for (size_t family = 0; family < piece->sources.count; family++) {
        if (piece->sources.items[family] &&
            !piece_copy_family(writer->load, piece, family, (CellTaker){writer, write_cell},
                               writer->arena, error))
            return false;
    }
    return true;
}

bool piece_write(Load *load, Piece *piece, bool flips_zstd, Error *error) {
    Arena *arena = arena_create();
    size_t count = load->families.count;
    const Mapping *mapping = load->stored->mapping;
    piece->files = (TextList){ARENA_ARRAY(piece->arena, const char *, count), count, count};
    piece->row_count = piece->sources.count ? piece->row_count : 0;
    PieceWriter writer = {load,
                          piece,
                          flips_zstd,
                          arena,
                          mapping,
                          has_fixed_cells(mapping),
                          ARENA_ARRAY(arena, HFileWriter *, count),
                          buffer_create(arena),
                          .cells = buffer_create(arena)};
    bool is_written = (piece->sources.count ? copy_rows : write_rows)(&writer, error);
    for (size_t i = 0; is_written && i < count; i++)
        is_written = !writer.files[i] || hfile_finish(writer.files[i], error);
    arena_destroy(arena);
    return is_written;
}

void piece_remove_files(const Load *load, Piece *piece) {
    const Context *context = context_without_cancellation(load->write->context, piece->arena);
    FOR_EACH (file, piece->files) {
        if (*file && piece->files.items != piece->sources.items)
            (void)!fs_remove(context, *file, &(Error){0});
    }
    piece->files.count = 0;
}
