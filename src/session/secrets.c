#include "session/secrets.h"

#include "parse/lexer.h"
#include "session/warehouse.h"

enum {
    SHORTEST_SECRET = 4, // a shorter one would be found inside ordinary words
    LONGEST_KEY = 200,
    MAX_SECRETS = 100,
};

// The password in scheme://user:password@host.
static void hide_in_addresses(char *text) {
    while ((text = strstr(text, "://"))) {
        text += strlen("://");
        size_t user_length = strcspn(text, ":@/ '\"\n");
        if (text[user_length] != ':')
            continue;
        text += user_length + 1;
        size_t length = strcspn(text, "@ ,'\"\n");
        if (text[length] == '@')
            memset(text, '*', length);
        text += length;
    }
}

Bytes secret_shown(Arena *arena, const char *key, Bytes value) {
    if (property_is_secret(key))
        return bytes_of("***");
    char *copy = arena_copy_text(arena, value);
    hide_in_addresses(copy);
    return (Bytes){copy, value.length};
}

static void hide_value(char *text, size_t length, Bytes secret) {
    char *end = text + length;
    while (secret.length >= SHORTEST_SECRET &&
           (text = memmem(text, (size_t)(end - text), secret.data, secret.length))) {
        memset(text, '*', secret.length);
        text += secret.length;
    }
}

static void hide_values(const Properties *properties, char *text, size_t length) {
    FOR_EACH (property, *properties)
        if (property_is_secret(property->key))
            hide_value(text, length, property->value);
}

static void hide_known(const Run *run, char *text, size_t length) {
    for (size_t i = 0; i < min_size(run->secrets.count, MAX_SECRETS); i++)
        hide_value(text, length, run->secrets.items[i]);
    hide_values(&run->session->settings, text, length);
    hide_values(&run->session->variables, text, length);
    hide_in_addresses(text);
}

// Hides each string that comes next after a string with a secret's name, whatever stands between
// them: the statement may be one that could not be parsed.
static void hide_property_values(Run *run, char *copy) {
    bool follows_key = false;
    for (size_t position = 0; position < run->text.length;) {
        Bytes rest = bytes_after(run->text, position);
        bool is_closed;
        size_t length = lex_quoted_or_comment(rest, &is_closed);
        if (length && (rest.data[0] == '\'' || rest.data[0] == '"')) {
            Bytes inside = {rest.data + 1, length - 1 - is_closed};
            if (follows_key) {
                LIST_PUSH(run->arena, run->secrets, inside);
                memset(copy + position + 1, '*', inside.length);
            }
            follows_key = !follows_key && inside.length < LONGEST_KEY &&
                          property_is_secret(arena_copy_text(run->arena, inside));
        } else if (follows_key && !length && !strchr(" \t\r\n=:,()", rest.data[0])) {
            while (length < rest.length && !strchr(" \t\r\n,)'\"", rest.data[length]))
                length++;
            LIST_PUSH(run->arena, run->secrets, {rest.data, length});
            memset(copy + position, '*', length);
        } else if (!length && (rest.data[0] == ',' || rest.data[0] == ')')) {
            follows_key = false;
        }
        position += max_size(length, 1);
    }
}

char *secrets_hide_in_statement(Run *run) {
    char *copy = arena_copy_text(run->arena, run->text);
    hide_property_values(run, copy);
    hide_known(run, copy, run->text.length);
    return copy;
}

void secrets_hide(Run *run, char *text) {
    hide_known(run, text, strlen(text));
}

Properties properties_shown(Arena *arena, const Properties *properties) {
    Properties shown = properties_sorted(arena, properties);
    properties_remove(&shown, TEMPORARY_PROPERTY);
    FOR_EACH (property, shown)
        property->value = secret_shown(arena, property->key, property->value);
    return shown;
}
