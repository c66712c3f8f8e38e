// An InputFormat or OutputFormat in Java. Its records are Java objects, so the SerDe runs there
// too.
#include "java/java.h"
#include "java/storage.h"

#include <fcntl.h>
#include <unistd.h>

static size_t split_scale(UNUSED const RowSchema *schema, UNUSED const FileEntry *file) {
    return 0;
}

static uint64_t estimate_rows(UNUSED const RowSchema *schema, UNUSED const FileEntry *file,
                              UNUSED Arena *arena) {
    return 0;
}

static void *open_reader(const RowSchema *schema, const ReadRequest *request, Arena *arena,
                         Error *error) {
    if (!request->wants_offsets)
        return java_storage_open(schema, arena, error);
    error_format(error, "an InputFormat in Java gives no BLOCK__OFFSET__INSIDE__FILE");
    return NULL;
}

static bool call_with_path(JavaChannel *channel, const char *verb, const char *path, Error *error) {
    request_begin(channel, verb);
    request_add_text(channel, bytes_of(path));
    return java_channel_call(channel, error);
}

static bool start_split(void *reader, const FileSplit *split, Arena *arena, Error *error) {
    JavaChannel *channel = ((JavaStorage *)reader)->channel;
    return context_allows(channel->context, ACCESS_READ_PATH, split->file.location, error) &&
           call_with_path(channel, "open", fs_uri(arena, split->file.location), error);
}

static bool next_batch(void *reader, size_t *row_count, Error *error) {
    JavaStorage *storage = reader;
    request_begin(storage->channel, "read");
    if (!java_channel_call(storage->channel, error) ||
        !reply_rows(storage->channel, &storage->rows, error))
        return false;
    *row_count = storage->rows.records.count;
    return true;
}

// Java writes a scratch file, and what it adds is passed on as it comes.
typedef struct Draft {
    const char *path;
    off_t taken_bytes;
} Draft;

static void remove_draft(void *draft) {
    unlink(((Draft *)draft)->path);
}

static bool start_file(void *writer, FormatFile *file, UNUSED Error *error) {
    JavaStorage *storage = writer;
    file->state = ARENA_MAKE(storage->arena, Draft,
                             .path = arena_format(storage->arena, "%s/java-%u-file-%zu",
                                                  storage->channel->context->scratch_folder,
                                                  storage->channel->number, storage->file_count++));
    arena_on_release(storage->arena, remove_draft, file->state);
    return true;
}

static bool take_written(FormatFile *file, Error *error) {
    enum {
        PIECE_BYTES = 1 << 16
    };
    Draft *draft = file->state;
    int input = open(draft->path, O_RDONLY | O_CLOEXEC);
    ssize_t length;
    while ((length = pread(input, buffer_reserve(&file->bytes, PIECE_BYTES), PIECE_BYTES,
                           draft->taken_bytes)) > 0) {
        file->bytes.length += (size_t)length;
        draft->taken_bytes += length;
    }
    bool is_read =
        !length || error_set_errno(error, "cannot read the file that the OutputFormat wrote");
    close(input);
    return is_read;
}

static bool write_rows(void *writer, FormatFile *file, const Batch *batch, Selection rows,
                       Error *error) {
    JavaStorage *storage = writer;
    const char *path = ((const Draft *)file->state)->path;
    request_begin(storage->channel, "write");
    request_add_text(storage->channel, bytes_of(path));
    // Some formats make their file only when they close it.
    return request_add_rows(storage->channel, &storage->rows, batch, rows, error) &&
           java_channel_call(storage->channel, error) &&
           (access(path, F_OK) != 0 || take_written(file, error));
}

static bool finish_file(void *writer, FormatFile *file, Error *error) {
    return call_with_path(((JavaStorage *)writer)->channel, "close",
                          ((const Draft *)file->state)->path, error) &&
           take_written(file, error);
}

const Format java_format = {
    .name = "java",
    .split_scale = split_scale,
    .estimate_rows = estimate_rows,
    .reader = {.open = open_reader,
               .start_split = start_split,
               .next_batch = next_batch,
               .read_column = java_storage_column},
    .writer = {.open = java_storage_open,
               .start_file = start_file,
               .write = write_rows,
               .finish_file = finish_file},
};
