// Numbers with how often each came, as percentiles and histograms keep them.
#pragma once

#include "base/arena.h"

typedef struct Bin {
    double value;
    double count;
} Bin;

// Zeros are an empty list.
typedef struct Bins {
    Bin *items;
    size_t count;
    size_t capacity;
    size_t sorted_count; // those at the start that are in order
} Bins;

// Sorts the bins, joins those that are equal, and then the nearest until `most_bins` are left.
void bins_compact(Bins *bins, size_t most_bins);
// Compacts bins that are full, and enlarges them if that frees too few.
void bins_make_room(Bins *bins, Arena *arena, size_t most_bins);

static inline void bins_add(Bins *bins, Arena *arena, size_t most_bins, Bin bin) {
    if (bins->count == bins->capacity)
        bins_make_room(bins, arena, most_bins);
    bins->items[bins->count++] = bin;
}
