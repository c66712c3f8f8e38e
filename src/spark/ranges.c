#include "spark/ranges.h"

#include "spark/packet.h"

#include <stdlib.h>

enum {
    MOST_SAMPLED_ROWS = 256
};

// Rows of sort keys.
struct Bounds {
    SortKeyList order;
    Column **columns;
    size_t count;
};

typedef struct Bounds Keys;

static Keys keys_create(const Query *query, SortKeyList order, Arena *arena) {
    Keys keys = {order, ARENA_ARRAY(arena, Column *, order.count), 0};
    for (size_t i = 0; i < order.count; i++)
        keys.columns[i] = column_create(arena, query_column_type(query, order.items[i].column), 0);
    return keys;
}

static void keys_add(Keys *keys, const Column *const *columns, Selection rows) {
    for (size_t i = 0; i < keys->order.count; i++)
        column_append(keys->columns[i], columns[i], rows);
    keys->count += rows.count;
}

static void keys_add_packet(Keys *keys, Bytes packet, Arena *arena) {
    const Column **columns = ARENA_ARRAY(arena, const Column *, keys->order.count);
    for (size_t i = 0; i < keys->order.count; i++)
        columns[i] = packet_column(packet, i, keys->columns[i]->type, arena);
    keys_add(keys, columns, (Selection){.count = packet_header(packet).row_count});
}

static Bytes keys_pack(const Keys *keys, Selection rows, Arena *arena) {
    const Column **columns = ARENA_ARRAY(arena, const Column *, keys->order.count);
    for (size_t i = 0; i < keys->order.count; i++)
        columns[i] = column_gather(arena, keys->columns[i], rows);
    Buffer *packet = buffer_create(arena);
    packet_write(packet, (PacketHeader){.row_count = rows.count}, columns, keys->order.count,
                 arena);
    return buffer_bytes(packet);
}

static int compare_to(const Keys *keys, size_t row, const Column *const *others, size_t other_row) {
    for (size_t i = 0; i < keys->order.count; i++) {
        int order =
            compare_by_key(keys->order.items[i], keys->columns[i], row, others[i], other_row);
        if (order)
            return order;
    }
    return 0;
}

struct Sampler {
    const Query *query;
    Arena *arena;
    Keys kept;
    size_t stride;
    size_t rows_to_skip;
};

Sampler *sampler_create(const Query *query, SortKeyList order, Arena *arena) {
    return ARENA_MAKE(arena, Sampler, query, arena, keys_create(query, order, arena), .stride = 1);
}

static void keep_every_other(Sampler *sampler) {
    uint32_t indexes[MOST_SAMPLED_ROWS / 2];
    for (uint32_t i = 0; i < COUNT_OF(indexes); i++)
        indexes[i] = 2 * i + 1;
    Keys halved = keys_create(sampler->query, sampler->kept.order, sampler->arena);
    keys_add(&halved, (const Column **)sampler->kept.columns,
             (Selection){indexes, COUNT_OF(indexes)});
    sampler->kept = halved;
    sampler->stride *= 2;
}

void sampler_add(Sampler *sampler, const Batch *keys) {
    size_t row = sampler->rows_to_skip;
    for (; row < keys->row_count; row += sampler->stride) {
        keys_add(&sampler->kept, keys->columns, (Selection){&(uint32_t){(uint32_t)row}, 1});
        if (sampler->kept.count == MOST_SAMPLED_ROWS)
            keep_every_other(sampler);
    }
    sampler->rows_to_skip = row - keys->row_count;
}

Bytes sampler_finish(Sampler *sampler) {
    return keys_pack(&sampler->kept, (Selection){.count = sampler->kept.count}, sampler->arena);
}

typedef struct Candidate {
    uint32_t row;
    double weight; // how many rows it stands for
} Candidate;

static int compare_candidates(const void *left, const void *right, void *samples) {
    const Keys *keys = samples;
    return compare_to(keys, ((const Candidate *)left)->row, (const Column **)keys->columns,
                      ((const Candidate *)right)->row);
}

Bytes bounds_choose(const Query *query, SortKeyList order, ReceiptList receipts, size_t range_count,
                    Arena *arena) {
    Keys samples = keys_create(query, order, arena);
    LIST(Candidate) candidates = {0};
    double total = 0;
    FOR_EACH (receipt, receipts) {
        size_t first = samples.count;
        keys_add_packet(&samples, receipt->sample, arena);
        for (size_t row = first; row < samples.count; row++)
            LIST_PUSH(
                arena, candidates,
                {(uint32_t)row, (double)receipt->row_count / (double)(samples.count - first)});
        total += (double)receipt->row_count;
    }
    if (candidates.count)
        qsort_r(candidates.items, candidates.count, sizeof(Candidate), compare_candidates,
                &samples);
    uint32_t *chosen = ARENA_ARRAY(arena, uint32_t, range_count);
    size_t count = 0;
    double passed = 0;
    FOR_EACH (candidate, candidates) {
        passed += candidate->weight;
        while (count + 1 < range_count &&
               passed >= total * (double)(count + 1) / (double)range_count)
            chosen[count++] = candidate->row;
    }
    return keys_pack(&samples, (Selection){chosen, count}, arena);
}

Bounds *bounds_read(const Query *query, SortKeyList order, Bytes packet, Arena *arena) {
    Keys keys = keys_create(query, order, arena);
    keys_add_packet(&keys, packet, arena);
    return arena_copy(arena, &keys, sizeof keys);
}

void bounds_find(const Bounds *bounds, const Batch *keys, uint32_t *ranges) {
    for (size_t row = 0; row < keys->row_count; row++) {
        size_t low = 0;
        for (size_t high = bounds->count; low < high;) {
            size_t middle = low + (high - low) / 2;
            if (compare_to(bounds, middle, keys->columns, row) < 0)
                low = middle + 1;
            else
                high = middle;
        }
        ranges[row] = (uint32_t)low;
    }
}
