#include "cli/options.h"

#include "base/properties.h"
#include "cli/worker.h"
#include "types/text_parse.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

static const char usage[] =
    "Usage: osmia [options]            run HiveQL from -e, from -f, or else from standard input\n"
    "       osmia check FILE...        compile scripts and try their connections, running nothing\n"
    "       osmia serve [options]      take HiveServer2's clients\n"
    "       osmia fetch-hive           get Hive's classes from Maven, for Java functions\n"
    "\n"
    "  -e SQL                   run these statements\n"
    "  -f FILE                  run the statements in this file\n"
    "  -i FILE                  run this file first, in place of .hiverc\n"
    "  -S, --silent             print only rows and errors\n"
    "  --output-format FORMAT   table, tsv, csv, json or vertical\n"
    "  --database NAME          start in this database\n"
    "  --hiveconf NAME=VALUE    change a setting\n"
    "  --hivevar NAME=VALUE     give ${NAME} a value; also -d and --define\n"
    "  --warehouse FOLDER       keep the catalog and the tables here\n"
    "  --read-only              refuse every change\n"
    "  -H, --help               print this\n"
    "  --version                print the version\n"
    "\n"
    "For serve:\n"
    "  --host ADDRESS           listen here, not on 127.0.0.1; it needs TLS unless it is loopback\n"
    "  --port N                 10000, or with 0 any that is free\n"
    "  --tls-certificate FILE   in PEM\n"
    "  --tls-key FILE           if it is not in the certificate's file\n"
    "  --allow-path FOLDER      let clients use this folder too\n"
    "  --allow-address PATTERN  let clients connect to host:port, as in '*.lan:*'\n"
    "  --allow-code             let clients run scripts, jars and plug-ins\n"
    "  --allow-environment      let clients read ${env:NAME}\n"
    "  --max-connections N      256; as many sessions\n"
    "  --max-message SIZE       64MB\n"
    "  --session-memory SIZE    half of the machine's\n"
    "  --idle-seconds N         3600, after which a session ends\n"
    "  --drain-seconds N        60, that SIGTERM waits for statements";

enum {
    OPTION_DATABASE = 256,
    OPTION_HIVECONF,
    OPTION_WAREHOUSE,
    OPTION_VERSION,
    OPTION_FORMAT,
    OPTION_READ_ONLY,
    // The rest are the server's.
    OPTION_HOST,
    OPTION_PORT,
    OPTION_CERTIFICATE,
    OPTION_KEY,
    OPTION_PATH,
    OPTION_ADDRESS,
    OPTION_CODE,
    OPTION_ENVIRONMENT,
    OPTION_CONNECTIONS,
    OPTION_MESSAGE,
    OPTION_MEMORY,
    OPTION_IDLE,
    OPTION_DRAIN,
};

static const struct option long_options[] = {
    {"database", required_argument, NULL, OPTION_DATABASE},
    {"define", required_argument, NULL, 'd'},
    {"help", no_argument, NULL, 'H'},
    {"hiveconf", required_argument, NULL, OPTION_HIVECONF},
    {"hivevar", required_argument, NULL, 'd'},
    {"output-format", required_argument, NULL, OPTION_FORMAT},
    {"read-only", no_argument, NULL, OPTION_READ_ONLY},
    {"silent", no_argument, NULL, 'S'},
    {"verbose", no_argument, NULL, 'v'},
    {"version", no_argument, NULL, OPTION_VERSION},
    {"warehouse", required_argument, NULL, OPTION_WAREHOUSE},
    {"host", required_argument, NULL, OPTION_HOST},
    {"port", required_argument, NULL, OPTION_PORT},
    {"tls-certificate", required_argument, NULL, OPTION_CERTIFICATE},
    {"tls-key", required_argument, NULL, OPTION_KEY},
    {"allow-path", required_argument, NULL, OPTION_PATH},
    {"allow-address", required_argument, NULL, OPTION_ADDRESS},
    {"allow-code", no_argument, NULL, OPTION_CODE},
    {"allow-environment", no_argument, NULL, OPTION_ENVIRONMENT},
    {"max-connections", required_argument, NULL, OPTION_CONNECTIONS},
    {"max-message", required_argument, NULL, OPTION_MESSAGE},
    {"session-memory", required_argument, NULL, OPTION_MEMORY},
    {"idle-seconds", required_argument, NULL, OPTION_IDLE},
    {"drain-seconds", required_argument, NULL, OPTION_DRAIN},
    {0},
};

typedef struct Reading {
    Options options;
    Arena *arena;
    TextList folders;
    TextList addresses;
    const char *written; // the option at hand
} Reading;

_Noreturn static void refuse(const char *argument, const char *problem) {
    fprintf(stderr, "FAILED: %.*s %s\nHint: osmia --help lists the options.\n",
            (int)strcspn(argument, "="), argument, problem);
    exit(EXIT_USAGE);
}

_Noreturn static void print_and_exit(const char *first, const char *second) {
    exit(printf("%s%s\n", first, second) < 0 || fflush(stdout) != 0);
}

static int64_t read_number(const Reading *reading, int64_t least, int64_t most) {
    int64_t number;
    if (strchr(optarg, '.') || !text_parse_integer(bytes_of(optarg), least, most, &number))
        refuse(reading->written, arena_format(reading->arena, "takes a number from %lld to %lld",
                                              (long long)least, (long long)most));
    return number;
}

