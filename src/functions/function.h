// The interface of every function and operator, built in or from a plug-in. A function is bound
// once for each place that calls it, and then runs over batches, on many threads at once.
#pragma once

#include "base/context.h"
#include "types/column.h"

typedef struct Call Call;

// One run of a bound call over some rows. Every argument is a flat column of `row_count` rows.
typedef struct Invocation {
    const Call *call;
    const Column *const *arguments;
    size_t row_count;
    Arena *arena; // lasts as long as the result
    // What this call keeps between batches, such as room for a match. It starts as NULL, and only
    // one thread has it at a time.
    void **scratch;
    Arena *scratch_arena; // lasts as long as the statement; an aggregate's states keep things here
} Invocation;

// Fills `result`, which comes from column_create with `row_count` rows. Unless the call
// `sees_nulls`, a row with a NULL argument is already NULL there. The result may share memory with
// the arguments, or be overwritten with a view of one.
typedef bool Kernel(const Invocation *invocation, Column *result, Error *error);

// A state starts as zeros, is aligned to 8 bytes, may be moved with memcpy, and is never destroyed.
typedef struct Aggregate {
    size_t state_size;
    // Adds row r to states[r]. It sees NULL rows too.
    bool (*update)(const Invocation *invocation, void *const *states, Error *error);
    // Adds sources[r], which came later, to targets[r], and leaves the source as it was.
    void (*combine)(const Invocation *invocation, void *const *sources, void *const *targets);
    // Writes the value of states[r] to row r, and leaves the state as it was.
    bool (*finish)(const Invocation *invocation, void *const *states, Column *result, Error *error);
    // The aggregate that gives this one's result from its results over parts of the rows, or NULL.
    // With it, a scan can aggregate as it reads.
    const char *merge_function;
    // If set, it runs over the parts in place of this one, with the same arguments. Its result has
    // a type of its own, which only the merge function reads.
    const char *partial_function;
    bool depends_on_order;
} Aggregate;

static inline size_t aggregate_state_stride(const Aggregate *aggregate) {
    return (aggregate->state_size + 7) & ~(size_t)7;
}

typedef enum FunctionKind {
    FUNCTION_SCALAR,
    FUNCTION_AGGREGATE,
    // Its kernel gives an ARRAY<STRUCT>: for each input row, the rows that it becomes.
    FUNCTION_TABLE,
    // Only valid with OVER. Binding gives its types, and the engine computes it.
    FUNCTION_WINDOW,
    // The analyzer turns it into other expressions, so it is not bound.
    FUNCTION_SYNTAX,
    // Likewise, from the text that a user gave it.
    FUNCTION_MACRO,
} FunctionKind;

typedef struct Function {
    const char *name; // one that starts with "$" is for plans, and hidden from users
    FunctionKind kind;
    const char *usage;   // "substr(text, start[, length])"
    const char *summary; // one sentence
    // Checks the arguments and fills the rest of the call.
    bool (*bind)(Call *call, Error *error);
    const void *definition; // for `bind`, so that one can serve many functions
} Function;

// Whether a function remembers the rows that it has seen.
typedef enum CallState {
    STATE_NONE,
    STATE_UNKNOWN, // so rows that were sorted or distributed for it go to one instance, in order
    STATE_KEPT,    // so all rows do
} CallState;

struct Call {
    // Given to `bind`.
    const Function *function;
    const Context *context;
    Arena *arena; // lasts as long as the call
    size_t argument_count;
    // `bind` replaces a type to have that argument cast. Binding again with the replaced types
    // must give the same call: that is how a plan is read back.
    const Type **argument_types;
    // For an argument that is constant, its value as one row, before any cast; else NULL.
    const Column **constants;

    // Set by `bind`.
    const Type *result_type;
    Kernel *kernel;
    // Optional, for a table function: gives, as one row, what follows the last row of a thread.
    // It is given no arguments.
    Kernel *closing_kernel;
    const Aggregate *aggregate;
    CallState state;
    const void *data; // for the kernel; shared by threads, so it must not change
    bool sees_nulls;
    // The others are constants that `bind` has dealt with, so the kernel is not given them.
    bool needs_only_first_argument;
    bool is_volatile; // equal arguments may give different results
};
