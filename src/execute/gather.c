#include "execute/gather.h"

#include <stdlib.h>

typedef struct Piece {
    size_t split;
    size_t number; // among its worker's
    Batch batch;
} Piece;

typedef LIST(Piece) PieceList;

typedef struct Heap {
    Arena *arena;
    PieceList pieces;
} Heap;

typedef struct Gatherer {
    Stream *stream;
    GatherLimits limits;
    Heap *heaps; // one for each worker
    atomic_size_t row_count;
    atomic_size_t size_bytes;
} Gatherer;

static Verdict keep_batch(void *owner, size_t number, const Batch *batch, UNUSED Error *error) {
    Gatherer *gatherer = owner;
    Heap *heap = &gatherer->heaps[number];
    if (batch->row_count) {
        size_t size_before = arena_size(heap->arena);
        LIST_PUSH(heap->arena, heap->pieces,
                  {worker_split(stream_worker(gatherer->stream, number)), heap->pieces.count,
                   batch_copy(heap->arena, batch)});
        gatherer->row_count += batch->row_count;
        gatherer->size_bytes += arena_size(heap->arena) - size_before;
    }
    const GatherLimits *limits = &gatherer->limits;
    bool is_full =
        gatherer->row_count > limits->most_rows || gatherer->size_bytes > limits->most_bytes;
    return is_full ? VERDICT_PAUSE : VERDICT_GO_ON;
}

static int compare_pieces(const void *left, const void *right) {
    const Piece *first = left;
    const Piece *second = right;
    if (first->split != second->split)
        return first->split < second->split ? -1 : 1;
    return (first->number > second->number) - (first->number < second->number);
}

bool gather(Arena *arena, Stream *stream, GatherLimits limits, Gathering *gathering, Error *error) {
    size_t worker_count = stream_worker_count(stream);
    Gatherer gatherer = {
        .stream = stream, .limits = limits, .heaps = ARENA_ARRAY(arena, Heap, worker_count)};
    for (size_t i = 0; i < worker_count; i++)
        gatherer.heaps[i].arena = arena_create_child(arena);
    if (!stream_run(stream, worker_count, (BatchTaker){.owner = &gatherer, .take = keep_batch},
                    error))
        return false;

    *gathering = (Gathering){.stream = stream,
                             .row_count = gatherer.row_count,
                             .size_bytes = gatherer.size_bytes,
                             .is_complete = true};
    PieceList pieces = {0};
    for (size_t i = 0; i < worker_count; i++) {
        FOR_EACH (piece, gatherer.heaps[i].pieces)
            LIST_PUSH(arena, pieces, *piece);
        gathering->is_complete &= worker_is_finished(stream_worker(stream, i));
    }
    if (pieces.count)
        qsort(pieces.items, pieces.count, sizeof(Piece), compare_pieces);
    FOR_EACH (piece, pieces)
        LIST_PUSH(arena, gathering->batches, piece->batch);
    if (gathering->is_complete)
        stream_close(stream);
    return true;
}

typedef struct Feed {
    Gathering gathering;
    atomic_size_t next_batch;
    atomic_size_t next_worker;
} Feed;

// The engine may use fewer threads than there are workers, so each takes another when its own ends.
static bool feed_next(void *owner, void **cursor, Batch *batch, Error *error) {
    Feed *feed = owner;
    size_t number = *cursor ? SIZE_MAX : atomic_fetch_add(&feed->next_batch, 1);
    *batch =
        number < feed->gathering.batches.count ? feed->gathering.batches.items[number] : (Batch){0};
    while (!batch->row_count) {
        if (!*cursor || worker_is_finished(*cursor)) {
            number = atomic_fetch_add(&feed->next_worker, 1);
            if (number >= stream_worker_count(feed->gathering.stream))
                return true;
            *cursor = stream_worker(feed->gathering.stream, number);
        }
        if (!worker_next(*cursor, batch, error))
            return false;
    }
    return true;
}

EngineInput gathering_input(Arena *arena, Gathering gathering, uint64_t estimated_rows) {
    return (EngineInput){ARENA_MAKE(arena, Feed, .gathering = gathering),
                         stream_worker_count(gathering.stream), estimated_rows, feed_next};
}