static int64_t read_size(const Reading *reading, size_t least, const char *least_text) {
    size_t size = size_of_text(optarg);
    if (size < least)
        refuse(reading->written,
               arena_format(reading->arena, "takes a size of at least %s", least_text));
    return (int64_t)size;
}

static void take_server_option(Reading *reading, int option) {
    ServerOptions *server = &reading->options.server;
    if (!(reading->options.command & (COMMAND_SERVE | COMMAND_SESSION)))
        refuse(reading->written, "is only for osmia serve");
    switch (option) {
    case OPTION_HOST:
        server->host = optarg;
        break;
    case OPTION_PORT:
        server->port = read_number(reading, 0, UINT16_MAX);
        break;
    case OPTION_CERTIFICATE:
        server->certificate_file = optarg;
        break;
    case OPTION_KEY:
        server->key_file = optarg;
        break;
    case OPTION_PATH:
        LIST_PUSH(reading->arena, reading->folders, optarg);
        break;
    case OPTION_ADDRESS:
        LIST_PUSH(reading->arena, reading->addresses, optarg);
        break;
    case OPTION_CODE:
        reading->options.rights.may_run_code = true;
        break;
    case OPTION_ENVIRONMENT:
        reading->options.rights.may_read_environment = true;
        break;
    case OPTION_CONNECTIONS:
        server->most_connections = read_number(reading, 1, 100000);
        break;
    case OPTION_MESSAGE:
        server->most_message_bytes = read_size(reading, 64 << 10, "64KB");
        break;
    case OPTION_MEMORY:
        reading->options.session_memory_bytes = read_size(reading, 256 << 20, "256MB");
        break;
    case OPTION_IDLE:
        server->idle_seconds = read_number(reading, 1, INT32_MAX);
        break;
    default:
        server->drain_seconds = read_number(reading, 0, INT32_MAX);
    }
}

static void take_assignment(Reading *reading, TextList *list) {
    if (!strchr(optarg, '='))
        refuse(reading->written, "takes NAME=VALUE");
    LIST_PUSH(reading->arena, *list, optarg);
}

static void take_option(Reading *reading, int option) {
    Options *options = &reading->options;
    if ((option == 'e' || option == 'f') && options->command != COMMAND_RUN)
        refuse(reading->written, "is only for running statements");
    switch (option) {
    case 'e':
        LIST_PUSH(reading->arena, options->queries, optarg);
        break;
    case 'f':
        if (options->script_files.count)
            refuse("-f", "can be given only once");
        LIST_PUSH(reading->arena, options->script_files, optarg);
        break;
    case 'i':
        LIST_PUSH(reading->arena, options->initial_files, optarg);
        break;
    case 'd':
        take_assignment(reading, &options->variables);
        break;
    case OPTION_HIVECONF:
        take_assignment(reading, &options->settings);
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
    case OPTION_READ_ONLY:
        options->rights.reads_only = true;
        break;
    case OPTION_FORMAT:
        if (!output_format_find(optarg, &options->format))
            refuse(reading->written, "takes table, tsv, csv, json or vertical");
        break;
    case 'h':
    case 'H':
        print_and_exit(usage, "");
    case OPTION_VERSION:
        print_and_exit("osmia ", osmia_version());
    case ':':
    case '?':
        refuse(reading->written, option == ':' ? "needs a value" : "is not an option");
    default:
        take_server_option(reading, option);
    }
}

static Command command_of(const char *word) {
    static const char *const words[] = {"",           "check",       "serve", SESSION_COMMAND,
                                        "fetch-hive", WORKER_COMMAND};
    for (size_t i = 1; word && i < COUNT_OF(words); i++) {
        if (text_equal(word, words[i]))
            return (Command)(1 << i);
    }
    return COMMAND_RUN;
}

static void check_whole(const Options *options) {
    if (options->queries.count && options->script_files.count)
        refuse("-e", "and -f cannot be used together");
    if (options->command == COMMAND_CHECK && !options->script_files.count)
        refuse("check", "needs the scripts to check");
    if (options->server.key_file && !options->server.certificate_file)
        refuse("--tls-key", "needs --tls-certificate");
}

Options options_read(int count, char **arguments, Arena *arena) {
    Reading reading = {.arena = arena,
                       .options = {.command = command_of(arguments[1]),
                                   .server = {.host = "127.0.0.1",
                                              .port = 10000,
                                              .most_connections = 256,
                                              .most_message_bytes = 64 << 20,
                                              .idle_seconds = 3600,
                                              .drain_seconds = 60,
                                              .arguments = arguments}}};
    Options *options = &reading.options;
    optind = options->command == COMMAND_RUN ? 1 : 2;
    // Hive takes its long options with one dash too. The "-" keeps the arguments in their order.
    for (int option; reading.written = arguments[optind],
                     (option = getopt_long_only(count, arguments, "-:e:f:i:d:SvhH", long_options,
                                                NULL)) != -1;) {
        if (option != 1)
            take_option(&reading, option);
        else if (options->command == COMMAND_CHECK)
            LIST_PUSH(arena, options->script_files, optarg);
        else
            refuse(optarg, "is not an option; a script follows -f, and statements follow -e");
    }
    check_whole(options);
    LIST_PUSH(arena, reading.folders, NULL);
    LIST_PUSH(arena, reading.addresses, NULL);
    options->rights.is_guest = options->command == COMMAND_SESSION;
    options->rights.folders = reading.folders.items;
    options->rights.addresses = reading.addresses.items;
    return *options;
}
