// A libFuzzer target for HiveQL, and for each protocol. OSMIA_FUZZ_TARGET names the one to run.
#include "peer.h"
#include "support.h"
#include "trial.h"

#include <stdio.h>
#include <stdlib.h>

static const struct {
    const char *name;
    bool (*run)(Trial *trial);
} targets[] = {
    {"hiveql", try_hiveql},       {"cql", try_cql},
    {"cql_value", try_cql_value}, {"hbase", try_hbase},
    {"metastore", try_metastore}, {"metastore_compact", try_compact_metastore},
    {"server", try_server},
};

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chose the name.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *name = getenv("OSMIA_FUZZ_TARGET");
    Arena *arena = arena_create();
    Trial trial = {{(const char *)data, size}, test_context(arena, NULL), arena, &(Error){0}};
    peer_start(trial.input);
    for (size_t i = 0; name && size && i < COUNT_OF(targets); i++) {
        if (text_equal(name, targets[i].name) && !targets[i].run(&trial) &&
            getenv("OSMIA_FUZZ_MUST_SUCCEED")) {
            fprintf(stderr, "The seed is refused: %s\n", trial.error->message);
            _Exit(EXIT_FAILURE);
        }
    }
    arena_destroy(arena);
    return 0;
}
