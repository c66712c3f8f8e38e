// TRANSFORM. Each thread has a process of its own, which starts at its first row.
#include "execute/process.h"
#include "execute/step.h"
#include "formats/line_reader.h"
#include "serde/coding.h"

typedef struct ScriptStep {
    Step base;
    const Plan *plan;
    RecordEncoder input;
    RecordDecoder output;
    Process *process;
    Buffer *records_out;
    Bytes unsent; // of those
    bool input_has_ended;
    LineReader *lines;
    Arena *batch_arena;
} ScriptStep;

static const RowSchema *schema_of(const ScriptStep *step, const Pipe *pipe) {
    return ARENA_MAKE(step->base.arena, RowSchema, step->base.context, step->plan->script->command,
                      pipe->columns, pipe->options, pipe->serde);
}

static bool open_serdes(ScriptStep *step, Error *error) {
    const Script *script = step->plan->script;
    Arena *arena = step->base.arena;
    IndexList columns = {0};
    for (size_t i = 0; i < script->output.columns.count; i++)
        LIST_PUSH(arena, columns, i);
    return record_encoder_open(&step->input, schema_of(step, &script->input), arena, error) &&
           record_decoder_open(&step->output, schema_of(step, &script->output), columns, arena,
                               error);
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
    RecordSink sink = {.buffer = step->records_out,
                       .terminator = bytes_of(step->input.serde->measure_record ? "" : "\n")};
    if (!step_read_batch(base, rows, step->plan->keys, &batch, error))
        return false;
    if (!record_encoder_write(&step->input, &batch, (Selection){.count = rows->count}, sink,
                              error)) {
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
    LineOptions options = {.kernels = text_kernels_choose(base->context, error),
                           .measure_record = step->output.serde->measure_record,
                           .syntax = record_decoder_syntax(&step->output)};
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
    ScriptStep *step = owner;
    size_t column = step->base.slots->items[slot] - step->plan->defines.items[0];
    return record_decoder_read(&step->output, column, rows, arena, error);
}

static bool wait_for_first_row(ScriptStep *step, Error *error) {
    if (!step->input.state && !open_serdes(step, error))
        return false;
    return prepare_records(step, error) && (!step->unsent.length || start_script(step, error));
}

static bool next_from_script(Step *base, Rows **rows, Error *error) {
    ScriptStep *step = (ScriptStep *)base;
    Records *records = &step->output.records;
    arena_reset(step->batch_arena);
    bool is_running = step->process != NULL;
    if (is_running ? !line_reader_next(step->lines, records, error)
                   : !wait_for_first_row(step, error))
        return false;
    bool has_ended = is_running ? !records->count : step->input_has_ended;
    if (!record_decoder_start_batch(&step->output, error))
        return false;
    *rows = has_ended ? NULL : rows_create(step->batch_arena, base->slots->count, records->count);
    if (*rows) {
        (*rows)->load = decode_column;
        (*rows)->owner = step;
    }
    return true;
}

Step *script_step(Step base, const void *recipe) {
    base.next = next_from_script;
    return (Step *)ARENA_MAKE(base.arena, ScriptStep, .base = base, .plan = recipe,
                              .records_out = buffer_create(base.arena),
                              .batch_arena = arena_create_child(base.arena));
}
