// SET, RESET and the other commands, which take the rest of the statement as it is written.
#include "parse/lexer.h"
#include "session/dfs/dfs.h"
#include "session/resources.h"
#include "session/rights.h"
#include "session/secrets.h"
#include "session/settings.h"

#include <ctype.h>
#include <stdlib.h>

Bytes skip_blank(Bytes text) {
    while (text.length) {
        bool is_closed = true;
        char first = text.data[0];
        size_t length = first == '-' || first == '/' ? lex_quoted_or_comment(text, &is_closed)
                                                     : isspace((unsigned char)first) != 0;
        if (!length || !is_closed)
            break;
        text = bytes_after(text, length);
    }
    return text;
}

// Without its line comments and a last ";", and with "\;" as ";".
static const char *plain_argument(Arena *arena, Bytes text) {
    Buffer *plain = buffer_create(arena);
    while (text.length) {
        bool is_closed;
        if (bytes_start_with(text, bytes_of("\\;")))
            text = bytes_after(text, 1);
        else if (text.data[0] == ';' && !skip_blank(bytes_after(text, 1)).length)
            break;
        size_t length = text.data[0] == '/' ? 0 : lex_quoted_or_comment(text, &is_closed);
        if (!length || text.data[0] != '-')
            buffer_append(plain, (Bytes){text.data, max_size(length, 1)});
        text = bytes_after(text, max_size(length, 1));
    }
    return arena_copy_text(arena, bytes_trim(buffer_bytes(plain)));
}

static void show_value(Run *run, const char *prefix, const char *key, const char *value) {
    RESULT_ROW(run, arena_format(run->arena, "%s%s=%s", prefix, key,
                                 secret_shown(run->arena, key, bytes_of(value)).data));
}

static void show_all(Run *run, bool with_defaults) {
    Properties settings = settings_list(run->session, with_defaults, run->arena);
    settings = properties_sorted(run->arena, &settings);
    FOR_EACH (setting, settings)
        show_value(run, "", setting->key, setting->value.data);
    Properties variables = properties_sorted(run->arena, &run->session->variables);
    FOR_EACH (variable, variables)
        show_value(run, "hivevar:", variable->key, variable->value.data);
}

static void show_one(Run *run, const char *name) {
    const char *value = variable_get(run->session, name);
    if (!value)
        value = setting_text(run->session, name);
    if (value)
        show_value(run, "", name, value);
    else
        RESULT_ROW(run, arena_format(run->arena, "%s is undefined", name));
}

// SET [ -v | name [ "=" value ] ]
static bool run_set(Run *run, const char *argument) {
    const char *equals = strchr(argument, '=');
    if (equals) {
        const char *name = arena_copy_text(run->arena, bytes_trim(bytes_between(argument, equals)));
        if (strpbrk(name, " \t\n"))
            return error_set(run->error,
                             "the name of a setting cannot hold a space; is a \";\" missing?");
        return variable_set(run, name,
                            arena_copy_text(run->arena, bytes_trim(bytes_of(equals + 1))), false);
    }
    if (strncasecmp(argument, "time zone ", strlen("time zone ")) == 0) {
        const char *zone = argument + strlen("time zone ");
        zone += strspn(zone, " '\"");
        return setting_set(run, "hive.local.time.zone",
                           arena_copy_text(run->arena, (Bytes){zone, strcspn(zone, "'\"")}), false);
    }
    if (strpbrk(argument, " \t\n"))
        return error_set(run->error, "expected SET name=value or SET name");
    if (!property_is_secret(argument) && !rights_allow_variable(run, argument))
        return false;
    result_begin(run, "set");
    if (!*argument || text_equal(argument, "-v"))
        show_all(run, *argument);
    else
        show_one(run, argument);
    return true;
}

// RESET [ -d ] { name }
static bool run_reset(Run *run, const char *argument) {
    if (!*argument)
        settings_reset(run->session, NULL);
    Bytes rest = bytes_of(argument);
    Bytes key;
    while (bytes_next_part(&rest, ' ', &key))
        settings_reset(run->session, arena_copy_text(run->arena, key));
    return true;
}

typedef struct Command {
    const char *word;
    bool (*run)(Run *run, const char *argument);
    const char *refusal; // without `run`
} Command;

static const Command commands[] = {
    {"set", run_set, NULL},
    {"reset", run_reset, NULL},
    {"source", NULL, "SOURCE is only for the command line"},
    {"add", run_add, NULL},
    {"list", run_list, NULL},
    {"delete", run_delete, NULL},
    {"dfs", run_dfs, NULL},
    {"compile", NULL, "COMPILE is not supported"},
    {"!", NULL, "shell commands are only for the command line"},
};

static const Command *find_command(Bytes statement, Bytes *argument) {
    statement = skip_blank(statement);
    size_t length = 0;
    while (length < statement.length &&
           (isalnum((unsigned char)statement.data[length]) || statement.data[length] == '_'))
        length++;
    length = min_size(max_size(length, 1), statement.length);
    *argument = bytes_after(statement, length);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (bytes_equal_ignoring_case((Bytes){statement.data, length}, commands[i].word))
            return commands[i].run != run_delete || names_resources(*argument) ? &commands[i]
                                                                               : NULL;
    return NULL;
}

bool is_command(Bytes statement) {
    return find_command(statement, &(Bytes){0}) != NULL;
}

bool run_command(Run *run) {
    Bytes argument;
    const Command *command = find_command(run->text, &argument);
    if (memchr(argument.data, '\0', argument.length))
        return error_set(run->error, "a command cannot hold a NUL byte");
    if (command->run)
        return command->run(run, plain_argument(run->arena, argument));
    return error_set(run->error, "%s", command->refusal);
}
