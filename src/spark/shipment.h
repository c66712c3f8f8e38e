// Sends workers all that they need, so that nothing is installed on them: the program and its
// libraries, what the connection has added, and Hadoop's settings. Each shipment is a tar file,
// which an application gets once and Spark unpacks on each executor.
#pragma once

#include "spark/application.h"
#include "spark/job.h"

// Ships what the application lacks, and points the briefing's paths at it. `runtime` is the name of
// the shipment with the program.
MUST_CHECK bool ship_all(Application *application, const Context *context, TextList plugins,
                         Briefing *briefing, const char **runtime, Arena *arena, Error *error);
