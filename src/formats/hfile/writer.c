#include "formats/hfile/writer.h"

#include "base/protobuf.h"
#include "clients/hbase/messages.h"
#include "formats/hfile/blocks.h"
#include "serde/hadoop_wire.h"

enum {
    WRITE_BYTES = 512 << 10,
    INDEX_BLOCK_BYTES = 128 << 10,
    ENTRY_HEAD_BYTES = 12,
    VERSION = 3 << 24 | 3, // the minor one, and then the major
    BLOOM_VERSION = 3,
    BLOOM_HASHES_BY_MURMUR = 1,
};

typedef struct IndexEntry {
    uint64_t offset;
    size_t size;
    Bytes key; // the block's first
} IndexEntry;

typedef LIST(IndexEntry) Index;

struct HFileWriter {
    const Context *context;
    Arena *arena;
    HFileOptions options;
    Coder coder;
    OutputFile *output;
    Buffer *pending;        // whole blocks
    uint64_t written_bytes; // before those
    uint64_t plain_bytes;
    Buffer *cells;    // of the block that is being filled
    size_t last_cell; // its offset there
    Buffer *contents; // of any other block
    Buffer *last_key;
    Index index;
    Bloom bloom;
    Index bloom_index;
    uint64_t bloom_bytes;
    uint64_t bloom_key_count;
    uint64_t cell_count;
    uint64_t key_bytes;
    uint64_t value_bytes;
    int64_t earliest_ms;
    int64_t latest_ms;
};

HFileWriter *hfile_create(const Context *context, const char *location, const HFileOptions *options,
                          Arena *arena, Error *error) {
    BlockCoders coders;
    if (!block_coders_open(&coders, options->compression, arena, error))
        return NULL;
    HFileWriter *writer = ARENA_MAKE(
        arena, HFileWriter, context, arena, *options,
        options->has_sized_zstd && coders.sized_zstd.codec ? coders.sized_zstd : coders.usual,
        fs_create(context, location, arena, error), buffer_create(arena),
        .cells = buffer_create(arena), .contents = buffer_create(arena),
        .last_key = buffer_create(arena), .bloom = bloom_create(options->bloom, arena),
        .earliest_ms = INT64_MAX);
    return writer->output ? writer : NULL;
}

static uint64_t next_offset(const HFileWriter *writer) {
    return writer->written_bytes + writer->pending->length;
}

// With an index, the block is added to it, and comes after its last.
static uint64_t add_block(HFileWriter *writer, const char *magic, Bytes contents, Index *index,
                          Bytes key) {
    uint64_t offset = next_offset(writer);
    block_append(writer->coder, magic, contents,
                 index && index->count ? (int64_t)LIST_LAST(*index).offset : -1, writer->pending);
    writer->plain_bytes += BLOCK_HEADER_BYTES + contents.length;
    if (index)
        LIST_PUSH(writer->arena, *index,
                  {offset, next_offset(writer) - offset, arena_copy_bytes(writer->arena, key)});
    return offset;
}

static Buffer *start_contents(const HFileWriter *writer) {
    writer->contents->length = 0;
    return writer->contents;
}

static uint64_t add_contents(HFileWriter *writer, const char *magic) {
    return add_block(writer, magic, buffer_bytes(writer->contents), NULL, (Bytes){0});
}

static bool write_pending(HFileWriter *writer, Error *error) {
    Bytes pending = buffer_bytes(writer->pending);
    writer->written_bytes += pending.length;
    writer->pending->length = 0;
    return context_continues(writer->context, error) && fs_write(writer->output, pending, error);
}

static Bytes key_at(const HFileWriter *writer, size_t offset) {
    return (Bytes){writer->cells->data + offset + 8,
                   cell_number_at(writer->cells->data + offset, 4)};
}

static void finish_data_block(HFileWriter *writer) {
    Bytes cells = buffer_bytes(writer->cells);
    bool is_encoded = writer->options.encoding != BLOCK_PLAIN;
    if (is_encoded)
        block_encode(writer->options.encoding, cells, start_contents(writer));
    add_block(writer, is_encoded ? ENCODED_DATA_MAGIC : DATA_MAGIC,
              is_encoded ? buffer_bytes(writer->contents) : cells, &writer->index,
              key_at(writer, 0));
    writer->last_key->length = 0;
    buffer_append(writer->last_key, key_at(writer, writer->last_cell));
    writer->cells->length = 0;
}

static void finish_bloom_chunk(HFileWriter *writer) {
    writer->bloom_key_count += writer->bloom.key_count;
    bloom_finish_chunk(&writer->bloom, start_contents(writer));
    writer->bloom_bytes += writer->contents->length;
    add_block(writer, BLOOM_CHUNK_MAGIC, buffer_bytes(writer->contents), &writer->bloom_index,
              buffer_bytes(writer->bloom.first_key));
}

