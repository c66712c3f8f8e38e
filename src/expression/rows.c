#include "expression/rows.h"

Rows *rows_create(Arena *arena, size_t slot_count, size_t count) {
    return ARENA_MAKE(arena, Rows, .count = count, .slot_count = slot_count,
                      .columns = ARENA_ARRAY(arena, const Column *, slot_count), .arena = arena);
}

Rows *rows_borrow(Rows *rows, Selection borrowed, Arena *arena) {
    Rows *part = rows_create(arena, rows->slot_count, borrowed.count);
    part->parent = rows;
    part->parent_rows = borrowed.count == rows->count ? NULL : borrowed.indexes;
    part->parent_is_still_used = true;
    return part;
}

Rows *rows_keep(Rows *rows, Selection kept) {
    if (kept.count == rows->count)
        return rows;
    Rows *part = rows_borrow(rows, kept, rows->arena);
    part->parent_is_still_used = false;
    return part;
}

const uint32_t *selection_compose(Arena *arena, const uint32_t *outer, Selection inner) {
    if (!outer || !inner.indexes)
        return outer ? outer : inner.indexes;
    uint32_t *indexes = arena_allocate(arena, inner.count * sizeof *indexes);
    for (size_t i = 0; i < inner.count; i++)
        indexes[i] = outer[inner.indexes[i]];
    return indexes;
}

static const Column *make_column(Rows *rows, size_t slot, Error *error) {
    Selection wanted = {.count = rows->count};
    Rows *source = rows;
    while (source->parent && !source->columns[slot]) {
        wanted.indexes = selection_compose(rows->arena, source->parent_rows, wanted);
        if (source->parent_is_still_used && !rows_column(source->parent, slot, error))
            return NULL;
        source = source->parent;
    }
    if (source->columns[slot])
        return column_gather(rows->arena, source->columns[slot], wanted);
    const Column *column = source->load(source->owner, slot, wanted, rows->arena, error);
    return column ? column_flatten(rows->arena, column) : NULL;
}

const Column *rows_column(Rows *rows, size_t slot, Error *error) {
    if (!rows->columns[slot])
        rows->columns[slot] = make_column(rows, slot, error);
    return rows->columns[slot];
}

// A bit for each of up to 64 booleans.
static uint64_t pack_booleans(const uint8_t *values, size_t count) {
    uint64_t bits = 0;
    size_t done = 0;
    for (; done + 8 <= count; done += 8) {
        uint64_t eight;
        memcpy(&eight, values + done, sizeof eight);
        // The multiplication moves the low bit of each byte into the top byte.
        bits |=
            ((eight & UINT64_C(0x0101010101010101)) * UINT64_C(0x0102040810204080)) >> 56 << done;
    }
    for (; done < count; done++)
        bits |= (uint64_t)(values[done] & 1) << done;
    return bits;
}

// For each value of a byte, the places of its set bits, then padding.
#define PLACE(byte, bit) \
    ((uint64_t)((byte) >> (bit) & 1) * (bit) << 8 * __builtin_popcount((byte) & ((1 << (bit)) - 1)))
#define PLACES(byte)                                                                      \
    (PLACE(byte, 1) | PLACE(byte, 2) | PLACE(byte, 3) | PLACE(byte, 4) | PLACE(byte, 5) | \
     PLACE(byte, 6) | PLACE(byte, 7))
#define PLACES_4(byte) PLACES(byte), PLACES((byte) + 1), PLACES((byte) + 2), PLACES((byte) + 3)
#define PLACES_16(byte) \
    PLACES_4(byte), PLACES_4((byte) + 4), PLACES_4((byte) + 8), PLACES_4((byte) + 12)
#define PLACES_64(byte) \
    PLACES_16(byte), PLACES_16((byte) + 16), PLACES_16((byte) + 32), PLACES_16((byte) + 48)
static const uint64_t bit_places[256] = {PLACES_64(0), PLACES_64(64), PLACES_64(128),
                                         PLACES_64(192)};

Selection selection_of_true(Arena *arena, const Column *condition, size_t row_count) {
    // Eight rows a step and no branch on the data, which a filter makes unpredictable.
    uint32_t *indexes = arena_allocate(arena, (row_count + 72) * sizeof *indexes);
    size_t count = 0;
    for (size_t first = 0; first < row_count; first += 64) {
        uint64_t bits = pack_booleans((const uint8_t *)condition->values + first,
                                      min_size(64, row_count - first));
        if (condition->validity)
            bits &= condition->validity[first / 64];
        for (size_t step = 0; bits && step < 64; step += 8) {
            uint8_t eight = (uint8_t)(bits >> step);
            const uint8_t *places = (const uint8_t *)&bit_places[eight];
            for (size_t i = 0; i < 8; i++)
                indexes[count + i] = (uint32_t)(first + step) + places[i];
            count += (size_t)__builtin_popcount(eight);
        }
    }
    return (Selection){indexes, count};
}
