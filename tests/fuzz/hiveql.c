// Parses a statement.
#include "parse/statement.h"
#include "trial.h"

bool try_hiveql(Trial *trial) {
    return parse_statement(trial->arena, trial->input, trial->error) != NULL;
}
