// The steps of a journal that are in an object store, where a move is a copy and then a removal.
// Such a step moves one file, and its `identity` is the file's size.
#pragma once

#include "session/journal.h"

// Many at once. None depends on another, except that a file may take a name that another has left.
MUST_CHECK bool object_steps_make(Run *run, const Journal *journal);
// From any point that making or undoing them can have reached.
MUST_CHECK bool object_steps_undo(Run *run, const Journal *journal, Error *error);
