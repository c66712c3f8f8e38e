#include "cli/options.h"

#include "osmia/osmia.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "Usage: osmia [options]\n"
    "       osmia fetch-hive    get Hive's classes from Maven, for Java functions\n"
    "Runs HiveQL from -e, from -f, or else from standard input.\n"
    "\n"
    "  -e SQL                   run these statements\n"
    "  -f FILE                  run the statements in this file\n"
    "  -i FILE                  run this file first\n"
    "  -S, --silent             print only rows and errors\n"
    "  --database NAME          start in this database\n"
    "  --hiveconf NAME=VALUE    change a setting\n"
    "  --hivevar NAME=VALUE     give ${NAME} a value; also -d and --define\n"
    "  --warehouse FOLDER       keep the catalog and the tables here\n"
    "  -H, --help               print this\n"
    "  --version                print the version\n";

enum {
    OPTION_DATABASE = 256,
    OPTION_HIVECONF,
    OPTION_WAREHOUSE,
    OPTION_VERSION
};

static const struct option long_options[] = {
    {"database", required_argument, NULL, OPTION_DATABASE},
    {"define", required_argument, NULL, 'd'},
    {"help", no_argument, NULL, 'H'},
    {"hiveconf", required_argument, NULL, OPTION_HIVECONF},
    {"hivevar", required_argument, NULL, 'd'},
    {"silent", no_argument, NULL, 'S'},
    {"verbose", no_argument, NULL, 'v'},
    {"version", no_argument, NULL, OPTION_VERSION},
    {"warehouse", required_argument, NULL, OPTION_WAREHOUSE},
    {0},
};

_Noreturn static void refuse(const char *argument, const char *problem) {
    fprintf(stderr, "FAILED: %.*s %s\nHint: osmia --help lists the options.\n",
            (int)strcspn(argument, "="), argument, problem);
    exit(EXIT_USAGE);
}

_Noreturn static void print_and_exit(const char *first, const char *second) {
    exit(printf("%s%s", first, second) < 0 || (*second && putchar('\n') < 0) ||
         fflush(stdout) != 0);
}

static void take_option(Options *options, int option, const char *written) {
    switch (option) {
    case 'e':
        options->queries[options->query_count++] = optarg;
        break;
    case 'f':
        if (options->script_file)
            refuse("-f", "can be given only once");
        options->script_file = optarg;
        break;
    case 'i':
        options->initial_files[options->initial_file_count++] = optarg;
        break;
    case 'd':
    case OPTION_HIVECONF:
        if (!strchr(optarg, '='))
            refuse(option == 'd' ? "--hivevar" : "--hiveconf", "takes NAME=VALUE");
        options->assignments[options->assignment_count++] =
            (Assignment){option == 'd' ? "hivevar:" : "", optarg};
        break;
    case 'S':
        options->is_silent = true;
        break;
    case 'v':
        // Hive echoes each statement, which would put any password in it in a log.
        break;
    case OPTION_DATABASE:
        options->database = optarg;
        break;
    case OPTION_WAREHOUSE:
        options->warehouse = optarg;
        break;
    case 'h':
    case 'H':
        print_and_exit(usage, "");
    case OPTION_VERSION:
        print_and_exit("osmia ", osmia_version());
    default:
        refuse(written, option == ':' ? "needs a value" : "is not an option");
    }
}

Options options_read(int count, char **arguments) {
    Options options = {.queries = calloc((size_t)count, sizeof(char *)),
                       .initial_files = calloc((size_t)count, sizeof(char *)),
                       .assignments = calloc((size_t)count, sizeof(Assignment))};
    if (!options.queries || !options.initial_files || !options.assignments)
        abort();
    // Hive takes its long options with one dash too.
    for (int option;
         (option = getopt_long_only(count, arguments, ":e:f:i:d:SvhH", long_options, NULL)) != -1;)
        take_option(&options, option, arguments[optind - 1]);
    if (optind < count)
        refuse(arguments[optind],
               "is not an option; a script follows -f, and statements follow -e");
    if (options.query_count && options.script_file)
        refuse("-e", "and -f cannot be used together");
    return options;
}

void options_free(Options *options) {
    free(options->queries);
    free(options->initial_files);
    free(options->assignments);
}
