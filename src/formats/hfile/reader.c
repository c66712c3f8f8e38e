#include "formats/hfile/reader.h"

#include "base/protobuf.h"
#include "clients/hbase/messages.h"
#include "formats/file_window.h"
#include "formats/hfile/blocks.h"

enum {
    FIRST_PROTOBUF_MINOR_VERSION = 2,
    MOST_INDEX_LEVELS = 16,
    TAIL_BYTES = 128 << 10,
};

typedef struct IndexEntry {
    uint64_t offset;
    Bytes row; // no later than the block's first
} IndexEntry;

// The index block of one level that was read last.
typedef struct IndexLevel {
    uint64_t offset;
    Arena *arena;
    LIST(IndexEntry) entries;
} IndexLevel;

typedef struct HFile {
    InputFile *input;
    uint64_t size;
    Bytes tail; // which mostly has all that opening the file takes, so one read does
    BlockCoders coders;
    uint64_t last_block_offset;
    size_t level_count; // 0 if there are no cells
    IndexLevel levels[MOST_INDEX_LEVELS];
    Buffer *index_bytes;
    // The data block in hand. The header of the block after it is read along with it.
    bool has_block;
    uint64_t block_offset;
    uint64_t next_offset;
    Buffer *stored;
    Buffer *plain;
    Buffer *decoded;
} HFile;

static bool read_more(const HFile *file, uint64_t offset, size_t length, Buffer *buffer,
                      Error *error) {
    if (length > BLOCK_MAX_BYTES)
        return refuse_corrupt("a block", offset, error);
    if (!file_check_range(file->size, offset, length, error))
        return false;
    char *bytes = buffer_reserve(buffer, length);
    uint64_t tail_offset = file->size - file->tail.length;
    buffer->length += length;
    if (offset < tail_offset)
        return fs_read(file->input, offset, bytes, length, error);
    memcpy(bytes, file->tail.data + (offset - tail_offset), length);
    return true;
}

static bool read_tail(HFile *file, Arena *arena, Error *error) {
    size_t length = min_size(file->size, TAIL_BYTES);
    char *bytes = arena_allocate(arena, length);
    file->tail = (Bytes){bytes, length};
    return !length || fs_read(file->input, file->size - length, bytes, length, error);
}

// A block that is not data. Its contents are copied to the arena.
static bool read_block(const HFile *file, uint64_t offset, Arena *arena, Bytes *contents,
                       Error *error) {
    Buffer *stored = file->index_bytes;
    stored->length = 0;
    if (!read_more(file, offset, BLOCK_HEADER_BYTES, stored, error) ||
        !read_more(file, offset + BLOCK_HEADER_BYTES, block_size(stored->data) - BLOCK_HEADER_BYTES,
                   stored, error))
        return false;
    if (!block_open(&file->coders, buffer_bytes(stored), buffer_create(arena), contents, error))
        return name_offset("the block", offset, error);
    *contents = arena_copy_bytes(arena, *contents);
    return true;
}

static void add_entry(IndexLevel *level, uint64_t offset, Bytes key, WireReader *block) {
    WireReader parts = {.bytes = key};
    LIST_PUSH(level->arena, level->entries,
              {offset, wire_read_bytes(&parts, wire_read_big_endian(&parts, 2))});
    block->failed |= parts.failed;
}

static bool read_root(HFile *file, uint64_t offset, size_t count, Error *error) {
    IndexLevel *root = file->levels;
    WireReader block = {0};
    if (!read_block(file, offset, root->arena, &block.bytes, error))
        return false;
    for (; count && !block.failed; count--) {
        uint64_t target = wire_read_big_endian(&block, 8);
        wire_read_bytes(&block, 4);
        add_entry(root, target, wire_read_text(&block), &block);
    }
    return (!block.failed && root->entries.count) || refuse_corrupt("the index", offset, error);
}

// A count, where each entry starts and where the last ends, and the entries.
static bool read_level(HFile *file, IndexLevel *level, uint64_t offset, Error *error) {
    if (level->entries.count && level->offset == offset)
        return true;
    arena_reset(level->arena);
    *level = (IndexLevel){offset, .arena = level->arena};
    WireReader block = {0};
    if (!read_block(file, offset, level->arena, &block.bytes, error))
        return false;
    size_t count = wire_read_big_endian(&block, 4);
    WireReader starts = {.bytes = wire_read_bytes(&block, 4 * (count + 1))};
    size_t start = wire_read_big_endian(&starts, 4);
    for (; count && !block.failed; count--) {
        size_t end = wire_read_big_endian(&starts, 4);
        uint64_t target = wire_read_big_endian(&block, 8);
        wire_read_bytes(&block, 4);
        add_entry(level, target, wire_read_bytes(&block, end - start - 12), &block);
        start = end;
    }
    return (!block.failed && level->entries.count) || refuse_corrupt("the index", offset, error);
}

