// The public API: scripts, Arrow, and a storage handler that is added as a plug-in's would be.
#include "fs/fs.h"
#include "session/connection.h"
#include "session/plugins.h"
#include "support.h"
#include "types/arrow.h"

#include <stdlib.h>

static OsmiaText text_of(const char *text) {
    return (OsmiaText){text, strlen(text)};
}

static void remove_folder(void *folder) {
    assert_true(fs_remove(&(Context){0}, folder, &(Error){0}));
}

static void close_connection(void *connection) {
    osmia_close(connection);
}

static OsmiaConnection *connect_anew(Arena *arena) {
    char *folder = mkdtemp(arena_format(arena, "/tmp/osmia-test-XXXXXX"));
    OsmiaConnection *connection = osmia_open(folder);
    arena_on_release(arena, remove_folder, folder);
    arena_on_release(arena, close_connection, connection);
    return connection;
}

static void execute(OsmiaConnection *connection, const char *statement) {
    if (!osmia_execute(connection, text_of(statement)))
        fail_msg("%s", osmia_error(connection).message);
}

static const char *cut(Arena *arena, const char *text, size_t most_bytes, uint64_t *seed) {
    OsmiaScript *script = osmia_script_create();
    Buffer *found = buffer_create(arena);
    OsmiaScriptState state;
    OsmiaText statement;
    size_t line;
    while ((state = osmia_script_next(script, &statement, &line)) != OSMIA_SCRIPT_ENDED) {
        assert_int_not_equal(state, OSMIA_SCRIPT_REFUSED);
        if (state == OSMIA_SCRIPT_STATEMENT) {
            buffer_format(found, "%zu<%.*s>", line, BYTES_FORMAT(statement));
            continue;
        }
        size_t length =
            min_size(strlen(text), seed ? 1 + test_random(seed) % most_bytes : most_bytes);
        osmia_script_add(script, (OsmiaText){text, length});
        text += length;
    }
    osmia_script_destroy(script);
    return buffer_text(found);
}

static void a_script_is_cut_alike_however_it_arrives(void **state) {
    static const char *const parts[] = {";", ";",    "'",      "\"", "`",           "\\",
                                        "-", "--",   "/*",     "*/", "\r\n",        "\n",
                                        " ", "set ", "settle", "x",  "\xEF\xBB\xBF"};
    assert_string_equal(cut(*state, "-- a;\r\n a ';' ;;\nset b=/*;c", SIZE_MAX, NULL),
                        "2<a ';' >3<set b=/*>3<c>");
    uint64_t seed = 1;
    for (size_t round = 0; round < 20000; round++) {
        Buffer *script = buffer_create(*state);
        for (size_t i = 0; i < 12; i++)
            buffer_append_text(script, parts[test_random(&seed) % COUNT_OF(parts)]);
        const char *text = buffer_text(script);
        assert_string_equal(cut(*state, text, 3, &seed), cut(*state, text, SIZE_MAX, NULL));
        arena_reset(*state);
    }
}

static void rows_come_as_arrow(void **state) {
    OsmiaConnection *connection = connect_anew(*state);
    struct ArrowSchema schema;
    struct ArrowArray rows;
    execute(connection, "SELECT a, array(s, 'z') AS l, timestamp '9999-12-31 00:00:00.000001' FROM "
                        "(SELECT 1.5 AS a, 'xy' AS s UNION ALL SELECT NULL, NULL) t ORDER BY a");
    assert_string_equal(osmia_column(connection, 1).type, "array<string>");
    osmia_arrow_schema(connection, OSMIA_MICROSECONDS, &schema);
    assert_true(osmia_fetch_arrow(connection, OSMIA_MICROSECONDS, &rows));
    osmia_finish(connection);

    assert_string_equal(schema.children[0]->format, "d:2,1");
    assert_string_equal(schema.children[1]->name, "l");
    assert_int_equal(rows.length, 2);
    assert_int_equal(rows.children[0]->null_count, 1);
    assert_int_equal(*(const int64_t *)rows.children[0]->buffers[1], 15);
    const struct ArrowArray *elements = rows.children[1]->children[0];
    assert_memory_equal(elements->buffers[1], ((int64_t[]){0, 2, 3, 3, 4}), 5 * sizeof(int64_t));
    assert_memory_equal(elements->buffers[2], "xyzz", 4);
    assert_int_equal(*(const int64_t *)rows.children[2]->buffers[1], 253402214400000001);
    schema.release(&schema);
    rows.release(&rows);

    execute(connection, "SELECT timestamp '9999-12-31 00:00:00'");
    assert_false(osmia_fetch_arrow(connection, OSMIA_NANOSECONDS, &rows));
    assert_non_null(strstr(osmia_error(connection).message, "does not fit"));
}

