#include "storage/hbase/bulk/bulk.h"

#include "base/parallel.h"
#include "clients/hbase/admin.h"
#include "formats/hfile/blocks.h"
#include "storage/delivery.h"
#include "storage/hbase/bulk/load.h"

#include <strings.h>

#define FAMILY_PATH "hfile.family.path"

enum {
    USUAL_BLOCK_BYTES = 64 << 10
};

static bool only_generates(const Write *write) {
    return properties_flag(write->context->settings, "hive.hbase.generatehfiles", false);
}

bool bulk_is_wanted(const Write *write) {
    return write->kind == WRITE_INSERT &&
           (only_generates(write) ||
            properties_flag(write->context->settings, "hive.hbase.bulk", false));
}

static bool read_family(const Load *load, const Properties *attributes, Family *family,
                        Error *error) {
    const char *compression = properties_get(attributes, "COMPRESSION", "NONE");
    const char *encoding = properties_get(attributes, "DATA_BLOCK_ENCODING", "NONE");
    const char *bloom = properties_get(attributes, "BLOOMFILTER", "ROW");
    HFileOptions *options = &family->options;
    int64_t block_bytes = USUAL_BLOCK_BYTES;
    if (*properties_get(attributes, "ENCRYPTION", ""))
        return error_set(error, "it is encrypted, and encryption is not supported");
    if (!hfile_compression_find(compression, &options->compression))
        return error_set(error, "%s compression is not supported", compression);
    if (!block_encoding_find(encoding, &options->encoding))
        return error_set(error, "the block encoding %s is not supported", encoding);
    if (!properties_read_integer(attributes, "BLOCKSIZE", 1, INT32_MAX, &block_bytes, error))
        return false;
    options->block_bytes = (size_t)block_bytes;
    options->bloom = strcasecmp(bloom, "NONE") == 0     ? BLOOM_NONE
                     : strcasecmp(bloom, "ROWCOL") == 0 ? BLOOM_ROW_AND_COLUMN
                                                        : BLOOM_ROW;
    options->has_sized_zstd = strstr(load->stored->client->config.zstd_codec, ".hbase.") != NULL;
    return block_coders_open(&(BlockCoders){0}, options->compression, load->write->arena, error);
}

static bool check_replication(const Load *load, const Properties *attributes, Error *error) {
    if (text_equal(properties_get(attributes, "REPLICATION_SCOPE", "0"), "0") ||
        only_generates(load->write) ||
        strcasecmp(load->stored->client->config.replicates_bulk_loads, "true") == 0)
        return true;
    error_format(error, "it is replicated, but a bulk load would not be");
    return error_hint(error, "turn hive.hbase.bulk off or, if the cluster has it on, set "
                             "hbase.replication.bulkload.enabled=true.");
}

// Without a schema, each family has these attributes.
static bool read_families(Load *load, const TableSchema *schema, const Properties *attributes,
                          Error *error) {
    Arena *arena = load->write->arena;
    const Mapping *mapping = load->stored->mapping;
    TextList names = mapping_families(mapping, arena);
    FOR_EACH (name, names) {
        const FamilySchema *stored = schema ? schema_family(schema, *name) : NULL;
        if (schema && !stored)
            return error_set(error, "HBase has no table \"%s\" with a family \"%s\"",
                             load->stored->client->table, *name);
        Family family = {.name = *name};
        attributes = stored ? &stored->attributes : attributes;
        if (!read_family(load, attributes, &family, error) ||
            !check_replication(load, attributes, error))
            return error_prefix(error, "family \"%s\"", *name);
        LIST_PUSH(arena, load->families, family);
    }
    load->family_of_slot = ARENA_ARRAY(arena, size_t, mapping->stored.count);
    for (size_t i = 1; i < mapping->stored.count; i++)
        load->family_of_slot[i] =
            load->family_of_slot[i - 1] +
            !bytes_equal(mapping->stored.items[i]->family, mapping->stored.items[i - 1]->family);
    return true;
}

