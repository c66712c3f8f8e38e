// What the aggregates share.
#pragma once

#include "functions/binding.h"

// Whether all rows go to one state, which lets a loop keep its total in a register.
bool states_are_one(void *const *states, size_t count);

// A state with no pointers can itself be the result over a part of the rows. It travels as
// STRUCT<state:BINARY, result:T>, where the second field is NULL and only tells the final type.
const Type *type_of_packed_state(Arena *arena, const Type *result_type);
// The `finish` of the partial aggregate.
bool states_pack(const Invocation *invocation, void *const *states, Column *result, Error *error);
// The `update` of the merging aggregate, which shares its `combine` and `finish` with the plain
// one.
bool states_unpack(const Invocation *invocation, void *const *states, Error *error);
MUST_CHECK bool states_bind_merge(Call *call, const Aggregate *aggregate, Error *error);

// Has a state's column grow in this thread's arena, whichever thread made it.
void column_adopt(Column *column, Arena *arena);