bool hfile_add(HFileWriter *writer, const Cell *cell, Error *error) {
    writer->last_cell = writer->cells->length;
    cell_append_bare(writer->cells, cell);
    writer->cell_count++;
    writer->key_bytes += writer->cells->length - writer->last_cell - 8 - cell->value.length;
    writer->value_bytes += cell->value.length;
    writer->earliest_ms =
        cell->timestamp < writer->earliest_ms ? cell->timestamp : writer->earliest_ms;
    writer->latest_ms = cell->timestamp > writer->latest_ms ? cell->timestamp : writer->latest_ms;
    bloom_add(&writer->bloom, cell);
    if (writer->cells->length < writer->options.block_bytes)
        return true;
    finish_data_block(writer);
    if (writer->bloom.key_count >= BLOOM_KEYS_PER_CHUNK)
        finish_bloom_chunk(writer);
    return writer->pending->length < WRITE_BYTES || write_pending(writer, error);
}

static void put_entry(Buffer *block, const IndexEntry *entry, bool is_root) {
    wire_write_big_endian(block, entry->offset, 8);
    wire_write_big_endian(block, entry->size, 4);
    if (is_root)
        wire_write_vlong(block, (int64_t)entry->key.length);
    buffer_append(block, entry->key);
}

static void put_root(Buffer *block, Index index) {
    FOR_EACH (entry, index)
        put_entry(block, entry, true);
}

// How many of the entries fill a block.
static size_t count_for_block(const IndexEntry *entries, size_t count) {
    size_t taken = 0;
    for (size_t size = 0; taken < count && size < INDEX_BLOCK_BYTES; taken++)
        size += ENTRY_HEAD_BYTES + entries[taken].key.length;
    return taken;
}

static void add_leaf(HFileWriter *writer, const IndexEntry *entries, size_t count, Index *root) {
    Buffer *block = start_contents(writer);
    wire_write_big_endian(block, count, 4);
    size_t start = 0;
    for (size_t i = 0; i <= count; i++) {
        wire_write_big_endian(block, start, 4);
        start += i < count ? ENTRY_HEAD_BYTES + entries[i].key.length : 0;
    }
    for (size_t i = 0; i < count; i++)
        put_entry(block, &entries[i], false);
    add_block(writer, LEAF_INDEX_MAGIC, buffer_bytes(block), root, entries[0].key);
}

// A root over leaves ends with the place of the middle key, where HBase would split the file.
static void add_index(HFileWriter *writer, Buffer *trailer) {
    Index all = writer->index;
    bool has_leaves = count_for_block(all.items, all.count) < all.count;
    Index root = has_leaves ? (Index){0} : all;
    uint64_t bytes_before = writer->plain_bytes;
    size_t middle_leaf = 0;
    size_t middle_place = 0;
    for (size_t first = 0, count; has_leaves && first < all.count; first += count) {
        count = count_for_block(all.items + first, all.count - first);
        if (first <= (all.count - 1) / 2) {
            middle_leaf = root.count;
            middle_place = (all.count - 1) / 2 - first;
        }
        add_leaf(writer, all.items + first, count, &root);
    }
    put_root(start_contents(writer), root);
    if (has_leaves && root.count) {
        put_entry(writer->contents,
                  &(IndexEntry){root.items[middle_leaf].offset, root.items[middle_leaf].size, {0}},
                  false);
        wire_write_big_endian(writer->contents, middle_place, 4);
    }
    protobuf_put_number(trailer, TRAILER_ROOT_INDEX_OFFSET, add_contents(writer, ROOT_INDEX_MAGIC));
    protobuf_put_number(trailer, TRAILER_INDEX_BYTES, writer->plain_bytes - bytes_before);
    protobuf_put_number(trailer, TRAILER_ROOT_ENTRY_COUNT, root.count);
    protobuf_put_number(trailer, TRAILER_INDEX_LEVELS, 1 + has_leaves);
    // The index of the blocks of other things, of which there are none.
    start_contents(writer);
    add_contents(writer, ROOT_INDEX_MAGIC);
}

static void put_info(Buffer *info, const char *name, Bytes value) {
    size_t entry = protobuf_open(info, FILE_INFO_ENTRY);
    protobuf_put_text(info, PAIR_NAME, name);
    protobuf_put_bytes(info, PAIR_VALUE, value);
    protobuf_close(info, entry);
}