static const char *family_path(const Write *write, Error *error) {
    Properties options = table_options(write->arena, write->table, &write->table->storage);
    const char *path = properties_get(write->context->settings, FAMILY_PATH,
                                      properties_get(&options, FAMILY_PATH, ""));
    if (*path)
        return fs_locate(write->context, path, write->arena, error);
    error_format(error, "HFiles need the setting or property " FAMILY_PATH);
    error_format_hint(error, "set it to a folder that is named as the column family is.");
    return NULL;
}

// Other families go beside the one that the path names.
static bool open_family_folders(Load *load, Error *error) {
    const Write *write = load->write;
    const char *path = family_path(write, error);
    if (!path)
        return false;
    bool is_named = false;
    FOR_EACH (family, load->families)
        is_named |= text_equal(family->name, fs_name(path));
    if (!is_named)
        return error_set(error,
                         FAMILY_PATH
                         " is %s, but must end in the name of a column family, such as \"%s\"",
                         path, load->families.items[0].name);
    FOR_EACH (family, load->families) {
        family->folder = fs_join(write->arena, fs_parent(write->arena, path), family->name);
        if (!context_allows(write->context, ACCESS_WRITE_PATH, family->folder, error) ||
            !fs_make_folders(write->context, family->folder, error))
            return false;
    }
    return true;
}

static Load *start_load(Write *write, const Table *table, Error *error) {
    Load *load = ARENA_MAKE(write->arena, Load, write, table,
                            .stored = hbase_table_open(write->context, table, write->arena, error));
    write->shared = load;
    if (!load->stored)
        return NULL;
    load->now_ms = cluster_stamp(load->stored->client->cluster);
    return rejects_start(load, error) ? load : NULL;
}

static bool open_folders(Write *write, bool are_staged, Error *error) {
    Load *load = write->shared;
    if (write->spreading.is_task) {
        load_read_ticket(load);
        return true;
    }
    return (are_staged ? load_open_staging : open_family_folders)(load, error) &&
           (!write->spreading.is_offered || load_issue_ticket(load, &write->spreading, error));
}

static bool begin(Write *write, Error *error) {
    Load *load = start_load(write, write->table, error);
    TableSchema schema;
    if (load)
        load->knows_regions = true;
    if (!load || !hbase_describe_table(load->stored->client, write->arena, &schema, error) ||
        !read_families(load, &schema, NULL, error) ||
        !open_folders(write, !only_generates(write), error))
        return error_prefix(error, "cannot load table \"%s\"", write->table->name);
    return true;
}

typedef struct Loader {
    Load *load;
    RowEncoder *encoder;
    Sorter *sorter;
} Loader;

static void *open_loader(const Write *write, UNUSED size_t number, Arena *arena, Error *error) {
    Load *load = write->shared;
    RowEncoder *encoder = row_encoder_create(load->stored, write, load->now_ms, arena, error);
    return encoder ? ARENA_MAKE(arena, Loader, load, encoder, sorter_create(write->context, arena))
                   : NULL;
}

static bool write_batch(void *self, const Batch *batch, Error *error) {
    const Loader *loader = self;
    loader->load->read_count += batch->row_count;
    for (size_t row = 0; row < batch->row_count; row++) {
        bool is_good =
            row_encode(loader->encoder, batch, row, sorter_start_record(loader->sorter), error);
        if (!is_good)
            sorter_drop_record(loader->sorter);
        if (!(is_good ? sorter_keep_record(loader->sorter, error)
                      : rejects_add(loader->load, batch, row, row_encoder_fault(loader->encoder),
                                    error)))
            return error_prefix(error, "cannot load table \"%s\"", loader->load->table->name);
    }
    return true;
}

// A bad row goes to the first region, and is rejected there.
static void find_regions(void *self, const Batch *batch, uint32_t *regions) {
    const Loader *loader = self;
    Buffer record = {0};
    Error ignored;
    for (size_t row = 0; row < batch->row_count; row++) {
        record.length = 0;
        regions[row] =
            row_encode(loader->encoder, batch, row, &record, &ignored)
                ? (uint32_t)load_find_region(loader->load, record_key(buffer_bytes(&record)))
                : 0;
    }
    buffer_free(&record);
}

