#include "session/journal.h"

#include "base/resources.h"
#include "catalog/record.h"
#include "fs/fs.h"
#include "session/object_steps.h"
#include "session/warehouse.h"

static Bytes encode(Run *run, const Journal *journal) {
    RecordWriter writer = {buffer_create(run->arena), run->session->warehouse->root};
    wire_write_varint(writer.out, CATALOG_FORMAT_VERSION);
    wire_write_varint(writer.out, journal->steps.count);
    FOR_EACH (step, journal->steps) {
        wire_write_varint(writer.out, step->kind);
        record_write_location(&writer, step->from);
        record_write_location(&writer, step->to);
        wire_write_varint(writer.out, step->identity);
    }
    wire_write_varint(writer.out, journal->changes.count);
    FOR_EACH (change, journal->changes)
        record_write_change(&writer, change);
    return buffer_bytes(writer.out);
}

static bool decode(Run *run, Bytes bytes, Journal *journal) {
    RecordReader reader = {
        .wire.bytes = bytes, .arena = run->arena, .root = run->session->warehouse->root};
    bool is_intact = wire_read_varint(&reader.wire) == CATALOG_FORMAT_VERSION;
    for (size_t left = record_read_count(&reader); left && is_intact; left--) {
        uint64_t kind = wire_read_varint(&reader.wire);
        Step step = {.kind = (StepKind)kind, .from = record_read_location(&reader)};
        step.to = record_read_location(&reader);
        step.identity = wire_read_varint(&reader.wire);
        is_intact = kind <= STEP_EXCHANGE && step.to && (step.from || kind == STEP_MAKE_FOLDER);
        LIST_PUSH(run->arena, journal->steps, step);
    }
    for (size_t left = record_read_count(&reader); left && is_intact; left--)
        LIST_PUSH(run->arena, journal->changes, record_read_change(&reader));
    return (is_intact && !reader.wire.failed) || error_set(run->error, "it is damaged");
}

// It gets its name only when it is whole.
static bool record(Run *run, const Journal *journal) {
    const Context *context = &run->context;
    const Warehouse *warehouse = run->session->warehouse;
    const char *draft = arena_format(run->arena, "%s.draft", warehouse->journal);
    OutputFile *file = fs_remove(context, draft, run->error)
                           ? fs_create(context, draft, run->arena, run->error)
                           : NULL;
    return file && fs_write(file, encode(run, journal), run->error) &&
           fs_finish(file, run->error) &&
           fs_rename(context, draft, warehouse->journal, run->error) &&
           fs_sync_folder(context, warehouse->state_folder, run->error);
}

static bool erase(Run *run, Error *error) {
    const Warehouse *warehouse = run->session->warehouse;
    return fs_remove(&run->context, warehouse->journal, error) &&
           fs_sync_folder(&run->context, warehouse->state_folder, error);
}

static bool sync_parent_once(Run *run, Map *synced, const char *location, Error *error) {
    const char *parent = fs_parent(run->arena, location);
    if (!parent || map_get(synced, bytes_of(parent)))
        return true;
    map_put(run->arena, synced, bytes_of(parent), parent);
    return fs_sync_folder(&run->context, parent, error);
}

static bool sync_steps(Run *run, const Journal *journal, Error *error) {
    const char *staging = run->session->warehouse->staging_folder;
    Map synced = {0};
    FOR_EACH (step, journal->steps) {
        bool leaves_gap = step->from && !fs_is_within(step->from, staging);
        if (!sync_parent_once(run, &synced, step->to, error) ||
            (leaves_gap && !sync_parent_once(run, &synced, step->from, error)))
            return false;
    }
    return true;
}

static bool exchange(const Context *context, const Step *step, Error *error) {
    bool exchanged;
    return fs_exchange(context, step->from, step->to, &exchanged, error) &&
           (exchanged || error_set(error, "cannot replace %s in one step", step->to));
}

static bool make_step(const Context *context, const Step *step, Error *error) {
    if (step->kind == STEP_MAKE_FOLDER)
        return fs_make_folders(context, step->to, error);
    return step->kind == STEP_MOVE
               ? fs_holds_objects(step->to) || fs_rename(context, step->from, step->to, error)
               : exchange(context, step, error);
}

