// The program as a Spark executor starts it: tasks come on its standard input.
#pragma once

#include "osmia/osmia.h"

// As spark/glue/Worker.java has it.
#define WORKER_COMMAND "spark-worker"

void worker_run(OsmiaConnection *connection);
