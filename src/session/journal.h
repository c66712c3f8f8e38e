// Makes moves of files and changes to the catalog happen together or not at all. The journal lists
// them before the first is made, and its removal is the moment of the commit. Until then a failure
// undoes them, and so does whoever finds the journal of a process that died.
#pragma once

#include "session/session.h"

typedef enum StepKind {
    STEP_MAKE_FOLDER, // `to`
    STEP_MOVE,
    STEP_EXCHANGE, // of two folders
} StepKind;

typedef struct Step {
    StepKind kind;
    const char *from;
    const char *to;
    // Of what is at `from` before the step, which shows whether it was made. Zero for a link.
    uint64_t identity;
} Step;

typedef struct Journal {
    LIST(Step) steps;
    CatalogChangeList changes;
    CatalogChangeList temporary_changes; // not recorded: they end with the process
} Journal;

// Both need the snapshot lock, exclusively.
MUST_CHECK bool journal_apply(Run *run, const Journal *journal);
MUST_CHECK bool journal_recover(Run *run);
