// The account of a load: its bad rows, and its report.
#include "storage/hbase/bulk/load.h"
#include "types/text_format.h"

#include <inttypes.h>

#define MOST_SETTING "osmia.hbase.bulk.max.rejected"

enum {
    LONGEST_EXAMPLE = 200
};

static const char *const causes[] = {
    [FAULT_NULL_KEY] = "a NULL key",
    [FAULT_KEY_LENGTH] = "an empty or overlong key",
    [FAULT_TIMESTAMP] = "a timestamp before 1970",
    [FAULT_VALUE] = "a value that cannot be stored",
    [FAULT_NO_CELLS] = "nothing but a key",
};

bool rejects_start(Load *load, Error *error) {
    const Context *context = load->write->context;
    Arena *arena = load->write->arena;
    Rejects *rejects = &load->rejects;
    *rejects = (Rejects){.lock = PTHREAD_MUTEX_INITIALIZER, .arena = arena_create_child(arena)};
    const char *given = properties_get(context->settings, "osmia.hbase.bulk.rejected.file", "");
    const char *folder = load_state_folder(load, "rejected");
    if (load->write->spreading.is_task) {
        rejects->for_driver = buffer_create(arena);
        rejects->location = "";
    } else if (*given) {
        rejects->location = fs_normalize(given, arena, error);
        if (!rejects->location ||
            !context_allows(context, ACCESS_WRITE_PATH, rejects->location, error))
            return false;
    } else if (folder) {
        rejects->location = arena_format(arena, "%s/%" PRId64 "-%04x.txt", folder, load->now_ms,
                                         (unsigned)(context->moment.random_seed & UINT16_MAX));
    }
    return !rejects->location || properties_read_integer(context->settings, MOST_SETTING, 0,
                                                         INT64_MAX, &rejects->most, error);
}

// It takes the place of an earlier run's.
static bool open_file(const Context *context, Rejects *rejects, Error *error) {
    FileEntry earlier;
    if (!fs_make_folders(context, fs_parent(rejects->arena, rejects->location), error) ||
        !fs_status(context, rejects->location, &earlier, error) ||
        (earlier.location && !earlier.is_folder && !fs_remove(context, rejects->location, error)))
        return false;
    rejects->file = fs_create(context, rejects->location, rejects->arena, error);
    return rejects->file != NULL;
}

// As the command line prints it.
static Bytes text_of_row(const Context *context, const Batch *batch, size_t row, Arena *arena) {
    const Column **columns = ARENA_ARRAY(arena, const Column *, batch->column_count);
    for (size_t i = 0; i < batch->column_count; i++)
        columns[i] =
            column_gather(arena, batch->columns[i], (Selection){&(uint32_t){(uint32_t)row}, 1});
    Buffer *text = buffer_create(arena);
    text_append_rows(text, &(Batch){1, batch->column_count, columns},
                     zone_find(arena, bytes_of(context->moment.zone_name)));
    return buffer_bytes(text);
}

static bool keep(const Context *context, Rejects *rejects, Bytes line, RowFault fault,
                 Error *error) {
    Bytes example = {line.data, min_size(line.length - 1, LONGEST_EXAMPLE)};
    if (rejects->count++ >= (size_t)rejects->most) {
        if (rejects->most)
            error_format_prefix(error, "more than %" PRId64 " rows are bad", rejects->most);
        error_format_prefix(error, "in the row \"%.*s\"", BYTES_FORMAT(example));
        return error_hint(error, "to load the other rows, set " MOST_SETTING
                                 " to how many may be left out.");
    }
    if (!rejects->counts[fault]++)
        rejects->examples[fault] = arena_copy_text(rejects->arena, example);
    if (rejects->for_driver) {
        wire_write_varint(rejects->for_driver, fault);
        wire_write_sized(rejects->for_driver, line);
        return true;
    }
    return (rejects->file || open_file(context, rejects, error)) &&
           fs_write(rejects->file, line, error);
}

bool rejects_add(Load *load, const Batch *batch, size_t row, RowFault fault, Error *error) {
    const Context *context = load->write->context;
    Arena *arena = arena_create();
    Bytes line = text_of_row(context, batch, row, arena);
    pthread_mutex_lock(&load->rejects.lock);
    bool is_kept = keep(context, &load->rejects, line, fault, error);
    pthread_mutex_unlock(&load->rejects.lock);
    arena_destroy(arena);
    return is_kept;
}

bool rejects_merge(Load *load, Bytes kept, Error *error) {
    for (WireReader reader = {.bytes = kept}; wire_remaining(&reader);) {
        RowFault fault = wire_read_varint(&reader) % FAULT_COUNT;
        error_format(error, "it has %s", causes[fault]);
        if (!keep(load->write->context, &load->rejects, wire_read_sized(&reader), fault, error))
            return false;
    }
    *error = (Error){0};
    return true;
}

bool rejects_finish(Load *load, Error *error) {
    return !load->rejects.file || fs_finish(load->rejects.file, error);
}

void load_report(const Load *load) {
    const Rejects *rejects = &load->rejects;
    Notices *notices = load->write->context->notices;
    notices_add(notices, "table \"%s\": %zu rows read, %zu written, %zu rejected%s%s",
                load->table->name, (size_t)load->read_count, (size_t)load->written_count,
                rejects->count, rejects->count ? " and kept in " : "",
                rejects->count ? rejects->location : "");
    for (RowFault fault = 0; fault < FAULT_COUNT; fault++) {
        if (rejects->counts[fault])
            notices_add(notices, "%zu had %s, such as \"%s\"", rejects->counts[fault],
                        causes[fault], rejects->examples[fault]);
    }
}
