// A stream that another thread reads ahead, so that a file which cannot be split keeps two busy.
#include "formats/byte_stream.h"

#include <pthread.h>

enum {
    PIECE_BYTES = 512 << 10,
    PIECE_COUNT = 4,
};

typedef struct ReadAhead {
    ByteStream source;
    pthread_t thread;
    char *memory;
    Bytes rest; // of the piece that the reader has

    pthread_mutex_t lock; // guards the rest
    pthread_cond_t change;
    size_t lengths[PIECE_COUNT];
    size_t filled_count;
    size_t taken_count; // the last of these is still in use
    bool has_ended;
    bool has_failed;
    bool is_stopping;
    Error error;
} ReadAhead;

static void *fill_pieces(void *opaque) {
    ReadAhead *ahead = opaque;
    pthread_mutex_lock(&ahead->lock);
    while (!ahead->has_ended && !ahead->is_stopping) {
        if (ahead->filled_count - ahead->taken_count == PIECE_COUNT - 1) {
            pthread_cond_wait(&ahead->change, &ahead->lock);
            continue;
        }
        size_t slot = ahead->filled_count % PIECE_COUNT;
        size_t length;
        pthread_mutex_unlock(&ahead->lock);
        bool is_read = byte_stream_read(ahead->source, ahead->memory + slot * PIECE_BYTES,
                                        PIECE_BYTES, PIECE_BYTES, &length, &ahead->error);
        pthread_mutex_lock(&ahead->lock);
        ahead->lengths[slot] = length;
        ahead->filled_count += is_read;
        ahead->has_failed = !is_read;
        ahead->has_ended = !is_read || length < PIECE_BYTES;
        pthread_cond_signal(&ahead->change);
    }
    pthread_mutex_unlock(&ahead->lock);
    return NULL;
}

static bool take_piece(ReadAhead *ahead, Error *error) {
    pthread_mutex_lock(&ahead->lock);
    while (ahead->taken_count == ahead->filled_count && !ahead->has_ended)
        pthread_cond_wait(&ahead->change, &ahead->lock);
    bool has_piece = ahead->taken_count < ahead->filled_count;
    bool fails = !has_piece && ahead->has_failed;
    if (has_piece) {
        size_t slot = ahead->taken_count++ % PIECE_COUNT;
        ahead->rest = (Bytes){ahead->memory + slot * PIECE_BYTES, ahead->lengths[slot]};
    }
    if (fails)
        *error = ahead->error;
    pthread_cond_signal(&ahead->change);
    pthread_mutex_unlock(&ahead->lock);
    return !fails;
}

static bool read_piece(void *owner, char *bytes, size_t capacity, size_t *length, Error *error) {
    ReadAhead *ahead = owner;
    if (!ahead->rest.length && !take_piece(ahead, error))
        return false;
    *length = min_size(capacity, ahead->rest.length);
    memcpy(bytes, ahead->rest.data, *length);
    ahead->rest = bytes_after(ahead->rest, *length);
    return true;
}

static void stop(void *opaque) {
    ReadAhead *ahead = opaque;
    pthread_mutex_lock(&ahead->lock);
    ahead->is_stopping = true;
    pthread_cond_signal(&ahead->change);
    pthread_mutex_unlock(&ahead->lock);
    pthread_join(ahead->thread, NULL);
}

ByteStream byte_stream_read_ahead(Arena *arena, ByteStream source) {
    char *memory = arena_allocate(arena, (size_t)PIECE_COUNT * PIECE_BYTES);
    ReadAhead *ahead =
        ARENA_MAKE(arena, ReadAhead, .source = source, .memory = memory, .rest = {memory, 0},
                   .lock = PTHREAD_MUTEX_INITIALIZER, .change = PTHREAD_COND_INITIALIZER);
    if (pthread_create(&ahead->thread, NULL, fill_pieces, ahead) != 0)
        return source;
    arena_on_release(arena, stop, ahead);
    return (ByteStream){read_piece, ahead};
}
