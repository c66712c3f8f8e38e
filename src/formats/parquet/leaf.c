#include "formats/parquet/leaf.h"

#include "base/vectorised.h"
#include "formats/columnar/bit_packing.h"
#include "formats/columnar/group_reader.h"
#include "formats/parquet/encodings.h"
#include "serde/convert.h"

enum {
    USUAL_HEADER_BYTES = 1 << 10
};

typedef struct Page {
    ParquetPageKind kind;
    const ThriftValue *header; // only its numbers last
    const ThriftValue *head;   // of its kind
    size_t count;
    size_t size;    // when it is decompressed
    uint64_t start; // in the chunk
    Bytes stored;   // has only its length until the page is loaded
} Page;

static bool refuse_page(Error *error) {
    return error_set(error,
                     "a page is truncated or corrupt, or has an encoding that is not supported");
}

// With padding after it.
static void *make_room(const ParquetLeaf *leaf, Room *room, size_t size) {
    if (size + RECORDS_PADDING > room->size) {
        room->size = max_size(size + RECORDS_PADDING, 2 * room->size);
        room->memory = arena_allocate(leaf->group_arena, room->size);
    }
    return room->memory;
}

// Bytes that are used as they are go to `room`, since the window is every leaf's.
static bool load_page(const ParquetLeaf *leaf, Page *page, Room *room, Error *error) {
    size_t length = page->stored.length;
    bool is_compressed =
        leaf->compressor &&
        (page->kind != PAGE_OF_DATA_V2 || thrift_integer(page->head, HEAD_V2_IS_COMPRESSED, true));
    if (is_compressed || leaf->pages.data) {
        if (!file_range_read(&leaf->pages, leaf->window, page->start, length, &page->stored, error))
            return false;
    } else {
        char *memory = make_room(leaf, room, length);
        page->stored.data = memory;
        if (length &&
            !fs_read(leaf->window->file, leaf->pages.offset + page->start, memory, length, error))
            return false;
    }
    return !thrift_field(page->header, PAGE_CHECKSUM) ||
           (uint32_t)thrift_integer(page->header, PAGE_CHECKSUM, 0) ==
               block_checksum(page->stored) ||
           error_set(error, "the checksum of a page is wrong");
}

static bool decompress(const ParquetLeaf *leaf, Bytes stored, size_t size, Room *room,
                       WireReader *contents, Error *error) {
    *contents = (WireReader){.bytes = stored};
    if (!leaf->compressor)
        return true;
    if (!size) {
        contents->bytes = (Bytes){make_room(leaf, room, 0), 0};
        return true;
    }
    if (!block_may_hold(leaf->compressor, stored, size))
        return refuse_page(error);
    char *plain = make_room(leaf, room, size);
    contents->bytes.data = plain;
    if (!leaf->framing.codec)
        return block_decompress(leaf->compressor, stored, plain, size, &contents->bytes.length,
                                error) &&
               (contents->bytes.length == size || refuse_page(error));
    leaf->unframed->length = 0;
    if (!coder_decompress(leaf->framing, stored, leaf->unframed, error))
        return false;
    contents->bytes.length = min_size(size, leaf->unframed->length);
    memcpy(plain, leaf->unframed->data, contents->bytes.length);
    return leaf->unframed->length == size || refuse_page(error);
}

static const Column *interpret(const ParquetLeaf *leaf, const char *values, size_t count,
                               Arena *arena) {
    return column_convert(arena, leaf->zone,
                          parquet_interpret(&leaf->meaning, values, count, arena), leaf->type);
}

static const Column *read_values(const ParquetLeaf *leaf, WireReader *contents, size_t count,
                                 Arena *arena) {
    const char *values = parquet_read_values(contents, PARQUET_PLAIN, leaf->meaning.physical,
                                             leaf->meaning.width, count, arena);
    return contents->failed ? NULL : interpret(leaf, values, count, arena);
}

