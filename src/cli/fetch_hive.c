#include "cli/fetch_hive.h"

#include "osmia/osmia.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define DEPENDENCY(group, artifact, version, more)                                             \
    "<dependency><groupId>org.apache." group "</groupId><artifactId>" artifact "</artifactId>" \
    "<version>" version "</version>" more "</dependency>"
#define ALONE                                                                             \
    "<exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></" \
    "exclusions>"

// The last two are for the key factories of HBase tables.
// clang-format off
static const char project[] =
    "<project><modelVersion>4.0.0</modelVersion><groupId>osmia</groupId>"
    "<artifactId>hive</artifactId><version>1</version><dependencies>"
    DEPENDENCY("hive", "hive-exec", "4.0.1", "")
    DEPENDENCY("hadoop", "hadoop-client", "3.4.1", "")
    DEPENDENCY("hive", "hive-hbase-handler", "3.1.3", ALONE)
    DEPENDENCY("hbase", "hbase-client", "2.6.4-hadoop3", "")
    "</dependencies></project>";

// The folder and the project are arguments, so the shell reads neither as code.
static const char script[] =
    "command -v mvn >/dev/null || { echo 'FAILED: fetch-hive needs Maven' >&2; exit 1; }\n"
    "mkdir -p \"$1\" && cd \"$1\" && printf %s \"$2\" >pom.xml &&\n"
    "mvn -q -B dependency:copy-dependencies -DoutputDirectory=lib &&\n"
    "echo \"Hive's classes are in $1/lib\"";
// clang-format on

int fetch_hive(void) {
    // A Hive that HIVE_HOME names is not ours to add to.
    unsetenv("HIVE_HOME");
    const char *folder = osmia_get(osmia_open(NULL), "osmia.hive.home");
    execl("/bin/sh", "sh", "-c", script, "sh", folder, project, NULL);
    perror("FAILED: cannot run /bin/sh");
    return EXIT_FAILURE;
}