// The handler keeps a log of its calls in the connection's resources, and refuses a row of 13.
static Buffer *log_of(const Context *context) {
    return map_get(&context->resources->by_name, bytes_of("log"));
}

static bool note(const Context *context, const char *call) {
    buffer_format(log_of(context), "%s ", call);
    return true;
}

static bool check(UNUSED const Context *context, UNUSED const Table *table, UNUSED Arena *arena,
                  UNUSED Error *error) {
    return true;
}

static bool create(const Context *context, Table *table, Arena *arena, UNUSED Error *error) {
    properties_set(arena, &table->properties, "made", bytes_of("yes"));
    return note(context, "create");
}

static bool drop(const Context *context, const Table *table, bool undoes_create,
                 UNUSED Arena *arena, UNUSED Error *error) {
    assert_non_null(properties_find(&table->properties, "made"));
    return note(context, undoes_create ? "undo" : "drop");
}

static bool begin(Write *write, UNUSED Error *error) {
    return note(write->context, "begin");
}

static void *open_writer(const Write *write, UNUSED size_t number, UNUSED Arena *arena,
                         UNUSED Error *error) {
    return (void *)write;
}

static bool write_rows(UNUSED void *writer, const Batch *batch, Error *error) {
    return column_integer(batch->columns[0], 0) != 13 || error_set(error, "unlucky");
}

static bool close_writer(void *writer, UNUSED Bytes *message, UNUSED Error *error) {
    return note(((const Write *)writer)->context, "close");
}

static bool commit(Write *write, UNUSED BytesList messages, UNUSED Error *error) {
    return note(write->context, "commit");
}

static void abort_write(Write *write, UNUSED Error *cause) {
    note(write->context, "abort");
}

static void add_handler(Arena *arena, Registry *registry) {
    static const WriterMethods writer = {.begin = begin,
                                         .open = open_writer,
                                         .write = write_rows,
                                         .close = close_writer,
                                         .commit = commit,
                                         .abort = abort_write};
    static const Handler handler = {
        .name = "log", .check = check, .create = create, .drop = drop, .writer = &writer};
    registry_add(arena, registry, REGISTRY_HANDLER, "test.Log", &handler);
}

static void a_handler_is_called_in_order(void **state) {
    OsmiaConnection *connection = connect_anew(*state);
    Session *session = connection->session;
    Buffer *log = buffer_create(*state);
    map_put(session->resources.arena, &session->resources.by_name, bytes_of("log"), log);
    add_handler(session->arena, &session->registry);

    assert_false(
        osmia_execute(connection, text_of("CREATE TABLE t STORED BY 'test.Log' AS SELECT 13")));
    assert_string_equal(buffer_text(log), "create begin abort undo ");
    log->length = 0;
    execute(connection, "CREATE TABLE t (a int) STORED BY 'test.Log'");
    execute(connection, "FROM (SELECT 1 AS a) s INSERT INTO t SELECT a INSERT INTO t SELECT a");
    assert_false(osmia_execute(connection, text_of("TRUNCATE TABLE t")));
    execute(connection, "DROP TABLE t");
    assert_string_equal(buffer_text(log), "create begin close begin close commit commit drop ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_script_is_cut_alike_however_it_arrives),
        ARENA_TEST(rows_come_as_arrow),
        ARENA_TEST(a_handler_is_called_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