static bool read_dictionary(ParquetLeaf *leaf, Page *page, Error *error) {
    WireReader contents;
    if (leaf->dictionary)
        return refuse_page(error);
    if (!load_page(leaf, page, &(Room){0}, error) ||
        !decompress(leaf, page->stored, page->size, &(Room){0}, &contents, error))
        return false;
    leaf->dictionary = read_values(leaf, &contents, page->count, leaf->group_arena);
    return leaf->dictionary || refuse_page(error);
}

// A header does not say how long it is, and its statistics may have long strings.
static bool read_header(ParquetLeaf *leaf, Page *page, Error *error) {
    WireReader wire = {.failed = true};
    for (uint64_t length = USUAL_HEADER_BYTES; wire.failed; length *= 16) {
        wire = (WireReader){0};
        arena_reset(leaf->page_arena);
        if (!file_range_read(&leaf->pages, leaf->window, leaf->pages_used, length, &wire.bytes,
                             error))
            return false;
        page->header = thrift_read_struct(&wire, THRIFT_COMPACT, leaf->page_arena);
        if (wire.failed && wire.bytes.length < length)
            return refuse_page(error);
    }
    page->start = leaf->pages_used + wire.offset;
    page->stored = (Bytes){NULL, (size_t)thrift_integer(page->header, PAGE_STORED_SIZE, -1)};
    leaf->pages_used = page->start + page->stored.length;
    return page->stored.length <= min_size(leaf->pages.length - page->start, BLOCK_MAX_BYTES) ||
           refuse_page(error);
}

// Finds the next page of data, and reads any dictionary on the way.
static bool find_page(ParquetLeaf *leaf, Page *page, Error *error) {
    static const int heads[] = {[PAGE_OF_DATA] = PAGE_DATA,
                                [PAGE_OF_DICTIONARY] = PAGE_DICTIONARY,
                                [PAGE_OF_DATA_V2] = PAGE_DATA_V2};
    for (;;) {
        if (!read_header(leaf, page, error))
            return false;
        const ThriftValue *header = page->header;
        uint64_t kind = (uint64_t)thrift_integer(header, PAGE_KIND, -1);
        if (kind >= COUNT_OF(heads))
            return refuse_page(error);
        page->kind = (ParquetPageKind)kind;
        page->head = thrift_field(header, heads[kind]);
        page->count =
            (size_t)thrift_integer(page->head, HEAD_VALUE_COUNT, kind == PAGE_OF_INDEX ? 0 : -1);
        page->size = (size_t)thrift_integer(header, PAGE_SIZE, -1);
        if (page->count > MOST_BATCH_VALUES)
            return refuse_many_values(error);
        if (kind == PAGE_OF_DICTIONARY && !read_dictionary(leaf, page, error))
            return false;
        if (kind == PAGE_OF_DICTIONARY || !page->count)
            continue;
        leaf->entries_left -= page->count;
        return leaf->entries_left <= INT64_MAX || refuse_page(error);
    }
}

VECTORISED static void narrow_levels(const uint32_t *restrict wide, uint8_t *restrict levels,
                                     size_t count) {
    for (size_t i = 0; i < count; i++)
        levels[i] = (uint8_t)wide[i];
}

// NULL if the levels are all `top`, and `may_omit`.
static const uint8_t *read_levels(WireReader *contents, size_t size, uint32_t top, bool may_omit,
                                  size_t count, Arena *arena) {
    RunReader runs = {.wire.bytes = wire_read_bytes(contents, size), .width = bits_needed(top)};
    WireReader first = runs.wire;
    uint64_t head = wire_read_varint(&first);
    if (!top ||
        (may_omit && !(head & 1) && head / 2 >= count && wire_read_big_endian(&first, 1) == top))
        return NULL;
    uint8_t *levels = arena_allocate(arena, count);
    uint32_t *wide = parquet_allocate_runs(arena, min_size(count, BATCH_ROWS));
    for (size_t done = 0; done < count && !contents->failed; done += BATCH_ROWS) {
        size_t length = min_size(count - done, BATCH_ROWS);
        contents->failed = parquet_read_runs(&runs, wide, length) > top || runs.wire.failed;
        narrow_levels(wide, levels + done, length);
    }
    return levels;
}