static Bytes find_info(Bytes info, const char *name) {
    WireReader entries = {.bytes = info};
    for (ProtobufField entry; protobuf_next_of(&entries, FILE_INFO_ENTRY, &entry);) {
        if (bytes_equal(protobuf_bytes(entry.bytes, PAIR_NAME), bytes_of(name)))
            return protobuf_bytes(entry.bytes, PAIR_VALUE);
    }
    return (Bytes){0};
}

static int64_t info_number(Bytes info, const char *name, int64_t fallback) {
    WireReader value = {.bytes = find_info(info, name)};
    return value.bytes.length
               ? (int64_t)wire_read_big_endian(&value, min_size(value.bytes.length, 8))
               : fallback;
}

static bool read_info(HFileReader *reader, uint64_t offset, Arena *arena, Error *error) {
    WireReader block = {0};
    if (!read_block(reader->file, offset, arena, &block.bytes, error))
        return false;
    bool is_message = bytes_equal(wire_read_bytes(&block, 4), bytes_of("PBUF"));
    Bytes info = wire_read_sized(&block);
    if (!is_message || block.failed || !protobuf_is_well_formed(info))
        return refuse_corrupt("the file's information", offset, error);
    Bytes encoding = find_info(info, "DATA_BLOCK_ENCODING");
    Bytes index_encoding = find_info(info, "INDEX_BLOCK_ENCODING");
    if (encoding.length &&
        !block_encoding_find(arena_copy_text(arena, encoding), &(BlockEncoding){0}))
        return error_set(error, "the block encoding %.*s is not supported", BYTES_FORMAT(encoding));
    if (index_encoding.length && !bytes_equal(index_encoding, bytes_of("NONE")))
        return error_set(error, "the index encoding %.*s is not supported",
                         BYTES_FORMAT(index_encoding));
    reader->extras =
        (CellExtras){.has_tags = find_info(info, "hfile.MAX_TAGS_LEN").data != NULL,
                     .has_compressed_tags = info_number(info, "hfile.TAGS_COMPRESSED", 0),
                     .has_sequences = info_number(info, "KEY_VALUE_VERSION", 0) == 1};
    reader->last_sequence = info_number(info, "MAX_SEQ_ID_KEY", -1);
    reader->was_bulk_loaded = find_info(info, "BULKLOAD_TIMESTAMP").data != NULL;
    return true;
}

static bool read_trailer(const HFile *file, Buffer *tail, Bytes *message, Error *error) {
    size_t length = min_size(file->size, TRAILER_BYTES);
    if (length < VERSION_2_TRAILER_BYTES)
        return error_set(error, "it is not an HFile");
    if (!read_more(file, file->size - length, length, tail, error))
        return false;
    size_t minor = (uint8_t)tail->data[length - 4];
    size_t major = cell_number_at(tail->data + length - 3, 3);
    WireReader trailer = {buffer_bytes(tail), major == 2 ? length - VERSION_2_TRAILER_BYTES : 0,
                          false};
    if (!bytes_equal(wire_read_bytes(&trailer, MAGIC_BYTES), bytes_of(TRAILER_MAGIC)))
        return error_set(error, "it is not an HFile of version 2 or 3");
    if (major > 3 || (major == 2 && minor < FIRST_PROTOBUF_MINOR_VERSION))
        return error_set(error, "HFile version %zu.%zu is not supported", major, minor);
    *message = wire_read_sized(&trailer);
    if (trailer.failed || !protobuf_is_well_formed(*message) ||
        protobuf_number(*message, TRAILER_INDEX_LEVELS, 0) > MOST_INDEX_LEVELS)
        return refuse_corrupt("the trailer", file->size - length, error);
    return !protobuf_bytes(*message, TRAILER_ENCRYPTION_KEY).data ||
           error_set(error, "it is encrypted, and encryption is not supported");
}

HFileReader *hfile_open(const Context *context, const FileEntry *entry, Arena *arena,
                        Error *error) {
    HFile *file = ARENA_MAKE(arena, HFile, fs_open(context, entry, arena, error), entry->size,
                             .index_bytes = buffer_create(arena), .stored = buffer_create(arena),
                             .plain = buffer_create(arena), .decoded = buffer_create(arena));
    HFileReader *reader = ARENA_MAKE(arena, HFileReader, .file = file);
    Bytes trailer;
    size_t uncompressed;
    hfile_compression_find("NONE", &uncompressed);
    if (!file->input || !read_tail(file, arena, error) ||
        !read_trailer(file, buffer_create(arena), &trailer, error) ||
        !block_coders_open(&file->coders,
                           protobuf_number(trailer, TRAILER_COMPRESSION, uncompressed), arena,
                           error) ||
        !read_info(reader, protobuf_number(trailer, TRAILER_FILE_INFO_OFFSET, 0), arena, error))
        return NULL;
    if (!protobuf_number(trailer, TRAILER_CELL_COUNT, 0))
        return reader;
    file->last_block_offset = protobuf_number(trailer, TRAILER_LAST_BLOCK_OFFSET, 0);
    file->level_count = max_size(protobuf_number(trailer, TRAILER_INDEX_LEVELS, 0), 1);
    for (size_t i = 0; i < file->level_count; i++)
        file->levels[i].arena = arena_create_child(arena);
    return read_root(file, protobuf_number(trailer, TRAILER_ROOT_INDEX_OFFSET, 0),
                     protobuf_number(trailer, TRAILER_ROOT_ENTRY_COUNT, 0), error)
               ? reader
               : NULL;
}

