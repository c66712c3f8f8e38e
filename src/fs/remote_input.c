// Reads a remote file in ranges. While the reader goes straight on, the ranges grow, and several
// are fetched ahead of it.
#include "fs/remote.h"

#include <pthread.h>

enum {
    PIECE_COUNT = 4,
    LEAST_PIECE_BYTES = 256 << 10,
    MOST_PIECE_BYTES = 4 << 20,
};

typedef struct Piece {
    RemoteCall *call;
    Arena *arena; // for the text of its request
    uint64_t start;
    uint64_t end;
    bool has_come;
} Piece;

typedef struct RemoteInput {
    pthread_mutex_t lock; // guards the rest
    Remote *remote;
    FileEntry file;
    uint64_t expected_end;
    uint64_t run_start;        // of the reads that have followed one another
    Piece pieces[PIECE_COUNT]; // neighbours, in the file's order
    size_t piece_count;
} RemoteInput;

void *remote_input_create(Remote *remote, const FileEntry *file) {
    RemoteInput *input = ARENA_MAKE(remote->arena, RemoteInput, PTHREAD_MUTEX_INITIALIZER, remote,
                                    *file, .expected_end = file->size);
    input->file.location = arena_copy_text(remote->arena, bytes_of(file->location));
    for (size_t i = 0; i < PIECE_COUNT; i++)
        input->pieces[i] = (Piece){.call = remote_call(remote, "GET", input->file.location, NULL),
                                   .arena = arena_create_child(remote->arena)};
    return input;
}

void remote_input_expect(void *opened, uint64_t end) {
    ((RemoteInput *)opened)->expected_end = end;
}

static void drop_first(RemoteInput *input) {
    Piece first = input->pieces[0];
    http_abandon(input->remote->http, first.call->http);
    memmove(input->pieces, input->pieces + 1, (PIECE_COUNT - 1) * sizeof first);
    input->pieces[PIECE_COUNT - 1] = first;
    input->piece_count--;
}

// Past the expected end, a reader only finishes its last record.
static bool add_piece(RemoteInput *input, uint64_t start, uint64_t wanted_end, Error *error) {
    Piece *piece = &input->pieces[input->piece_count++];
    bool is_expected = start < input->expected_end;
    uint64_t grown = is_expected ? 4 * (start - input->run_start)
                                 : start - max_size(input->expected_end, input->run_start);
    uint64_t end = max_size(start + max_size(grown, LEAST_PIECE_BYTES), wanted_end);
    if (is_expected)
        end = min_size(end, input->expected_end + LEAST_PIECE_BYTES);
    *piece = (Piece){piece->call, piece->arena, start,
                     min_size(min_size(end, start + MOST_PIECE_BYTES), input->file.size), false};
    arena_reset(piece->arena);
    piece->call->headers = (TextList){0};
    input->remote->ask_range(piece->call, start, piece->end - start, piece->arena);
    return remote_start(input->remote, piece->call, error);
}

static bool ask_for(RemoteInput *input, uint64_t offset, uint64_t wanted_end, Error *error) {
    bool goes_on = input->piece_count && offset >= input->pieces[0].start &&
                   offset <= input->pieces[input->piece_count - 1].end;
    while (input->piece_count && (!goes_on || offset >= input->pieces[0].end))
        drop_first(input);
    if (!goes_on)
        input->run_start = offset;
    if (!input->piece_count && !add_piece(input, offset, wanted_end, error))
        return false;
    uint64_t ahead =
        min_size(offset + 2 * (input->pieces[0].start - input->run_start), input->expected_end);
    uint64_t horizon = min_size(max_size(wanted_end, ahead), input->file.size);
    while (input->piece_count < PIECE_COUNT && input->pieces[input->piece_count - 1].end < horizon)
        if (!add_piece(input, input->pieces[input->piece_count - 1].end, wanted_end, error))
            return false;
    return true;
}

static bool await_first(RemoteInput *input, bool *is_gone, Error *error) {
    Piece *piece = input->pieces;
    if (!piece->has_come && !remote_finish(input->remote, piece->call, error))
        return false;
    piece->has_come = true;
    *is_gone = piece->call->is_absent;
    return !*is_gone && (piece->call->http->body.length == piece->end - piece->start ||
                         error_set(error, "its length has changed"));
}

static bool read_pieces(RemoteInput *input, uint64_t offset, char *bytes, size_t length,
                        bool *is_gone, Error *error) {
    if (offset + length > input->file.size)
        return error_set(error, "it has only %zu bytes", (size_t)input->file.size);
    for (uint64_t end = offset + length; offset < end;) {
        if (!ask_for(input, offset, end, error) || !await_first(input, is_gone, error))
            return false;
        const Piece *piece = input->pieces;
        size_t taken = min_size(end, piece->end) - offset;
        memcpy(bytes, piece->call->http->body.data + (offset - piece->start), taken);
        bytes += taken;
        offset += taken;
    }
    if (input->piece_count > 1)
        http_advance(input->remote->http);
    return true;
}

bool remote_input_read(void *opened, uint64_t offset, void *bytes, size_t length, bool *is_gone,
                       Error *error) {
    RemoteInput *input = opened;
    pthread_mutex_lock(&input->lock);
    bool is_read = read_pieces(input, offset, bytes, length, is_gone, error);
    while (!is_read && input->piece_count)
        drop_first(input);
    pthread_mutex_unlock(&input->lock);
    return is_read || error_prefix(error, "cannot read %s", input->file.location);
}
