// Repeats each row of a batch for each of its elements, in batches of the usual size. That is what
// a lateral view does, and a join in which a row has several partners.
#pragma once

#include "expression/rows.h"

typedef struct Expansion {
    Arena *batch_arena;
    Rows *input;            // NULL when there is nothing left to expand
    const ListEntry *lists; // one for each input row
    size_t row;
    size_t element; // the next of that row's
    uint32_t input_rows[BATCH_ROWS];
} Expansion;

void expansion_start(Expansion *expansion, Rows *input, const ListEntry *lists);
// Gives the next rows, with the input's columns, and which element each row is for.
Rows *expansion_next(Expansion *expansion, Selection *elements);
