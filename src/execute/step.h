// The operators that run outside the engine. Each thread of a stream has its own chain of steps,
// and each step pulls from the one before it.
#pragma once

#include "algebra/plan.h"
#include "expression/evaluate.h"

typedef struct Step Step;

// Gives NULL rows at the end. A step reads its input at most once a call, and gives no rows if
// that was not enough, so a thread can always be stopped soon. Only a script reads on until it
// prints. The rows last until the next call.
typedef bool StepNext(Step *step, Rows **rows, Error *error);

struct Step {
    StepNext *next;
    Step *input;
    const Context *context;
    const Query *query;
    const ColumnSet *slots; // every column of the stream
    size_t source_rows;     // about how many the source will give this thread, or 0
    Arena *arena;           // the thread's, for as long as the stream
};

static inline size_t step_slot(const Step *step, ColumnId column) {
    return column_set_place(step->slots, column);
}

// Makes a step that starts as a copy of `base`, from the recipe that a Stage holds.
typedef Step *StepMaker(Step base, const void *recipe);

// The recipe of each of these is a Plan of that kind.
StepMaker filter_step, project_step, generate_step, aggregate_step, sort_step, script_step;

// Reads the columns into a batch that lasts as long as the rows.
MUST_CHECK bool step_read_batch(const Step *step, Rows *rows, IndexList columns, Batch *batch,
                                Error *error);

// The bytes that a partial aggregate may hold on each thread.
static inline size_t step_memory_bytes(const Step *step) {
    return min_size((size_t)64 << 20,
                    step->context->memory_limit_bytes / 16 / step->context->thread_count);
}
