// Cuts a sort into ranges of about equal size: tasks sample their keys, the driver chooses bounds
// among the samples, and tasks find each row's range.
#pragma once

#include "spark/job.h"

typedef struct Sampler Sampler;

Sampler *sampler_create(const Query *query, SortKeyList order, Arena *arena);
void sampler_add(Sampler *sampler, const Batch *keys);
// A packet of keys from evenly spaced rows.
Bytes sampler_finish(Sampler *sampler);

// A packet with at most `range_count` - 1 rows.
Bytes bounds_choose(const Query *query, SortKeyList order, ReceiptList receipts, size_t range_count,
                    Arena *arena);

typedef struct Bounds Bounds;

Bounds *bounds_read(const Query *query, SortKeyList order, Bytes packet, Arena *arena);
// Equal keys get one range.
void bounds_find(const Bounds *bounds, const Batch *keys, uint32_t *ranges);