static void put_info_number(Buffer *info, const char *name, uint64_t value, size_t width) {
    uint64_t swapped = __builtin_bswap64(value);
    put_info(info, name, (Bytes){(const char *)&swapped + sizeof swapped - width, width});
}

static uint64_t add_info(HFileWriter *writer) {
    uint64_t now_ms = (uint64_t)writer->context->moment.now_ms;
    uint64_t times[] = {__builtin_bswap64((uint64_t)writer->earliest_ms),
                        __builtin_bswap64((uint64_t)writer->latest_ms)};
    Buffer *info = buffer_create(writer->arena);
    put_info(info, "hfile.LASTKEY", buffer_bytes(writer->last_key));
    put_info_number(info, "hfile.AVG_KEY_LEN", writer->key_bytes / writer->cell_count, 4);
    put_info_number(info, "hfile.AVG_VALUE_LEN", writer->value_bytes / writer->cell_count, 4);
    put_info_number(info, "hfile.CREATE_TIME_TS", now_ms, 8);
    put_info_number(info, "BULKLOAD_TIMESTAMP", now_ms, 8);
    put_info_number(info, "DELETE_FAMILY_COUNT", 0, 8);
    put_info_number(info, "EARLIEST_PUT_TS", (uint64_t)writer->earliest_ms, 8);
    put_info(info, "TIMERANGE", (Bytes){(const char *)times, sizeof times});
    put_info(info, "DATA_BLOCK_ENCODING", bytes_of(block_encoding_name(writer->options.encoding)));
    if (writer->bloom_index.count) {
        put_info(info, "BLOOM_FILTER_TYPE",
                 bytes_of(writer->bloom.kind == BLOOM_ROW ? "ROW" : "ROWCOL"));
        put_info(info, "LAST_BLOOM_KEY", buffer_bytes(writer->bloom.last_key));
    }
    buffer_append_text(start_contents(writer), "PBUF");
    wire_write_sized(writer->contents, buffer_bytes(info));
    return add_contents(writer, FILE_INFO_MAGIC);
}

static void add_bloom_index(HFileWriter *writer) {
    Buffer *block = start_contents(writer);
    wire_write_big_endian(block, BLOOM_VERSION, 4);
    wire_write_big_endian(block, writer->bloom_bytes, 8);
    wire_write_big_endian(block, BLOOM_HASH_COUNT, 4);
    wire_write_big_endian(block, BLOOM_HASHES_BY_MURMUR, 4);
    wire_write_big_endian(block, writer->bloom_key_count, 8);
    wire_write_big_endian(block, writer->bloom_key_count, 8); // as the most that it has room for
    wire_write_big_endian(block, writer->bloom_index.count, 4);
    wire_write_text(block, bytes_of(writer->bloom.kind == BLOOM_ROW
                                        ? ""
                                        : "org.apache.hadoop.hbase.CellComparatorImpl"));
    put_root(block, writer->bloom_index);
    add_contents(writer, BLOOM_INDEX_MAGIC);
}

static void add_trailer(HFileWriter *writer, Buffer *message) {
    protobuf_put_number(message, TRAILER_PLAIN_BYTES, writer->plain_bytes + TRAILER_BYTES);
    protobuf_put_number(message, TRAILER_CELL_COUNT, writer->cell_count);
    protobuf_put_number(message, TRAILER_FIRST_BLOCK_OFFSET, 0);
    protobuf_put_number(message, TRAILER_LAST_BLOCK_OFFSET, LIST_LAST(writer->index).offset);
    protobuf_put_text(message, TRAILER_COMPARATOR, "org.apache.hadoop.hbase.KeyValue$KVComparator");
    protobuf_put_number(message, TRAILER_COMPRESSION, writer->options.compression);
    Buffer *file = writer->pending;
    size_t start = file->length;
    memset(buffer_reserve(file, TRAILER_BYTES), 0, TRAILER_BYTES);
    buffer_append_text(file, TRAILER_MAGIC);
    wire_write_sized(file, buffer_bytes(message));
    file->length = start + TRAILER_BYTES - 4;
    wire_write_big_endian(file, VERSION, 4);
}

bool hfile_finish(HFileWriter *writer, Error *error) {
    if (writer->cells->length)
        finish_data_block(writer);
    if (writer->bloom.key_count)
        finish_bloom_chunk(writer);
    Buffer *trailer = buffer_create(writer->arena);
    add_index(writer, trailer);
    protobuf_put_number(trailer, TRAILER_FILE_INFO_OFFSET, add_info(writer));
    if (writer->bloom_index.count)
        add_bloom_index(writer);
    add_trailer(writer, trailer);
    return write_pending(writer, error) && fs_finish(writer->output, error);
}
