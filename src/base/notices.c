#include "base/notices.h"

#include "base/wire.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

enum {
    LONGEST_EXAMPLE = 60,
    MOST_PRINTED_LINES = 100,
};

typedef struct Unreadable {
    const char *table;
    const char *column; // or what became of whole records
    bool is_of_records;
    size_t count;
    Bytes example;
} Unreadable;

struct Notices {
    atomic_size_t printed_line_count;
    pthread_mutex_t lock; // guards all the rest
    Arena *arena;
    TextList lines;
    LIST(Unreadable) unreadable;
};

Notices *notices_create(Arena *arena) {
    return ARENA_MAKE(arena, Notices, .lock = PTHREAD_MUTEX_INITIALIZER,
                      .arena = arena_create_child(arena));
}

void notices_add(Notices *notices, const char *format, ...) {
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);

    pthread_mutex_lock(&notices->lock);
    bool is_new = true;
    FOR_EACH (earlier, notices->lines)
        is_new &= !text_equal(*earlier, line);
    if (is_new)
        LIST_PUSH(notices->arena, notices->lines, arena_copy_text(notices->arena, bytes_of(line)));
    pthread_mutex_unlock(&notices->lock);
}

void notices_add_printed(Notices *notices, const char *source, Bytes text) {
    for (Bytes line; notices->printed_line_count <= MOST_PRINTED_LINES &&
                     bytes_next_part(&text, '\n', &line);) {
        if (notices->printed_line_count++ == MOST_PRINTED_LINES)
            line = bytes_of("(more lines are left out)");
        notices_add(notices, "%s: %.*s", source, BYTES_FORMAT(line));
    }
}

static Unreadable *find_unreadable(Notices *notices, const char *table, const char *column) {
    FOR_EACH (entry, notices->unreadable) {
        if (text_equal(entry->table, table) && text_equal(entry->column, column))
            return entry;
    }
    Arena *arena = notices->arena;
    LIST_PUSH(arena, notices->unreadable,
              {.table = arena_copy_text(arena, bytes_of(table)),
               .column = arena_copy_text(arena, bytes_of(column))});
    return &LIST_LAST(notices->unreadable);
}

static void add_unreadable(Notices *notices, Unreadable more) {
    if (!more.count)
        return;
    pthread_mutex_lock(&notices->lock);
    Unreadable *entry = find_unreadable(notices, more.table, more.column);
    more.example.length = min_size(more.example.length, LONGEST_EXAMPLE);
    if (!entry->count)
        entry->example = arena_copy_bytes(notices->arena, more.example);
    entry->is_of_records = more.is_of_records;
    entry->count += more.count;
    pthread_mutex_unlock(&notices->lock);
}

void notices_count_unreadable(Notices *notices, const char *table, const char *column, size_t count,
                              Bytes example) {
    add_unreadable(notices, (Unreadable){table, column, false, count, example});
}

void notices_count_records(Notices *notices, const char *table, const char *fate, size_t count,
                           Bytes example) {
    add_unreadable(notices, (Unreadable){table, fate, true, count, example});
}

bool notices_has_unreadable(Notices *notices, const char *table) {
    bool has_any = false;
    pthread_mutex_lock(&notices->lock);
    FOR_EACH (entry, notices->unreadable)
        has_any |= text_equal(entry->table, table);
    pthread_mutex_unlock(&notices->lock);
    return has_any;
}

static const char *describe_unreadable(const Unreadable *entry, Arena *arena) {
    Buffer *line = buffer_create(arena);
    bool is_one = entry->count == 1;
    if (entry->is_of_records)
        buffer_format(line, "%zu %s of table \"%s\" %s, such as \"", entry->count,
                      is_one ? "line" : "lines", entry->table, entry->column);
    else
        buffer_format(
            line,
            "%zu %s of column \"%s\" in table \"%s\" could not be read and became NULL, such as \"",
            entry->count, is_one ? "value" : "values", entry->column, entry->table);
    buffer_append_visible(line, entry->example);
    buffer_append_byte(line, '"');
    return buffer_text(line);
}

TextList notices_list(Notices *notices, Arena *arena) {
    TextList lines = {0};
    pthread_mutex_lock(&notices->lock);
    FOR_EACH (line, notices->lines)
        LIST_PUSH(arena, lines, arena_copy_text(arena, bytes_of(*line)));
    FOR_EACH (entry, notices->unreadable)
        LIST_PUSH(arena, lines, describe_unreadable(entry, arena));
    pthread_mutex_unlock(&notices->lock);
    return lines;
}

Bytes notices_pack(Notices *notices, Arena *arena) {
    Buffer *packed = buffer_create(arena);
    pthread_mutex_lock(&notices->lock);
    wire_write_varint(packed, notices->lines.count);
    FOR_EACH (line, notices->lines)
        wire_write_sized(packed, bytes_of(*line));
    FOR_EACH (entry, notices->unreadable) {
        wire_write_sized(packed, bytes_of(entry->table));
        wire_write_sized(packed, bytes_of(entry->column));
        wire_write_varint(packed, entry->is_of_records);
        wire_write_varint(packed, entry->count);
        wire_write_sized(packed, entry->example);
    }
    pthread_mutex_unlock(&notices->lock);
    return buffer_bytes(packed);
}

// Each of thousands of tasks may have lines of its own, so they count as printed ones.
void notices_merge(Notices *notices, Bytes packed) {
    Arena *arena = arena_create();
    WireReader reader = {.bytes = packed};
    for (size_t count = wire_read_varint(&reader); count && !reader.failed; count--) {
        Bytes line = wire_read_sized(&reader);
        if (notices->printed_line_count++ <= MOST_PRINTED_LINES)
            notices_add(notices, "%.*s", BYTES_FORMAT(line));
    }
    while (wire_remaining(&reader)) {
        Unreadable more = {.table = arena_copy_text(arena, wire_read_sized(&reader))};
        more.column = arena_copy_text(arena, wire_read_sized(&reader));
        more.is_of_records = wire_read_varint(&reader);
        more.count = wire_read_varint(&reader);
        more.example = wire_read_sized(&reader);
        add_unreadable(notices, more);
    }
    arena_destroy(arena);
}