static bool write_piece(void *owner, size_t number, Error *error) {
    Load *load = owner;
    return piece_write(load, &load->pieces.items[number], false, error);
}

static bool write_pieces(Load *load, Error *error) {
    return load_cut_pieces(load, error) && parallel_run(write_piece, load, load->pieces.count,
                                                        load->write->context->thread_count, error);
}

static bool close_loader(void *self, Bytes *commit_message, Error *error) {
    const Loader *loader = self;
    Load *load = loader->load;
    if (!sorter_finish(loader->sorter, load->write->arena, &load->runs, error))
        return false;
    if (!load->write->spreading.is_task)
        return true;
    bool is_written = write_pieces(load, error);
    *commit_message = load_pack_result(load);
    return is_written;
}

static bool reveal_files(Load *load, Error *error) {
    Arena *arena = load->write->arena;
    FOR_EACH (piece, load->pieces) {
        FOR_EACH (file, piece->files) {
            const char *revealed =
                *file ? fs_join(arena, fs_parent(arena, *file), fs_name(*file) + 1) : NULL;
            if (revealed && !fs_rename(load->write->context, *file, revealed, error))
                return false;
            *file = revealed;
        }
    }
    load->written_count = load->read_count - load->rejects.count;
    return true;
}

static void abort_load(Write *write, Error *cause) {
    Load *load = write->shared;
    for (size_t i = 0; !load->staging_uri && i < load->pieces.count; i++) {
        load->pieces.items[i].sources = (TextList){0};
        piece_remove_files(load, &load->pieces.items[i]);
    }
    delivery_account(write->table, load->written_count, load->doubtful_count, cause);
}

static bool commit(Write *write, BytesList commit_messages, Error *error) {
    Load *load = write->shared;
    if (!write_pieces(load, error) || !load_add_results(load, commit_messages, error) ||
        !rejects_finish(load, error) ||
        !(load->staging_uri ? load_adopt_pieces : reveal_files)(load, error)) {
        abort_load(write, error);
        return error_prefix(error, "cannot load table \"%s\"", write->table->name);
    }
    load_report(load);
    return true;
}

const WriterMethods bulk_writer = {begin,  open_loader, write_batch, close_loader,
                                   commit, abort_load,  find_regions};

static bool begin_output(Write *write, Error *error) {
    Arena *arena = write->arena;
    const char *path = family_path(write, error);
    if (!path)
        return false;
    Table *table = arena_copy(arena, write->table, sizeof *table);
    Buffer *mapping = buffer_create(arena);
    buffer_append_text(mapping, ":key");
    for (size_t i = 1; i < table->storage.columns.count; i++)
        buffer_format(mapping, ",%s:%s", fs_name(path), table->storage.columns.items[i].name);
    table->properties = table_options(arena, table, &table->storage);
    properties_set(arena, &table->properties, HBASE_MAPPING_PROPERTY, buffer_bytes(mapping));
    Properties attributes = {0};
    properties_set(arena, &attributes, "COMPRESSION",
                   bytes_of(properties_get(write->context->settings, "hfile.compression", "NONE")));
    Load *load = start_load(write, table, error);
    return load && read_families(load, NULL, &attributes, error) &&
           open_folders(write, false, error);
}

static bool accept_table(UNUSED const Context *context, UNUSED const Table *table,
                         UNUSED Arena *arena, UNUSED Error *error) {
    return true;
}

// As in Hive, the table itself keeps no rows.
static bool plan_no_rows(UNUSED Scan *scan, UNUSED Error *error) {
    return true;
}

const Handler hfile_output_handler = {
    .name = "HFile",
    .check = accept_table,
    .plan_scan = plan_no_rows,
    .reader = &(const ReaderMethods){0},
    .writer = &(const WriterMethods){begin_output, open_loader, write_batch, close_loader, commit,
                                     abort_load, NULL},
};
