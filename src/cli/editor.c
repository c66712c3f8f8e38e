#include "cli/editor.h"

#include "base/library.h"
#include "base/properties.h"
#include "cli/completion.h"

#include <histedit.h>
#include <locale.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>
#include <wchar.h>

// clang-format off
#define EDIT_FUNCTIONS(X) \
    X(el_init) X(el_end) X(el_set) X(el_get) X(el_source) X(el_gets) X(el_line) X(el_insertstr) \
    X(el_deletestr) X(el_resize) X(history_init) X(history_end) X(history)
// clang-format on
static struct {
    EDIT_FUNCTIONS(LIBRARY_POINTER)
} edit;
static Library library = {
    .file = "libedit.so.2",
    .purpose = "edits lines",
    .hint = "install libedit.",
    .names = (const char *[]){EDIT_FUNCTIONS(LIBRARY_NAME) NULL},
    .pointers = &edit,
};

enum {
    HISTORY_LINES = 2000,
    MOST_LISTED = 100,
};

struct Editor {
    OsmiaConnection *connection;
    const Interrupts *interrupts;
    EditLine *line;
    History *history;
    const char *history_file;
    const char *prompt;
    Buffer *statement; // its earlier lines
    bool has_secret;
};

static Editor *editor_of(EditLine *line) {
    Editor *editor;
    edit.el_get(line, EL_CLIENTDATA, &editor);
    return editor;
}

static const char *give_prompt(EditLine *line) {
    return editor_of(line)->prompt;
}

// Another thread takes the signals, so they do not interrupt a read.
static int read_character(EditLine *line, wchar_t *character) {
    mbstate_t state = {0};
    for (char byte;;) {
        if (!interrupts_wait(editor_of(line)->interrupts, STDIN_FILENO, POLLIN, -1) ||
            read(STDIN_FILENO, &byte, 1) <= 0)
            return 0;
        size_t length = mbrtowc(character, &byte, 1, &state);
        if (length <= 1)
            return 1;
        if (length == (size_t)-1)
            state = (mbstate_t){0};
    }
}

static size_t shared_length(TextList words) {
    size_t length = strlen(words.items[0]);
    FOR_EACH (word, words) {
        while (strncasecmp(*word, words.items[0], length) != 0)
            length--;
    }
    return length;
}

static void list_words(TextList words) {
    putchar('\n');
    for (size_t i = 0; i < words.count && i < MOST_LISTED; i++)
        printf("%s  ", words.items[i]);
    puts(words.count > MOST_LISTED ? "..." : "");
}

static unsigned char complete(EditLine *line, UNUSED int key) {
    Editor *editor = editor_of(line);
    const LineInfo *typed = edit.el_line(line);
    Arena *arena = arena_create();
    const char *statement =
        arena_format(arena, "%s%.*s", buffer_text(editor->statement),
                     BYTES_FORMAT(bytes_between(typed->buffer, typed->lastchar)));
    size_t cursor = editor->statement->length + (size_t)(typed->cursor - typed->buffer);
    size_t typed_length;
    TextList words = complete_word(editor->connection, statement, cursor, &typed_length, arena);
    size_t length = words.count ? shared_length(words) : 0;
    if (length > typed_length)
        edit.el_insertstr(line, arena_copy_text(arena, (Bytes){words.items[0] + typed_length,
                                                               length - typed_length}));
    else if (words.count > 1)
        list_words(words);
    // A tab in pasted text is only a space.
    if (!typed_length && (!cursor || statement[cursor - 1] != '.'))
        edit.el_insertstr(line, " ");
    arena_destroy(arena);
    return words.count > 1 && length <= typed_length ? CC_REDISPLAY : CC_REFRESH;
}

static void close_editor(void *resource) {
    Editor *editor = resource;
    edit.history_end(editor->history);
    edit.el_end(editor->line);
}

static void open_history(Editor *editor, Arena *arena) {
    HistEvent event;
    editor->history = edit.history_init();
    editor->history_file =
        arena_format(arena, "%s/.osmia_history", getenv("HOME") ? getenv("HOME") : "");
    edit.history(editor->history, &event, H_SETSIZE, HISTORY_LINES);
    edit.history(editor->history, &event, H_SETUNIQUE, 1);
    edit.history(editor->history, &event, H_LOAD, editor->history_file);
    edit.el_set(editor->line, EL_HIST, edit.history, editor->history);
}

Editor *editor_open(OsmiaConnection *connection, const Interrupts *interrupts, Arena *arena) {
    if (!library_load(&library, &(Error){0}))
        return NULL;
    setlocale(LC_CTYPE, "C.UTF-8");
    Editor *editor = ARENA_MAKE(arena, Editor, .connection = connection, .interrupts = interrupts,
                                .line = edit.el_init("osmia", stdin, stdout, stderr),
                                .statement = buffer_create(arena));
    EditLine *line = editor->line;
    edit.el_set(line, EL_CLIENTDATA, editor);
    edit.el_set(line, EL_PROMPT, give_prompt);
    edit.el_set(line, EL_GETCFN, read_character);
    edit.el_set(line, EL_EDITOR, "emacs");
    edit.el_set(line, EL_ADDFN, "complete", "Complete a word", complete);
    edit.el_set(line, EL_BIND, "^I", "complete", NULL);
    edit.el_set(line, EL_BIND, "^R", "em-inc-search-prev", NULL);
    edit.el_set(line, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    edit.el_set(line, EL_BIND, "\\e[3~", "ed-delete-next-char", NULL);
    open_history(editor, arena);
    edit.el_source(line, NULL);
    arena_on_release(arena, close_editor, editor);
    return editor;
}

// Once a statement has named a secret, the rest of it is not kept. libedit makes the file private.
static void remember(Editor *editor, const char *line) {
    HistEvent event;
    const char *address = strstr(line, "://");
    editor->has_secret |= property_is_secret(line) || (address && strchr(address, '@'));
    if (editor->has_secret || !bytes_trim(bytes_of(line)).length)
        return;
    edit.history(editor->history, &event, H_ENTER, line);
    edit.history(editor->history, &event, H_SAVE, editor->history_file);
}

Bytes editor_read(Editor *editor, const char *prompt, bool continues_statement) {
    if (!continues_statement) {
        editor->statement->length = 0;
        editor->has_secret = false;
    }
    editor->prompt = prompt;
    edit.el_resize(editor->line);
    // Otherwise a key that follows the prompt at once is taken by the terminal itself.
    edit.el_set(editor->line, EL_PREP_TERM, 1);
    int length;
    const char *line = edit.el_gets(editor->line, &length);
    if (!line || editor->interrupts->received)
        return bytes_of("");
    remember(editor, line);
    buffer_append_text(editor->statement, line);
    return bytes_of(line);
}