// Does nothing if the step was not made, or has been undone already.
static bool undo_step(Run *run, const Step *step, Error *error) {
    const Context *context = &run->context;
    FileEntry moved;
    FileEntry left;
    if (step->kind == STEP_MAKE_FOLDER) {
        fs_remove_empty_folder(context, step->to);
        return true;
    }
    if (fs_holds_objects(step->to))
        return true;
    if (!step->identity) {
        (void)!fs_rename(context, step->to, step->from, &(Error){0});
        return true;
    }
    // A local name that cannot even be looked at is one that the step could not move anything to. A
    // server may only be out of reach.
    if (!fs_status(context, step->to, &moved, error))
        return !fs_is_remote(step->to);
    if (!moved.location || moved.identity != step->identity)
        return true;
    if (!fs_status(context, step->from, &left, error))
        return false;
    if (step->kind == STEP_EXCHANGE)
        return !left.location || exchange(context, step, error);
    // Another program may have made the folder again.
    fs_remove_empty_folder(context, step->from);
    return fs_make_folders(context, fs_parent(run->arena, step->from), error) &&
           fs_rename(context, step->to, step->from, error);
}

static bool undo_changes(Run *run, Catalog *catalog, CatalogChangeList changes, Error *error) {
    CatalogChangeList reversed = {0};
    for (size_t i = changes.count; i-- > 0;)
        LIST_PUSH(run->arena, reversed,
                  {changes.items[i].key, changes.items[i].after, changes.items[i].before});
    return !reversed.count || catalog->apply(catalog, reversed, true, error);
}

static bool undo(Run *run, const Journal *journal, Error *error) {
    const Warehouse *warehouse = run->session->warehouse;
    if (!object_steps_undo(run, journal, error))
        return false;
    for (size_t i = journal->steps.count; i-- > 0;)
        if (!undo_step(run, &journal->steps.items[i], error))
            return false;
    return sync_steps(run, journal, error) &&
           undo_changes(run, warehouse->temporary_catalog, journal->temporary_changes, error) &&
           undo_changes(run, warehouse->catalog, journal->changes, error) && erase(run, error);
}

static bool apply_changes(Run *run, Catalog *catalog, CatalogChangeList changes) {
    return !changes.count || catalog->apply(catalog, changes, false, run->error);
}

static bool make_all(Run *run, const Journal *journal) {
    const Warehouse *warehouse = run->session->warehouse;
    FOR_EACH (step, journal->steps)
        if (!make_step(&run->context, step, run->error))
            return false;
    return object_steps_make(run, journal) && sync_steps(run, journal, run->error) &&
           apply_changes(run, warehouse->temporary_catalog, journal->temporary_changes) &&
           apply_changes(run, warehouse->catalog, journal->changes);
}

// One move or one change is whole by itself, and an empty folder that is left over does no harm.
static bool needs_record(const Journal *journal) {
    size_t count = journal->changes.count;
    FOR_EACH (step, journal->steps)
        count += step->kind == STEP_MAKE_FOLDER ? 0 : 1 + fs_holds_objects(step->to);
    return count > 1;
}

bool journal_apply(Run *run, const Journal *journal) {
    bool is_recorded = needs_record(journal);
    if ((!is_recorded || record(run, journal)) && make_all(run, journal) &&
        (!is_recorded || erase(run, run->error)))
        return true;
    // If this fails too, the journal stays, and the next statement tries again.
    Context cancellable = run->context;
    run->context = *context_without_cancellation(&cancellable, run->arena);
    run->has_unfinished_commit = !undo(run, journal, &(Error){0});
    run->context = cancellable;
    return false;
}

bool journal_recover(Run *run) {
    const char *location = run->session->warehouse->journal;
    Journal journal = {0};
    FileEntry entry;
    if (!fs_status(&run->context, location, &entry, run->error))
        return false;
    InputFile *file = fs_open(&run->context, &entry, run->arena, run->error);
    char *bytes = arena_allocate(run->arena, entry.size);
    if (!file || !fs_read(file, 0, bytes, entry.size, run->error) ||
        !decode(run, (Bytes){bytes, entry.size}, &journal) || !undo(run, &journal, run->error))
        return error_prefix(run->error, "cannot undo the unfinished statement in %s", location);
    notices_add(run->context.notices,
                "an earlier statement was cut short while it committed, and has been undone");
    return true;
}
