#include "functions/aggregates/bins.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

enum {
    FIRST_CAPACITY = 4,
    MOST_INSERTED = 12 // so few are sorted one by one
};

// NaN comes last.
static inline bool is_less(double left, double right) {
    return !(left >= right) & !isnan(left);
}

// Moves to the front what is less than the pivot, or with `takes_equal` what is not greater, and
// gives their number. No branch depends on the values, which would be guessed wrong half the time.
static inline size_t partition(Bin *items, size_t count, double pivot, bool takes_equal) {
    size_t front = 0;
    for (size_t i = 0; i < count; i++) {
        Bin bin = items[i];
        items[i] = items[front];
        items[front] = bin;
        front += takes_equal ? !is_less(pivot, bin.value) : is_less(bin.value, pivot);
    }
    return front;
}

static void sort_few(Bin *items, size_t count) {
    for (size_t i = 1; i < count; i++) {
        Bin bin = items[i];
        size_t place = i;
        for (; place && is_less(bin.value, items[place - 1].value); place--)
            items[place] = items[place - 1];
        items[place] = bin;
    }
}

// The places are scattered, so that no regular order of the values gives bad pivots throughout.
static double choose_pivot(const Bin *items, size_t count, uint64_t *seed) {
    Bin samples[3];
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        *seed = *seed * UINT64_C(6364136223846793005) + 1;
        samples[i] = items[(size_t)((UInt128)*seed * count >> 64)];
    }
    sort_few(samples, COUNT_OF(samples));
    return samples[1].value;
}

// Gives the places from `first` up to `end` the bins that they would have if all were sorted.
static void sort_places(Bin *items, size_t count, const Bin *first, const Bin *end,
                        uint64_t *seed) {
    while (items < end && items + count > first) {
        if (count <= MOST_INSERTED) {
            sort_few(items, count);
            return;
        }
        double pivot = choose_pivot(items, count, seed);
        size_t front = partition(items, count, pivot, false);
        if (front)
            sort_places(items, front, first, end, seed);
        else
            front = partition(items, count, pivot, true);
        items += front;
        count -= front;
    }
}

// Sorts those that came since the last time, and merges them in from the back.
static void sort_bins(Bins *bins) {
    Bin *items = bins->items;
    size_t old_count = bins->sorted_count;
    size_t new_count = bins->count - old_count;
    sort_places(items + old_count, new_count, items, items + bins->count, &(uint64_t){new_count});
    if (!old_count || !new_count)
        return;
    Bin *added = memcpy(memory_allocate(new_count * sizeof(Bin)), items + old_count,
                        new_count * sizeof(Bin));
    while (old_count && new_count) {
        bool takes_old = is_less(added[new_count - 1].value, items[old_count - 1].value);
        items[old_count + new_count - 1] =
            *(takes_old ? &items[old_count - 1] : &added[new_count - 1]);
        old_count -= takes_old;
        new_count -= !takes_old;
    }
    memcpy(items, added, new_count * sizeof(Bin));
    free(added);
}

static void join_equal(Bins *bins) {
    size_t kept = 0;
    for (size_t i = 0; i < bins->count; i++) {
        if (kept && !is_less(bins->items[kept - 1].value, bins->items[i].value))
            bins->items[kept - 1].count += bins->items[i].count;
        else
            bins->items[kept++] = bins->items[i];
    }
    bins->count = kept;
}

// Joins up to `wanted` pairs of neighbours, from among the `wanted` that are nearest.
static void join_nearest(Bins *bins, size_t wanted, Bin *gaps) {
    for (size_t i = 0; i + 1 < bins->count; i++)
        gaps[i] = (Bin){bins->items[i + 1].value - bins->items[i].value, 0};
    sort_places(gaps, bins->count - 1, gaps + wanted - 1, gaps + wanted, &(uint64_t){wanted});
    double widest = gaps[wanted - 1].value;
    size_t kept = 0;
    for (size_t i = 0; i < bins->count; i++) {
        Bin bin = bins->items[i];
        if (wanted && i + 1 < bins->count &&
            !is_less(widest, bins->items[i + 1].value - bin.value)) {
            Bin next = bins->items[++i];
            double count = bin.count + next.count;
            bin = (Bin){bin.value * (bin.count / count) + next.value / count * next.count, count};
            wanted--;
        }
        bins->items[kept++] = bin;
    }
    bins->count = kept;
}

void bins_compact(Bins *bins, size_t most_bins) {
    sort_bins(bins);
    join_equal(bins);
    if (bins->count > most_bins) {
        Bin *gaps = memory_allocate(bins->count * sizeof *gaps);
        while (bins->count > most_bins)
            join_nearest(bins, min_size(bins->count - most_bins, (bins->count + 3) / 4), gaps);
        free(gaps);
    }
    bins->sorted_count = bins->count;
}

void bins_make_room(Bins *bins, Arena *arena, size_t most_bins) {
    if (bins->count)
        bins_compact(bins, most_bins);
    if (bins->count * 2 < bins->capacity)
        return;
    bins->capacity = max_size(bins->capacity * 2, FIRST_CAPACITY);
    Bin *items = arena_allocate(arena, bins->capacity * sizeof *items);
    bins->items = bins->count ? memcpy(items, bins->items, bins->count * sizeof *items) : items;
}
