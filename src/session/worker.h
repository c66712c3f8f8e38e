// A connection that runs tasks, as the process beside a Spark executor does.
#pragma once

#include "osmia/osmia.h"
#include "session/session.h"
#include "spark/task.h"

// Takes the job's settings for good, and readies the task to run in the connection's statement.
Attempt *attempt_open(Run *run, const Job *job, const Task *task);
// Runs the tasks that come, until the input ends or the connection is cancelled.
void worker_serve(OsmiaConnection *connection, int input, int output);
