// A statement whose tasks another program runs. It is planned by one connection and, if it writes,
// ended by another.
#pragma once

#include "session/writing.h"
#include "spark/job.h"

typedef struct Handover {
    size_t slot_count;
    const Job *job; // NULL while the statement is planned
    ReceiptList receipts;
    BytesList parts; // that osmia_task_part gives
} Handover;

// In place of running the query of a write that has begun. Planning stops the statement here, as a
// failure would, but with the handover's parts filled.
MUST_CHECK bool writing_hand_over(Run *run, Writing *writing);
