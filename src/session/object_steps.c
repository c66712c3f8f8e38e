#include "session/object_steps.h"

#include "base/parallel.h"
#include "fs/fs.h"

enum {
    CALLS_AT_ONCE = 16
};

typedef struct Move {
    const Step *step;
    const Step *predecessor; // that takes an old file away from this one's `to`, or NULL
} Move;

typedef struct Wave {
    const Context *context;
    LIST(Move) moves;
} Wave;

// The second wave has the moves with a predecessor.
static void sort_into_waves(Run *run, const Journal *journal, Wave *waves) {
    Map by_source = {0};
    waves[0] = waves[1] = (Wave){.context = &run->context};
    FOR_EACH (step, journal->steps) {
        if (step->kind != STEP_MOVE || !fs_holds_objects(step->to))
            continue;
        const Step *predecessor = map_get(&by_source, bytes_of(fs_resolve(step->to, run->arena)));
        Wave *wave = &waves[predecessor != NULL];
        LIST_PUSH(run->arena, wave->moves, {step, predecessor});
        map_put(run->arena, &by_source, bytes_of(fs_resolve(step->from, run->arena)), step);
    }
}

static bool make_move(void *owner, size_t number, Error *error) {
    const Wave *wave = owner;
    const Step *step = wave->moves.items[number].step;
    return fs_rename(wave->context, step->from, step->to, error);
}

bool object_steps_make(Run *run, const Journal *journal) {
    Wave waves[2];
    sort_into_waves(run, journal, waves);
    return parallel_run(make_move, &waves[0], waves[0].moves.count, CALLS_AT_ONCE, run->error) &&
           parallel_run(make_move, &waves[1], waves[1].moves.count, CALLS_AT_ONCE, run->error);
}

// A file of another size is some other program's.
static bool holds_file_of(const Context *context, const char *location, const Step *step,
                          bool *holds, Error *error) {
    FileEntry entry;
    if (!fs_status(context, location, &entry, error))
        return false;
    *holds = entry.location && !entry.is_folder && entry.size == step->identity;
    return true;
}

// Unless the old file is in the trash, what has its name is still, or again, the old file. So a
// file is removed only while another copy of it exists.
static bool undo_move(void *owner, size_t number, Error *error) {
    const Wave *wave = owner;
    const Context *context = wave->context;
    const Step *step = wave->moves.items[number].step;
    const Step *predecessor = wave->moves.items[number].predecessor;
    bool is_cleared = true;
    bool has_arrived;
    FileEntry left;
    if ((predecessor &&
         !holds_file_of(context, predecessor->to, predecessor, &is_cleared, error)) ||
        !holds_file_of(context, step->to, step, &has_arrived, error) ||
        !fs_status(context, step->from, &left, error))
        return false;
    if (!is_cleared || !has_arrived)
        return true;
    if (!left.location)
        return fs_rename(context, step->to, step->from, error);
    return left.is_folder || left.size != step->identity || fs_remove(context, step->to, error);
}

bool object_steps_undo(Run *run, const Journal *journal, Error *error) {
    Wave waves[2];
    sort_into_waves(run, journal, waves);
    return parallel_run(undo_move, &waves[1], waves[1].moves.count, CALLS_AT_ONCE, error) &&
           parallel_run(undo_move, &waves[0], waves[0].moves.count, CALLS_AT_ONCE, error);
}
