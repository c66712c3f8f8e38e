// TRANSFORM. Each thread has a process of its own, which starts at its first row.
#include "execute/process.h"
#include "execute/step.h"
#include "formats/line_reader.h"
#include "serde/serde.h"

typedef struct Side {
    const Serde *serde;
    void *state;
} Side;

typedef struct ScriptStep {
    Step base;
    const Plan *plan;
    Side input;
    Side output;
    Process *process;
    Buffer *records_out;
    Bytes unsent; // of those
    bool input_has_ended;
    LineReader *lines;
    Records records_in;
    Arena *batch_arena;
} ScriptStep;

static bool open_side(const ScriptStep *step, const Pipe *pipe, Side *side, Error *error) {
    Arena *arena = step->base.arena;
    const RowSchema *schema =
        ARENA_MAKE(arena, RowSchema, step->base.context, step->plan->script->command, pipe->columns,
                   pipe->options, pipe->serde);
    side->serde = serde_find(schema, error);
    side->state = side->serde ? side->serde->open(schema, arena, error) : NULL;
    return side->state != NULL;
}

// Reads the step's input once.
static bool prepare_records(ScriptStep *step, Error *error) {
    Step *base = &step->base;
    Rows *rows;
    Batch batch;
    if (!context_continues(base->context, error) || !base->input->next(base->input, &rows, error))
        return false;
    step->input_has_ended = !rows;
    if (!rows || !rows->count)
        return true;
    step->records_out->length = 0;
    RecordSink sink = {.buffer = step->records_out, .terminator = bytes_of("\n")};
    if (!step_read_batch(base, rows, step->plan->keys, &batch, error))
        return false;
    if (!step->input.serde->write(step->input.state, &batch, (Selection){.count = rows->count},
                                  sink, error)) {
        error_prefix(error, "cannot send a row to the script \"%s\"", step->plan->script->command);
        return error_hint(error, "SET hive.transform.escape.input=true, or give TRANSFORM a ROW "
                                 "FORMAT that suits the values.");
    }
    step->unsent = buffer_bytes(step->records_out);
    return true;
}

// The script is fed for as long as it has nothing to give.
static bool read_output(void *owner, char *bytes, size_t capacity, size_t *length, Error *error) {
    ScriptStep *step = owner;
    bool has_ended = false;
    for (*length = 0; !*length && !has_ended;) {
        while (!step->unsent.length && !step->input_has_ended) {
            if (!prepare_records(step, error))
                return false;
        }
        if (!step->unsent.length)
            process_close_input(step->process);
        if (!process_exchange(step->process, &step->unsent, bytes, capacity, length, &has_ended,
                              error))
            return false;
    }
    return true;
}

static bool start_script(ScriptStep *step, Error *error) {
    const Step *base = &step->base;
    const Serde *serde = step->output.serde;
    LineOptions options = {.kernels = text_kernels_choose(base->context, error),
                           .separator = serde->field_separator
                                            ? serde->field_separator(step->output.state)
                                            : NO_SEPARATOR};
    step->process = options.kernels ? process_start(base->context, step->plan->script->command,
                                                    base->arena, error)
                                    : NULL;
    if (!step->process)
        return false;
    step->lines = line_reader_create(base->arena, options);
    line_reader_start(step->lines, (ByteStream){read_output, step}, 0, UINT64_MAX);
    return true;
}

static const Column *decode_column(void *owner, size_t slot, Selection rows, Arena *arena,
                                   Error *error) {
    const ScriptStep *step = owner;
    size_t column = step->base.slots->items[slot] - step->plan->defines.items[0];
    return step->output.serde->read_column(step->output.state, &step->records_in, column, rows,
                                           arena, error);
}

static bool wait_for_first_row(ScriptStep *step, Error *error) {
    const Script *script = step->plan->script;
    if (!step->input.state && !(open_side(step, &script->input, &step->input, error) &&
                                open_side(step, &script->output, &step->output, error)))
        return false;
    return prepare_records(step, error) && (!step->unsent.length || start_script(step, error));
}

static bool next_from_script(Step *base, Rows **rows, Error *error) {
    ScriptStep *step = (ScriptStep *)base;
    Records *records = &step->records_in;
    arena_reset(step->batch_arena);
    bool is_running = step->process != NULL;
    if (is_running ? !line_reader_next(step->lines, records, error)
                   : !wait_for_first_row(step, error))
        return false;
    bool has_ended = is_running ? !records->count : step->input_has_ended;
    *rows = has_ended ? NULL : rows_create(step->batch_arena, base->slots->count, records->count);
    if (!records->count)
        return true;
    (*rows)->load = decode_column;
    (*rows)->owner = step;
    return !step->output.serde->start_batch ||
           step->output.serde->start_batch(step->output.state, records, error);
}

Step *script_step(Step base, const void *recipe) {
    base.next = next_from_script;
    return (Step *)ARENA_MAKE(base.arena, ScriptStep, .base = base, .plan = recipe,
                              .records_out = buffer_create(base.arena),
                              .batch_arena = arena_create_child(base.arena));
}
