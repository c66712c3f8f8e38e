#include "base/delegation.h"

#include <pthread.h>

typedef struct Offer {
    Issuer *issue;
    Properties options;
} Offer;

struct Delegations {
    pthread_mutex_t lock; // guards the rest
    Arena *arena;
    LIST(Offer *) offers;
    Map by_name;
};

Delegations *delegations_create(Arena *arena) {
    return ARENA_MAKE(arena, Delegations, .lock = PTHREAD_MUTEX_INITIALIZER,
                      .arena = arena_create_child(arena));
}

void delegation_offer(const Context *context, const char *name, Issuer *issue,
                      const Properties *options) {
    Delegations *delegations = context->delegations;
    if (!delegations)
        return;
    pthread_mutex_lock(&delegations->lock);
    if (!map_get(&delegations->by_name, bytes_of(name))) {
        Offer *offer = ARENA_MAKE(delegations->arena, Offer, .issue = issue);
        properties_set_all(delegations->arena, &offer->options, options);
        map_put(delegations->arena, &delegations->by_name, bytes_of(name), offer);
        LIST_PUSH(delegations->arena, delegations->offers, offer);
    }
    pthread_mutex_unlock(&delegations->lock);
}

bool delegations_issue(const Context *context, Grants *grants, Error *error) {
    const Delegations *delegations = context->delegations;
    for (size_t i = 0; delegations && i < delegations->offers.count; i++) {
        const Offer *offer = delegations->offers.items[i];
        if (!offer->issue(context, &offer->options, grants, error))
            return false;
    }
    return true;
}
