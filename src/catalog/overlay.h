// A catalog that reads another, and keeps its own changes in memory.
#pragma once

#include "catalog/catalog.h"

Catalog *overlay_catalog_open(Catalog *lower, const char *root, Arena *arena, Error *error);
