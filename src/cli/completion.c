#include "cli/completion.h"

#include "base/buffer.h"

#include <ctype.h>
#include <strings.h>

static const char keywords[] =
    "add after all alter analyze and archive array as asc between bigint binary boolean buckets by "
    "cascade case cast change char cluster clustered collection column columns comment create "
    "cross "
    "cube current data database databases date decimal default delete delimited desc describe "
    "directory distinct distribute double drop else end escaped except exists explain extended "
    "external false fields file fileformat float following format formatted from full function "
    "functions group grouping having if in inner inpath inputformat insert int intersect interval "
    "into is items jar join keys lateral left like limit lines load local location macro map "
    "matched "
    "merge msck not null on or order outer outputformat over overwrite partition partitioned "
    "partitions plugin preceding purge qualify quit range rename repair replace reset right rlike "
    "rollup row rows select semi serde serdeproperties set sets show smallint sort sorted source "
    "stored string struct table tables tablesample tblproperties temporary terminated textfile "
    "then "
    "timestamp tinyint transform true truncate unbounded union update use using values varchar "
    "view "
    "views when where window with";

typedef struct Completion {
    OsmiaConnection *connection;
    Arena *arena;
    Bytes typed;
    TextList words;
} Completion;

static bool is_in_word(char letter) {
    return isalnum((unsigned char)letter) || letter == '_';
}

// The word that ends here.
static Bytes word_before(const char *statement, const char *end) {
    const char *start = end;
    while (start > statement && is_in_word(start[-1]))
        start--;
    return bytes_between(start, end);
}

static void offer(Completion *completion, Bytes text, char separator, bool in_capitals) {
    Bytes typed = completion->typed;
    for (Bytes word; bytes_next_part(&text, separator, &word);) {
        if (!word.length || word.length < typed.length ||
            strncasecmp(word.data, typed.data, typed.length) != 0)
            continue;
        char *copy = arena_copy_text(completion->arena, word);
        for (char *letter = copy; in_capitals && *letter; letter++)
            *letter = (char)toupper((unsigned char)*letter);
        LIST_PUSH(completion->arena, completion->words, copy);
    }
}

// The name is only letters, digits and dots. One that does not exist offers nothing.
static void offer_listed(Completion *completion, const char *listing, Bytes name) {
    const char *statement = arena_format(completion->arena, "%s %.*s", listing, BYTES_FORMAT(name));
    OsmiaText rows;
    bool has_rows =
        osmia_execute(completion->connection, (OsmiaText){statement, strlen(statement)});
    while (has_rows && osmia_fetch_text(completion->connection, &rows) && rows.length)
        offer(completion, (Bytes){rows.data, rows.length}, '\n', false);
    osmia_finish(completion->connection);
}

static bool comes_before_table(Bytes word) {
    static const char *const words[] = {"from",   "join",     "table", "into",
                                        "update", "describe", "desc",  "partitions"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (bytes_equal_ignoring_case(word, words[i]))
            return true;
    }
    return false;
}

static void offer_columns(Completion *completion, const char *statement) {
    Bytes previous = {"", 0};
    for (const char *next = statement; *next;) {
        Bytes word = {next, 0};
        while (is_in_word(next[word.length]) || next[word.length] == '.')
            word.length++;
        if (word.length && comes_before_table(previous))
            offer_listed(completion, "SHOW COLUMNS IN", word);
        previous = word.length ? word : previous;
        next += max_size(word.length, 1);
    }
}

TextList complete_word(OsmiaConnection *connection, const char *statement, size_t cursor,
                       size_t *typed_length, Arena *arena) {
    static const Bytes nothing = {"", 0};
    Completion completion = {.connection = connection,
                             .arena = arena,
                             .typed = word_before(statement, statement + cursor)};
    const char *before = completion.typed.data;
    bool is_qualified = before > statement && before[-1] == '.';
    while (before > statement && isspace((unsigned char)before[-1]))
        before--;
    *typed_length = completion.typed.length;
    if (is_qualified) {
        offer_listed(&completion, "SHOW TABLES IN", word_before(statement, before - 1));
        offer_columns(&completion, statement);
    } else if (*typed_length) {
        offer_listed(&completion, "SHOW TABLES", nothing);
        offer_listed(&completion, "SHOW DATABASES", nothing);
    }
    if (!is_qualified && *typed_length &&
        !(completion.words.count && comes_before_table(word_before(statement, before)))) {
        offer_columns(&completion, statement);
        offer(&completion, bytes_of(keywords), ' ',
              isupper((unsigned char)completion.typed.data[0]));
        if (islower((unsigned char)completion.typed.data[0]) || !completion.words.count)
            offer_listed(&completion, "SHOW FUNCTIONS", nothing);
    }
    texts_sort_unique(&completion.words);
    return completion.words;
}
