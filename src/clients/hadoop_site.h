// Hadoop's configuration files, such as hbase-site.xml and core-site.xml.
#pragma once

#include "base/properties.h"

// Adds the properties of a file, and of those that it brings in with xi:include. A later value
// replaces an earlier one. ${name} and ${env.NAME} in values are replaced where they are known.
MUST_CHECK bool hadoop_site_read(const char *path, Arena *arena, Properties *properties,
                                 Error *error);
// The same for the file `name` in the folder that an environment variable such as HBASE_CONF_DIR
// names. If the variable is not set or the file is not there, nothing is added.
MUST_CHECK bool hadoop_site_read_from(const char *variable, const char *name, Arena *arena,
                                      Properties *properties, Error *error);
