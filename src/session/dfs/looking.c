// The dfs commands that only look, and print as Hadoop's do.
#include "formats/byte_stream.h"
#include "session/dfs/dfs.h"
#include "types/zone.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <time.h>

enum {
    EXCERPT_BYTES = 1024,
    BLOCK_BYTES = 256 << 10,
    MOST_SHOWN_BYTES = 256 << 20,
};

#define RESULT_NAME "DFS Output"

static const char *size_text(const DfsCall *call, uint64_t size) {
    double scaled = (double)size;
    size_t unit = 0;
    for (; dfs_has(call, 'h') && scaled >= 1024; unit++)
        scaled /= 1024;
    if (!unit)
        return arena_format(call->run->arena, "%" PRIu64, size);
    return arena_format(call->run->arena, "%.*f %c", scaled != (double)(int)scaled, scaled,
                        " KMGTPE"[unit]);
}

static const char *time_text(Run *run, int64_t seconds) {
    const Zone *zone = zone_find(run->arena, bytes_of(run->context.moment.zone_name));
    time_t local = seconds + zone_offset(zone, seconds);
    char text[32];
    return arena_copy_text(run->arena, (Bytes){text, strftime(text, sizeof text, "%Y-%m-%d %H:%M",
                                                              gmtime_r(&local, &(struct tm){0}))});
}

static bool show_file(const DfsCall *call, const DfsFile *file) {
    Run *run = call->run;
    const FileEntry *entry = &file->entry;
    FileDetails details;
    if (dfs_has(call, 'C')) {
        RESULT_ROW(run, file->shown);
        return true;
    }
    if (!fs_details(&run->context, entry, &details, run->arena, run->error))
        return false;
    char mode[] = "drwxrwxrwx";
    for (size_t i = 0; mode[i]; i++)
        mode[i] = (char)((i ? details.mode >> (9 - i) & 1 : entry->is_folder) ? mode[i] : '-');
    if (details.mode & S_ISVTX)
        mode[9] = (char)(mode[9] == 'x' ? 't' : 'T');
    RESULT_ROW(run, arena_format(run->arena, "%s %3s %s %s %10s %s %s", mode,
                                 entry->is_folder
                                     ? "-"
                                     : arena_format(run->arena, "%zu", details.replica_count),
                                 details.owner, details.group, size_text(call, entry->size),
                                 time_text(run, entry->modified_seconds), file->shown));
    return true;
}

static bool show_folder(const DfsCall *call, const DfsFile *folder) {
    DfsFileList files = {0};
    if (!dfs_list(call, folder, &files))
        return false;
    if (files.count && !dfs_has(call, 'R') && !dfs_has(call, 'C'))
        RESULT_ROW(call->run, arena_format(call->run->arena, "Found %zu items", files.count));
    FOR_EACH (file, files)
        if (!show_file(call, file) || (dfs_has(call, 'R') && file->entry.is_folder &&
                                       !file->entry.is_link && !show_folder(call, file)))
            return false;
    return true;
}

static bool begin(DfsCall *call, DfsFileList *files) {
    if (!call->operands.count)
        LIST_PUSH(call->run->arena, call->operands, ".");
    result_begin(call->run, RESULT_NAME);
    *files = (DfsFileList){0};
    return dfs_expand(call, call->operands, false, false, files);
}

bool dfs_ls(DfsCall *call) {
    DfsFileList files;
    if (!begin(call, &files))
        return false;
    FOR_EACH (file, files)
        if (!(file->entry.is_folder && !dfs_has(call, 'd') ? show_folder : show_file)(call, file))
            return false;
    return true;
}

typedef struct Usage {
    size_t folder_count;
    size_t file_count;
    uint64_t bytes;
    uint64_t stored_bytes; // with their replicas
} Usage;

static bool measure(const DfsCall *call, const DfsFile *file, Usage *usage) {
    Run *run = call->run;
    DfsFileList inside = {0};
    FileDetails details;
    if (!file->entry.is_folder) {
        if (!fs_details(&run->context, &file->entry, &details, run->arena, run->error))
            return false;
        usage->file_count++;
        usage->bytes += file->entry.size;
        usage->stored_bytes += file->entry.size * details.replica_count;
        return true;
    }
    usage->folder_count++;
    if (!dfs_list(call, file, &inside))
        return false;
    FOR_EACH (each, inside)
        if (!(each->entry.is_folder && each->entry.is_link) && !measure(call, each, usage))
            return false;
    return true;
}

