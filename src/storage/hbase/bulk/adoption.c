#include "base/parallel.h"
#include "base/resources.h"
#include "clients/hbase/loader.h"
#include "clients/hbase/regions.h"
#include "formats/hfile/blocks.h"
#include "storage/hbase/bulk/load.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <unistd.h>

// The server's user must read the files and move them. Nobody else can find them, since the staging
// folder has a random name in a parent that cannot be listed.
enum {
    OPEN_MODE = 0777
};

// A note in the warehouse names the staging folder, and is locked while its process lives. So the
// next load can clean up after one that was killed.
typedef struct Staging {
    Load *load;
    const char *note;
    int lock;
} Staging;

const char *load_state_folder(const Load *load, const char *name) {
    Arena *arena = load->write->arena;
    const char *trash = load->write->context->trash_folder;
    return trash ? fs_join(arena, fs_parent(arena, trash), name) : NULL;
}

static bool is_beside(const char *one, const char *other) {
    return bytes_equal(bytes_between(one, fs_name(one)), bytes_between(other, fs_name(other)));
}

static void clean_up_after(const Load *load, const char *note) {
    int descriptor = open(note, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    char uri[4096] = "";
    if (!flock(descriptor, LOCK_EX | LOCK_NB) && read(descriptor, uri, sizeof uri - 1) > 0 &&
        is_beside(uri, load->staging_uri) &&
        hbase_clean_up_load(load->stored->client, uri, &(Error){0}))
        unlink(note);
    close(descriptor);
}

static void leave_note(Staging *staging) {
    const Load *load = staging->load;
    const Context *context = load->write->context;
    Arena *arena = load->write->arena;
    const char *folder = load_state_folder(load, "bulk-loads");
    FileEntryList notes = {0};
    Error ignored;
    if (!folder || !fs_make_folders(context, folder, &ignored) ||
        !fs_list(context, folder, arena, &notes, &ignored))
        return;
    FOR_EACH (note, notes)
        clean_up_after(load, note->location);
    staging->note =
        arena_format(arena, "%s/%016" PRIx64, folder, bytes_hash(bytes_of(load->staging_uri)));
    staging->lock = open(staging->note, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (staging->lock >= 0 && !flock(staging->lock, LOCK_EX))
        (void)!write(staging->lock, load->staging_uri, strlen(load->staging_uri));
}

static void close_staging(void *self) {
    const Staging *staging = self;
    Arena *arena = arena_create();
    HBaseClient client = *staging->load->stored->client;
    client.context = context_without_cancellation(client.context, arena);
    client.config.patience_ms = client.config.first_patience_ms;
    if (hbase_clean_up_load(&client, staging->load->staging_uri, &(Error){0}) && staging->note)
        unlink(staging->note);
    if (staging->lock >= 0)
        close(staging->lock);
    arena_destroy(arena);
}

bool load_open_staging(Load *load, Error *error) {
    const Context *context = load->write->context;
    Arena *arena = load->write->arena;
    load->staging_uri = hbase_prepare_load(load->stored->client, arena, error);
    if (!load->staging_uri)
        return false;
    Staging *staging = ARENA_MAKE(arena, Staging, load, .lock = -1);
    arena_on_release(arena, close_staging, staging);
    leave_note(staging);
    const char *folder = fs_normalize(load->staging_uri, arena, error);
    FileEntry entry;
    if (!folder || !context_allows(context, ACCESS_WRITE_PATH, folder, error) ||
        !fs_status(context, folder, &entry, error))
        return false;
    if (!entry.location) {
        error_format(error, "HBase's staging folder %s is not to be found from here",
                     load->staging_uri);
        return error_hint(
            error, "run the load where HBase's file system is, or turn hive.hbase.bulk off.");
    }
    // HBase would first move or copy files to these folders from anywhere else.
    FOR_EACH (family, load->families) {
        family->folder = fs_join(arena, folder, family->name);
        if (!fs_make_folders(context, family->folder, error) ||
            !fs_set_mode(context, family->folder, OPEN_MODE, error))
            return false;
    }
    return true;
}

typedef struct Adoption {
    Load *load;
    HBaseClient client;
    bool flips_zstd;
    Failure failure;
} Adoption;

static bool rewrite(Adoption *adoption, Piece *piece) {
    piece_remove_files(adoption->load, piece);
    return piece_write(adoption->load, piece, adoption->flips_zstd, adoption->failure.error) ||
           failure_set(&adoption->failure, REMEDY_NONE);
}

// A call that failed may have moved some of them.
static bool has_its_files(const Load *load, const Piece *piece) {
    FOR_EACH (file, piece->files) {
        FileEntry entry = {0};
        if (*file &&
            !(fs_status(load->write->context, *file, &entry, &(Error){0}) && entry.location))
            return false;
    }
    return piece->files.count > 0;
}

static bool offer(Adoption *adoption, const Region *region, const Piece *piece) {
    const Load *load = adoption->load;
    FamilyFileList files = {0};
    for (size_t i = 0; i < piece->files.count; i++) {
        const char *file = piece->files.items[i];
        const char *family = load->families.items[i].name;
        if (!file)
            continue;
        if (!fs_set_mode(load->write->context, file, OPEN_MODE, adoption->failure.error))
            return failure_set(&adoption->failure, REMEDY_NONE);
        LIST_PUSH(piece->arena, files,
                  {family, arena_format(piece->arena, "%s/%s/%s", load->staging_uri, family,
                                        fs_name(file))});
    }
    return !files.count ||
           hbase_try_load(&adoption->client, region, load->staging_uri, files, &adoption->failure);
}

static bool uses_zstd(const Load *load) {
    FOR_EACH (family, load->families) {
        if (hfile_compression_is_zstd(family->options.compression))
            return true;
    }
    return false;
}

// Has the region that the piece starts in adopt its part, and cuts that off the piece.
static bool adopt_first_part(Adoption *adoption, Piece *piece, Region **region) {
    Load *load = adoption->load;
    *region = hbase_try_locate(&adoption->client, piece->keys.start, &adoption->failure);
    if (!*region)
        return false;
    Piece part = *piece;
    if (!key_is_before(piece->last_key, (*region)->keys.stop)) {
        piece_remove_files(load, piece);
        part = (Piece){{piece->keys.start, (*region)->keys.stop},
                       .arena = piece->arena,
                       .sources = piece->sources};
    }
    bool is_whole = !part.keys.stop.length || key_is_before(piece->last_key, part.keys.stop);
    if (!has_its_files(load, &part) && !rewrite(adoption, &part))
        return false;
    if (is_whole)
        piece->files = part.files;
    if (!offer(adoption, *region, &part))
        return false;
    load->written_count += part.row_count;
    piece->row_count = is_whole ? 0 : piece->row_count - part.row_count;
    piece->keys.start = part.keys.stop;
    return true;
}

static bool adopt(void *owner, size_t number, Error *error) {
    Load *load = owner;
    Piece *piece = &load->pieces.items[number];
    Adoption adoption = {load, *load->stored->client, .failure.error = error};
    Retry retry = hbase_retry_start(&adoption.client);
    bool is_in_doubt = false;
    for (Region *region; piece->row_count;) {
        if (adopt_first_part(&adoption, piece, &region)) {
            retry = hbase_retry_start(&adoption.client);
            continue;
        }
        is_in_doubt |= region && adoption.failure.remedy == REMEDY_RECONNECT;
        // A client is not told which codec the cluster has, but it is refused the wrong form.
        if (adoption.failure.remedy == REMEDY_UNKNOWN && uses_zstd(load)) {
            adoption.flips_zstd = !adoption.flips_zstd;
            piece_remove_files(load, piece);
        }
        if (!hbase_recover(&adoption.client, &retry, region, &adoption.failure)) {
            load->doubtful_count += is_in_doubt ? piece->row_count : 0;
            return false;
        }
    }
    return true;
}

bool load_adopt_pieces(Load *load, Error *error) {
    return parallel_run(adopt, load, load->pieces.count, load->write->context->thread_count, error);
}