bool hfile_refuse_cell(const HFileReader *reader, Error *error) {
    return refuse_corrupt("a cell of the block", reader->file->block_offset, error);
}

// Leaves `rest` empty if it is not a data block.
static bool read_next_block(HFileReader *reader, Error *error) {
    HFile *file = reader->file;
    Buffer *stored = file->stored;
    memmove(stored->data, stored->data + stored->length - BLOCK_HEADER_BYTES, BLOCK_HEADER_BYTES);
    stored->length = BLOCK_HEADER_BYTES;
    size_t size = block_size(stored->data);
    file->block_offset = file->next_offset;
    file->next_offset += size;
    if (!read_more(file, file->block_offset + BLOCK_HEADER_BYTES, size, stored, error))
        return false;
    Bytes contents;
    if (!block_open(&file->coders, (Bytes){stored->data, size}, file->plain, &contents, error))
        return name_offset("the block", file->block_offset, error);
    if (!memcmp(stored->data, DATA_MAGIC, MAGIC_BYTES))
        reader->rest = contents;
    return memcmp(stored->data, ENCODED_DATA_MAGIC, MAGIC_BYTES) != 0 ||
           block_decode(contents, reader->extras, file->decoded, &reader->rest) ||
           hfile_refuse_cell(reader, error);
}

bool hfile_next_block(HFileReader *reader, Error *error) {
    while (!reader->rest.length && reader->file->next_offset <= reader->file->last_block_offset) {
        if (!read_next_block(reader, error))
            return false;
    }
    reader->cell.whole = (Bytes){0};
    return !reader->rest.length || hfile_next(reader, error);
}

uint64_t hfile_next_offset(const HFileReader *reader) {
    return reader->file->next_offset;
}

bool hfile_resume(HFileReader *reader, uint64_t offset, Error *error) {
    HFile *file = reader->file;
    file->has_block = true;
    file->next_offset = offset;
    reader->rest.length = file->stored->length = 0;
    return read_more(file, offset, BLOCK_HEADER_BYTES, file->stored, error) &&
           hfile_next_block(reader, error);
}

// The last block that starts before the row, since the row may start within it.
static uint64_t choose_entry(const IndexLevel *level, Bytes row) {
    size_t low = 0;
    for (size_t high = level->entries.count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        if (bytes_compare(level->entries.items[middle].row, row) < 0)
            low = middle;
        else
            high = middle;
    }
    return level->entries.items[low].offset;
}

static bool move_to_block(HFileReader *reader, Bytes row, Error *error) {
    HFile *file = reader->file;
    uint64_t offset = choose_entry(file->levels, row);
    for (size_t i = 1; i < file->level_count; i++) {
        if (!read_level(file, &file->levels[i], offset, error))
            return false;
        offset = choose_entry(&file->levels[i], row);
    }
    return (file->has_block && offset <= file->block_offset) || hfile_resume(reader, offset, error);
}

bool hfile_seek(HFileReader *reader, Bytes row, Error *error) {
    const FileCell *cell = &reader->cell;
    if (!reader->file->level_count ||
        (reader->file->has_block && (!cell->whole.data || bytes_compare(cell->row, row) >= 0)))
        return true;
    if (!move_to_block(reader, row, error))
        return false;
    while (cell->whole.data && bytes_compare(cell->row, row) < 0) {
        if (!hfile_next(reader, error))
            return false;
    }
    return true;
}

typedef struct Sampling {
    HFile *file;
    size_t spacing;
    uint64_t last_offset;
    Arena *arena;
    BytesList *rows;
} Sampling;

static bool sample_level(Sampling *sampling, size_t depth, Error *error) {
    HFile *file = sampling->file;
    FOR_EACH (entry, file->levels[depth].entries) {
        if (depth + 1 < file->level_count) {
            if (!read_level(file, &file->levels[depth + 1], entry->offset, error) ||
                !sample_level(sampling, depth + 1, error))
                return false;
        } else if (entry->offset >= sampling->last_offset + sampling->spacing) {
            sampling->last_offset = entry->offset;
            LIST_PUSH(sampling->arena, *sampling->rows,
                      arena_copy_bytes(sampling->arena, entry->row));
        }
    }
    return true;
}

bool hfile_sample_rows(HFileReader *reader, size_t spacing, Arena *arena, BytesList *rows,
                       Error *error) {
    return sample_level(&(Sampling){reader->file, spacing, 0, arena, rows}, 0, error);
}
