// The row keys that a predicate leaves.
#pragma once

#include "storage/hbase/mapping.h"

// For a key whose leading parts are free: whatever those are, the rest is in one of the tails.
typedef struct SkipScan {
    size_t free_part_count; // 0 if there is nothing to skip
    KeyRangeList tails;
} SkipScan;

typedef struct KeyCover {
    KeyRangeList ranges;
    // The ranges say all that the conjuncts on nothing but the key do, except that they may hold
    // keys that are read as NULL.
    bool is_exact;
    SkipScan skip;
} KeyCover;

KeyCover key_cover(Arena *arena, const Mapping *mapping, const Predicate *predicate);

// The conditions that must all hold.
PredicateList predicate_conjuncts(Arena *arena, const Predicate *predicate);
// The part of the key that a leaf tests, or NULL.
const KeyPart *key_part_of(const Mapping *mapping, const Predicate *leaf);
bool predicate_is_on_key(const Mapping *mapping, const Predicate *predicate);

// Whether each range is one key.
bool key_ranges_are_points(KeyRangeList ranges);
// The keys that are `prefix` and then something in `tail`.
KeyRange key_range_after(Arena *arena, Bytes prefix, KeyRange tail);
// The parts of the ranges that lie within `bounds`.
KeyRangeList key_ranges_within(Arena *arena, KeyRangeList ranges, KeyRange bounds);
