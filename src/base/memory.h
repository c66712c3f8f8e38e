// Heap allocation that does not return NULL. Sizes that come from input are checked against a
// limit before they get here, so a failure means that the machine is out of memory. That ends the
// process; the commit journal keeps tables whole.
#pragma once

#include "base/common.h"

__attribute__((returns_nonnull)) void *memory_allocate(size_t size);
__attribute__((returns_nonnull)) void *memory_resize(void *memory, size_t size);
