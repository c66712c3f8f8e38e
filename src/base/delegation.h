// Lets other processes act for this one during a statement. A client that signs in to a server
// makes an offer. If tasks then run elsewhere, each offer becomes settings that they sign in with.
#pragma once

#include "base/context.h"

// What the names of those settings start with. Users cannot set them.
#define GRANTED_PREFIX "osmia.granted."

typedef struct Delegations Delegations;

typedef struct Grants {
    Arena *arena;
    Arena *revoker; // if set, a token is given back when this is released
    Properties settings;
} Grants;

typedef bool Issuer(const Context *context, const Properties *options, Grants *grants,
                    Error *error);

Delegations *delegations_create(Arena *arena);
// For any thread. The first offer of each name counts.
void delegation_offer(const Context *context, const char *name, Issuer *issue,
                      const Properties *options);
MUST_CHECK bool delegations_issue(const Context *context, Grants *grants, Error *error);