VECTORISED static size_t count_values(const ParquetLeaf *leaf, const uint8_t *definitions,
                                      size_t count) {
    uint32_t total = 0;
    for (size_t i = 0, top = leaf->top_definition; definitions && i < count; i++)
        total += definitions[i] == (uint8_t)top;
    return definitions ? total : count;
}

static size_t size_of_levels(const Page *page, WireReader *contents, uint32_t top,
                             bool is_repetition) {
    if (page->kind == PAGE_OF_DATA_V2)
        return (size_t)thrift_integer(
            page->head, is_repetition ? HEAD_V2_REPETITION_SIZE : HEAD_V2_DEFINITION_SIZE, 0);
    contents->failed |=
        top && thrift_integer(page->head,
                              is_repetition ? HEAD_REPETITION_ENCODING : HEAD_DEFINITION_ENCODING,
                              -1) != PARQUET_RUNS;
    return wire_read_little_endian(contents, top ? 4 : 0);
}

static bool start_values(ParquetLeaf *leaf, WireReader *contents, int64_t encoding, size_t count) {
    const ParquetMeaning *meaning = &leaf->meaning;
    Arena *arena = leaf->page_arena;
    leaf->has_indexes =
        count && (encoding == PARQUET_PLAIN_DICTIONARY || encoding == PARQUET_RUN_DICTIONARY);
    if (leaf->has_indexes) {
        size_t width = wire_read_big_endian(contents, 1);
        leaf->indexes = (RunReader){*contents, .width = width};
        return leaf->dictionary && !contents->failed;
    }
    leaf->encoded = *contents;
    leaf->is_undone = encoding != PARQUET_PLAIN || meaning->physical == PARQUET_BOOLEAN;
    if (leaf->is_undone)
        leaf->encoded = (WireReader){
            .bytes = {parquet_read_values(contents, (ParquetEncoding)encoding, meaning->physical,
                                          meaning->width, count, arena),
                      count * meaning->width}};
    return !contents->failed;
}

// NULL if the page is corrupt.
static const Column *take_values(ParquetLeaf *leaf, size_t count, Arena *arena) {
    if (leaf->has_indexes) {
        uint32_t *indexes = parquet_allocate_runs(arena, count);
        uint32_t greatest = parquet_read_runs(&leaf->indexes, indexes, count);
        return greatest < leaf->dictionary->count && !leaf->indexes.wire.failed
                   ? column_of_entries(arena, leaf->dictionary, indexes, count)
                   : NULL;
    }
    if (!leaf->is_undone)
        return read_values(leaf, &leaf->encoded, count, arena);
    return interpret(leaf, wire_read_bytes(&leaf->encoded, count * leaf->meaning.width).data, count,
                     arena);
}

// In the second version, the levels come before what is compressed.
static bool decode_page(ParquetLeaf *leaf, Page *page, Error *error) {
    if (!load_page(leaf, page, &leaf->plain, error))
        return false;
    bool is_second = page->kind == PAGE_OF_DATA_V2;
    WireReader contents = {.bytes = page->stored};
    LeafRun run = {.count = page->count};
    if (!is_second && !decompress(leaf, page->stored, page->size, &leaf->plain, &contents, error))
        return false;
    size_t size = size_of_levels(page, &contents, leaf->top_repetition, true);
    run.repetitions =
        read_levels(&contents, size, leaf->top_repetition, false, run.count, leaf->page_arena);
    size = size_of_levels(page, &contents, leaf->top_definition, false);
    run.definitions =
        read_levels(&contents, size, leaf->top_definition, true, run.count, leaf->page_arena);
    if (contents.failed)
        return refuse_page(error);
    if (is_second && thrift_integer(page->head, HEAD_V2_IS_COMPRESSED, true) &&
        !decompress(leaf, bytes_after(page->stored, contents.offset), page->size - contents.offset,
                    &leaf->plain, &contents, error))
        return false;
    if (!start_values(leaf, &contents,
                      thrift_integer(page->head, is_second ? HEAD_V2_ENCODING : HEAD_ENCODING, -1),
                      count_values(leaf, run.definitions, run.count)))
        return refuse_page(error);
    leaf->page = run;
    leaf->entries_used = 0;
    return true;
}

