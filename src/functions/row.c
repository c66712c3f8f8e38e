#include "functions/row.h"

// Past either, what was prepared for arguments that vary is dropped.
enum {
    MAX_CACHED_VALUES = 1024,
    MAX_CACHE_BYTES = 4 << 20
};

typedef struct RowScratch {
    Buffer *buffer;
    void *state;
    Arena *cache_arena;
    Map caches[MAX_PREPARED_ARGUMENTS];
} RowScratch;

static RowScratch *scratch_of(const Invocation *invocation) {
    if (!*invocation->scratch)
        *invocation->scratch = ARENA_MAKE(invocation->scratch_arena, RowScratch,
                                          .buffer = buffer_create(invocation->scratch_arena));
    return *invocation->scratch;
}

Buffer *invocation_buffer(const Invocation *invocation) {
    Buffer *buffer = scratch_of(invocation)->buffer;
    buffer->length = 0;
    return buffer;
}

void **row_state(const Row *row) {
    return &scratch_of(row->invocation)->state;
}

static void trim_caches(RowScratch *scratch, Arena *parent) {
    if (!scratch->cache_arena)
        scratch->cache_arena = arena_create_child(parent);
    size_t count = 0;
    for (size_t i = 0; i < MAX_PREPARED_ARGUMENTS; i++)
        count += scratch->caches[i].count;
    if (count > MAX_CACHED_VALUES || arena_size(scratch->cache_arena) > MAX_CACHE_BYTES) {
        arena_reset(scratch->cache_arena);
        memset(scratch->caches, 0, sizeof scratch->caches);
    }
}

// Prepares the arguments that binding could not.
static bool prepare_row(Row *row, const Signature *signature, const BoundSignature *bound) {
    RowScratch *scratch = scratch_of(row->invocation);
    trim_caches(scratch, row->invocation->scratch_arena);
    for (size_t i = 0; i < MAX_PREPARED_ARGUMENTS; i++) {
        row->prepared[i] = bound->prepared[i];
        if (!signature->prepare[i] || bound->prepared[i] || !row_has(row, i))
            continue;
        Bytes text = row_text(row, i);
        row->prepared[i] = map_get(&scratch->caches[i], text);
        if (row->prepared[i])
            continue;
        row->prepared[i] = signature->prepare[i](
            scratch->cache_arena, arena_copy_bytes(scratch->cache_arena, text), row->error);
        if (!row->prepared[i])
            return false;
        map_put(scratch->cache_arena, &scratch->caches[i], text, row->prepared[i]);
    }
    return true;
}

bool kernel_rows(const Invocation *invocation, Column *result, Error *error) {
    const Call *call = invocation->call;
    const Signature *signature = call->function->definition;
    const BoundSignature *bound = call->data;
    Row row = {.invocation = invocation,
               .arguments = invocation->arguments,
               .argument_count = call->argument_count,
               .result = result,
               .buffer = invocation_buffer(invocation),
               .error = error};
    bool varies = false;
    for (size_t i = 0; i < min_size(MAX_PREPARED_ARGUMENTS, call->argument_count); i++) {
        row.prepared[i] = bound->prepared[i];
        varies |= signature->prepare[i] && !bound->prepared[i];
    }
    FOR_EACH_VALID_ROW (index, result) {
        row.index = index;
        row.buffer->length = 0;
        if ((varies && !prepare_row(&row, signature, bound)) || !signature->row(&row))
            return false;
    }
    return true;
}

bool row_has_room(const Row *row, size_t count, size_t size) {
    return (UInt128)count * size <= STRING_MAX_BYTES ||
           error_set(row->error,
                     "the result of %s would be longer than the limit of %d bytes for a string",
                     row->invocation->call->function->name, STRING_MAX_BYTES);
}

bool return_text(const Row *row, Bytes text) {
    if (!row_has_room(row, 1, text.length))
        return false;
    column_set_copy(row->result, row->index, text);
    return true;
}

bool return_buffer(const Row *row) {
    return return_text(row, buffer_bytes(row->buffer));
}
