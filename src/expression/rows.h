// A batch whose columns are made when they are first asked for. Dropping rows from it costs
// nothing until then, and a column that a reader has yet to decode is decoded only for the rows
// that are left.
#pragma once

#include "base/error.h"
#include "types/column.h"

// Gives the chosen rows of the column in a slot.
typedef const Column *RowsLoader(void *owner, size_t slot, Selection rows, Arena *arena,
                                 Error *error);

typedef struct Rows {
    size_t count;
    size_t slot_count;
    const Column **columns; // NULL in a slot that nobody has asked for
    Arena *arena;           // for what is worked out over these rows
    struct Rows *parent;
    const uint32_t *parent_rows;
    bool parent_is_still_used;
    RowsLoader *load;
    void *owner;
} Rows;

// The caller fills `columns`, or sets `load`.
Rows *rows_create(Arena *arena, size_t slot_count, size_t count);
// Some of the rows, when the rest are wanted no more.
Rows *rows_keep(Rows *rows, Selection kept);
// Some of the rows, for a while. A column is loaded for all of them, since the others may want it
// too.
Rows *rows_borrow(Rows *rows, Selection borrowed, Arena *arena);

const Column *rows_column(Rows *rows, size_t slot, Error *error);

// The indexes of the rows that `inner` chooses among those at `outer`, which may be NULL for all.
const uint32_t *selection_compose(Arena *arena, const uint32_t *outer, Selection inner);
// The rows of a BOOLEAN column that are true.
Selection selection_of_true(Arena *arena, const Column *condition, size_t row_count);