// Takes what the page has of the rows that are wanted, with the end of one that is under way.
static bool take_from_page(ParquetLeaf *leaf, uint64_t *rows_wanted, Arena *arena, Error *error) {
    const LeafRun *page = &leaf->page;
    size_t first = leaf->entries_used;
    size_t end = page->repetitions ? first : min_size(first + *rows_wanted, page->count);
    *rows_wanted -= end - first;
    for (; page->repetitions && end < page->count && (*rows_wanted || page->repetitions[end]);
         end++)
        *rows_wanted -= !page->repetitions[end];
    LeafRun *run = &leaf->run;
    *run = (LeafRun){end - first, page->definitions ? page->definitions + first : NULL,
                     page->repetitions ? page->repetitions + first : NULL, NULL};
    run->values = take_values(leaf, count_values(leaf, run->definitions, run->count), arena);
    leaf->entries_used = end;
    return run->values || refuse_page(error);
}

// In a list, the last row may go on in the next page.
static bool needs_more(const ParquetLeaf *leaf, uint64_t rows_wanted) {
    return rows_wanted ||
           (leaf->top_repetition && leaf->entries_used == leaf->page.count && leaf->entries_left);
}

static bool ready_page(ParquetLeaf *leaf, Error *error) {
    Page page;
    return leaf->entries_used < leaf->page.count ||
           (find_page(leaf, &page, error) && decode_page(leaf, &page, error));
}

static void append_levels(Column *levels, const uint8_t *more, uint32_t fallback, size_t count) {
    size_t first = column_extend(levels, count);
    for (size_t i = 0; i < count; i++)
        ((uint8_t *)levels->values)[first + i] = more ? more[i] : (uint8_t)fallback;
}

// Copies, since reading a page overwrites the last.
static bool join_pages(ParquetLeaf *leaf, uint64_t rows_wanted, Arena *arena, Error *error) {
    Column *definitions = column_create(arena, type_of(TYPE_TINYINT), 0);
    Column *repetitions = column_create(arena, type_of(TYPE_TINYINT), 0);
    Column *values = column_create(arena, leaf->type, 0);
    for (;;) {
        LeafRun run = leaf->run;
        if (definitions->count + run.count > MOST_BATCH_VALUES)
            return refuse_many_values(error);
        append_levels(definitions, run.definitions, leaf->top_definition, run.count);
        append_levels(repetitions, run.repetitions, 0, leaf->top_repetition ? run.count : 0);
        column_append(values, run.values, (Selection){run.values->indexes, run.values->count});
        if (!needs_more(leaf, rows_wanted))
            break;
        if (!ready_page(leaf, error) || !take_from_page(leaf, &rows_wanted, arena, error))
            return false;
    }
    leaf->run = (LeafRun){definitions->count, definitions->values,
                          leaf->top_repetition ? repetitions->values : NULL, values};
    return true;
}

bool parquet_leaf_read(ParquetLeaf *leaf, size_t row_count, Arena *arena, Error *error) {
    uint64_t rows_wanted = row_count;
    return ready_page(leaf, error) && take_from_page(leaf, &rows_wanted, arena, error) &&
           (!needs_more(leaf, rows_wanted) || join_pages(leaf, rows_wanted, arena, error));
}

// A page that holds only unwanted rows is not even decompressed.
bool parquet_leaf_skip(ParquetLeaf *leaf, uint64_t row_count, Error *error) {
    Arena *arena = arena_create();
    bool is_whole = true;
    while (is_whole && needs_more(leaf, row_count)) {
        Page page;
        if (leaf->entries_used < leaf->page.count)
            is_whole = take_from_page(leaf, &row_count, arena, error);
        else if (!find_page(leaf, &page, error))
            is_whole = false;
        else if (!leaf->top_repetition && page.count <= row_count)
            row_count -= page.count;
        else
            is_whole = decode_page(leaf, &page, error);
        arena_reset(arena);
    }
    arena_destroy(arena);
    return is_whole;
}
