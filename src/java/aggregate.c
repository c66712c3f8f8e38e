// Java aggregates. Their buffers stay in the JVM, and a state lists those that hold its rows, so
// combining two states only joins their lists.
#include "java/function_call.h"

typedef struct BufferName {
    uint32_t channel; // 0 for none
    uint32_t index;
} BufferName;

typedef struct Part {
    BufferName buffer;
    const struct Part *earlier;
} Part;

typedef struct State {
    BufferName open; // takes the next rows, which come after those of the parts
    const Part *parts;
    size_t part_count;
} State;

static void add_name(JavaChannel *channel, const BufferName *name) {
    buffer_append(channel->request, (Bytes){(const char *)name, sizeof *name});
}

static bool update(const Invocation *invocation, void *const *states, Error *error) {
    JavaInstance *instance = java_instance(invocation, error);
    if (!instance)
        return false;
    JavaChannel *channel = instance->channel;
    for (size_t row = 0; row < invocation->row_count; row++) {
        State *state = states[row];
        if (!state->open.channel)
            state->open = (BufferName){channel->number, instance->buffer_count++};
    }
    request_begin(channel, "update");
    request_add_number(channel, channel->number);
    request_add_number(channel, instance->buffer_count);
    request_add_number(channel, invocation->row_count * sizeof(BufferName));
    for (size_t row = 0; row < invocation->row_count; row++)
        add_name(channel, &((const State *)states[row])->open);
    return java_send_arguments(invocation, error);
}

// In the order of their rows.
static BufferName *list_buffers(Arena *arena, const State *state, size_t *count) {
    BufferName *names = ARENA_ARRAY(arena, BufferName, state->part_count + 1);
    size_t place = state->part_count;
    names[place] = state->open;
    for (const Part *part = state->parts; part; part = part->earlier)
        names[--place] = part->buffer;
    *count = state->part_count + (state->open.channel != 0);
    return names;
}

static void add_part(Arena *arena, State *state, BufferName buffer) {
    state->parts = ARENA_MAKE(arena, Part, buffer, state->parts);
    state->part_count++;
}

static void combine(const Invocation *invocation, void *const *sources, void *const *targets) {
    for (size_t row = 0; row < invocation->row_count; row++) {
        State *target = targets[row];
        size_t count;
        const BufferName *names = list_buffers(invocation->arena, sources[row], &count);
        if (target->open.channel)
            add_part(invocation->scratch_arena, target, target->open);
        target->open = (BufferName){0};
        for (size_t i = 0; i < count; i++)
            add_part(invocation->scratch_arena, target, names[i]);
    }
}

static bool finish(const Invocation *invocation, void *const *states, Column *result,
                   Error *error) {
    JavaInstance *instance = java_instance(invocation, error);
    if (!instance)
        return false;
    JavaChannel *channel = instance->channel;
    request_begin(channel, "finish");
    request_add_number(channel, channel->number);
    request_add_number(channel, invocation->row_count);
    for (size_t row = 0; row < invocation->row_count; row++) {
        size_t count;
        const BufferName *names = list_buffers(invocation->arena, states[row], &count);
        request_add_number(channel, count);
        for (size_t i = 0; i < count; i++)
            add_name(channel, &names[i]);
    }
    return java_channel_call(channel, error) && java_take_results(invocation, result, error);
}

const Aggregate java_aggregate = {sizeof(State), update, combine, finish, .depends_on_order = true};
