// What the planner tells the readers.
#pragma once

#include "clients/cql/token.h"

enum {
    // In place of a position among the selected columns.
    FROM_CELL_NAME = 1 << 20,
    FROM_CELL_VALUE,
};

typedef struct ReadPlan {
    size_t limit;      // of rows that are likely to be enough, or SIZE_MAX
    size_t cell_count; // of the selected columns, the first so many each give a row
    size_t calls_in_flight;
    IndexList sources; // for each of the table's columns
    TextList queries;  // which all select the same columns
} ReadPlan;

// A split is a series of these.
typedef struct ReadRequest {
    size_t query;
    Token token;
    size_t value_count;
    Bytes values;
} ReadRequest;

Bytes read_plan_encode(const ReadPlan *plan, Arena *arena);
ReadPlan read_plan_decode(Bytes bytes, Arena *arena);
void read_request_encode(const ReadRequest *request, Buffer *split);
ReadRequest read_request_decode(WireReader *split);