bool dfs_du(DfsCall *call) {
    Run *run = call->run;
    DfsFileList named;
    DfsFileList files = {0};
    if (!begin(call, &named))
        return false;
    FOR_EACH (file, named) {
        if (dfs_has(call, 's') || !file->entry.is_folder)
            LIST_PUSH(run->arena, files, *file);
        else if (!dfs_list(call, file, &files))
            return false;
    }
    FOR_EACH (file, files) {
        Usage usage = {0};
        if (!measure(call, file, &usage))
            return false;
        RESULT_ROW(run, arena_format(run->arena, "%s  %s  %s", size_text(call, usage.bytes),
                                     size_text(call, usage.stored_bytes), file->shown));
    }
    return true;
}

bool dfs_count(DfsCall *call) {
    Run *run = call->run;
    DfsFileList files;
    if (!begin(call, &files))
        return false;
    FOR_EACH (file, files) {
        Usage usage = {0};
        if (!measure(call, file, &usage))
            return false;
        RESULT_ROW(run, arena_format(run->arena, "%12zu %12zu %18s %s", usage.folder_count,
                                     usage.file_count, size_text(call, usage.bytes), file->shown));
    }
    return true;
}

static bool open_stream(const DfsCall *call, const FileEntry *entry, Arena *arena,
                        ByteStream *stream) {
    Run *run = call->run;
    if (entry->is_folder)
        return error_set(run->error, "%s is a folder", entry->location);
    InputFile *file = fs_open(&run->context, entry, arena, run->error);
    uint64_t excerpt = min_size(entry->size, EXCERPT_BYTES);
    Coder coder;
    if (!file || !coder_open(&coder, dfs_has(call, 'D') ? codec_of_file(entry->location) : NULL,
                             arena, run->error))
        return false;
    *stream = byte_stream_of_file(arena, file, dfs_has(call, 'L') ? entry->size - excerpt : 0,
                                  dfs_has(call, 'H') ? excerpt : entry->size);
    if (coder.codec)
        *stream = byte_stream_decompress(arena, *stream, coder);
    return true;
}

static bool append_contents(const DfsCall *call, const FileEntry *entry, Arena *arena,
                            Buffer *text) {
    Run *run = call->run;
    ByteStream stream;
    if (!open_stream(call, entry, arena, &stream))
        return false;
    for (size_t length = 1; length; text->length += length) {
        if (text->length > MOST_SHOWN_BYTES) {
            error_format(run->error, "dfs shows at most %d MB", MOST_SHOWN_BYTES >> 20);
            return error_hint(run->error, "copy the files with -get, or query them as a table.");
        }
        if (!context_continues(&run->context, run->error) ||
            !stream.read(stream.owner, buffer_reserve(text, BLOCK_BYTES), BLOCK_BYTES, &length,
                         run->error))
            return error_prefix(run->error, "cannot show %s", entry->location);
    }
    return true;
}

bool dfs_cat(DfsCall *call) {
    Run *run = call->run;
    DfsFileList files;
    Buffer *text = buffer_create(run->arena);
    Arena *arena = arena_create_child(run->arena);
    if (!begin(call, &files))
        return false;
    FOR_EACH (file, files) {
        if (!append_contents(call, &file->entry, arena, text))
            return false;
        arena_reset(arena);
    }
    if (text->length)
        result_add_lines(
            run, (Bytes){text->data, text->length - (text->data[text->length - 1] == '\n')});
    return true;
}

// Hadoop's answer is its exit code, which Hive takes for success or failure.
bool dfs_test(DfsCall *call) {
    DfsFileList files = {0};
    if (!dfs_expand(call, call->operands, false, false, &files))
        return false;
    FOR_EACH (file, files) {
        const FileEntry *entry = &file->entry;
        if (dfs_has(call, entry->is_folder ? 'f' : 'd') || dfs_has(call, entry->size ? 'z' : 's'))
            return error_set(call->run->error, "%s fails the test -%s", entry->location,
                             call->flags);
    }
    return true;
}
