// The default catalog: one SQLite file, and beside it a file whose bytes are the locks.
#include "catalog/record.h"
#include "fs/fs.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BUSY_TIMEOUT_MS = 60000
};

// `place` is the entry's location with links followed, to find who else uses a folder.
static const char schema[] =
    "BEGIN IMMEDIATE;"
    "CREATE TABLE IF NOT EXISTS entries (kind INTEGER NOT NULL, database_name TEXT NOT NULL,"
    " table_name TEXT NOT NULL, partition_name TEXT NOT NULL, place TEXT, record BLOB NOT NULL,"
    " PRIMARY KEY (kind, database_name, table_name, partition_name));"
    "CREATE INDEX IF NOT EXISTS entries_by_place ON entries (place);"
    "PRAGMA user_version = %d;"
    "COMMIT";

typedef enum Request {
    FIND,
    PUT,
    REMOVE,
    LIST_DATABASES,
    LIST_TABLES,
    LIST_PARTITIONS,
    LIST_OCCUPANTS,
    REQUEST_COUNT
} Request;

// The first four parameters are always a key. 0xFF sorts after every byte of UTF-8.
#define IN_TABLE "kind = ?1 AND database_name = ?2 AND table_name = ?3"
static const char *const request_texts[REQUEST_COUNT] = {
    [FIND] = "SELECT record FROM entries WHERE " IN_TABLE " AND partition_name = ?4",
    [PUT] = "REPLACE INTO entries VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
    [REMOVE] = "DELETE FROM entries WHERE " IN_TABLE " AND partition_name = ?4",
    [LIST_DATABASES] = "SELECT database_name FROM entries WHERE kind = ?1 ORDER BY 1",
    [LIST_TABLES] =
        "SELECT table_name FROM entries WHERE kind = ?1 AND database_name = ?2 ORDER BY 1",
    [LIST_PARTITIONS] = "SELECT record FROM entries WHERE " IN_TABLE " AND partition_name >= ?4"
                        " AND partition_name < ?4 || CAST(x'FFFF' AS TEXT) ORDER BY partition_name",
    [LIST_OCCUPANTS] = "SELECT kind, database_name, table_name, partition_name, place FROM entries"
                       " WHERE place = ?5 OR place >= ?5 || '/' AND place < ?5 || '0'",
};

typedef struct SqliteCatalog {
    Catalog methods;
    sqlite3 *database;
    sqlite3_stmt *requests[REQUEST_COUNT];
    const char *path;
    const char *root;
    int locks;
} SqliteCatalog;

static bool fail(const SqliteCatalog *catalog, Error *error) {
    return error_set(error, "cannot use the catalog %s: %s", catalog->path,
                     sqlite3_errmsg(catalog->database));
}

static bool run_sql(const SqliteCatalog *catalog, const char *sql, Error *error) {
    return sqlite3_exec(catalog->database, sql, NULL, NULL, NULL) == SQLITE_OK ||
           fail(catalog, error);
}

static sqlite3_stmt *start(SqliteCatalog *catalog, Request request, EntryKey key, Error *error) {
    sqlite3_stmt **statement = &catalog->requests[request];
    if (!*statement &&
        sqlite3_prepare_v3(catalog->database, request_texts[request], -1, SQLITE_PREPARE_PERSISTENT,
                           statement, NULL) != SQLITE_OK) {
        fail(catalog, error);
        return NULL;
    }
    // A request need not use them all.
    sqlite3_bind_int(*statement, 1, (int)key.kind);
    sqlite3_bind_text(*statement, 2, key.database, -1, SQLITE_STATIC);
    sqlite3_bind_text(*statement, 3, key.table, -1, SQLITE_STATIC);
    sqlite3_bind_text(*statement, 4, key.partition, -1, SQLITE_STATIC);
    return *statement;
}

static bool next_row(sqlite3_stmt *statement) {
    return sqlite3_step(statement) == SQLITE_ROW;
}

// Fails if the last step did.
static bool finish(const SqliteCatalog *catalog, sqlite3_stmt *statement, Error *error) {
    return sqlite3_reset(statement) == SQLITE_OK || fail(catalog, error);
}

static Bytes row_bytes(sqlite3_stmt *statement, int column) {
    const char *data = sqlite3_column_blob(statement, column);
    return (Bytes){data ? data : "", (size_t)sqlite3_column_bytes(statement, column)};
}

static const char *row_text(sqlite3_stmt *statement, int column, Arena *arena) {
    return arena_copy_text(arena, row_bytes(statement, column));
}

static const void *row_entry(sqlite3_stmt *statement, RecordReader *reader, EntryKind kind) {
    reader->wire = (WireReader){.bytes = row_bytes(statement, 0)};
    const void *entry = record_read_entry(reader, kind);
    reader->wire.failed |= wire_remaining(&reader->wire) > 0;
    return entry;
}

static bool check_intact(const SqliteCatalog *catalog, const RecordReader *reader, EntryKey key,
                         Error *error) {
    return !reader->wire.failed ||
           error_set(error, "the catalog %s is damaged: its record of %s cannot be read",
                     catalog->path, entry_describe(reader->arena, key));
}

static bool find(Catalog *methods, EntryKey key, Arena *arena, const void **entry, Error *error) {
    SqliteCatalog *catalog = (SqliteCatalog *)methods;
    RecordReader reader = {.arena = arena, .root = catalog->root};
    sqlite3_stmt *statement = start(catalog, FIND, key, error);
    *entry = statement && next_row(statement) ? row_entry(statement, &reader, key.kind) : NULL;
    return statement && finish(catalog, statement, error) &&
           check_intact(catalog, &reader, key, error);
}

static bool list_names(Catalog *methods, Request request, EntryKey key, Arena *arena,
                       TextList *names, Error *error) {
    SqliteCatalog *catalog = (SqliteCatalog *)methods;
    sqlite3_stmt *statement = start(catalog, request, key, error);
    while (statement && next_row(statement))
        LIST_PUSH(arena, *names, row_text(statement, 0, arena));
    return statement && finish(catalog, statement, error);
}

static bool list_databases(Catalog *methods, Arena *arena, TextList *names, Error *error) {
    return list_names(methods, LIST_DATABASES, database_key(""), arena, names, error);
}

static bool list_tables(Catalog *methods, const char *database, Arena *arena, TextList *names,
                        Error *error) {
    return list_names(methods, LIST_TABLES, table_key(database, ""), arena, names, error);
}

static bool list_functions(Catalog *methods, const char *database, Arena *arena, TextList *names,
                           Error *error) {
    return list_names(methods, LIST_TABLES, function_key(database, ""), arena, names, error);
}

static bool list_partitions(Catalog *methods, const Table *table, const char *prefix, Arena *arena,
                            PartitionList *partitions, Error *error) {
    SqliteCatalog *catalog = (SqliteCatalog *)methods;
    RecordReader reader = {.arena = arena, .root = catalog->root};
    sqlite3_stmt *statement = start(catalog, LIST_PARTITIONS, partition_key(table, prefix), error);
    while (statement && !reader.wire.failed && next_row(statement)) {
        const Partition *partition = row_entry(statement, &reader, ENTRY_PARTITION);
        reader.wire.failed |= partition->values.count != table->partition_columns.count;
        LIST_PUSH(arena, *partitions, *partition);
    }
    return statement && finish(catalog, statement, error) &&
           check_intact(catalog, &reader, table_key(table->database, table->name), error);
}

static bool add_occupants(SqliteCatalog *catalog, const char *place, Arena *arena,
                          OccupantList *occupants, Error *error) {
    sqlite3_stmt *statement = start(catalog, LIST_OCCUPANTS, database_key(""), error);
    if (!statement)
        return false;
    sqlite3_bind_text(statement, 5, text_equal(place, "/") ? "" : place, -1, SQLITE_STATIC);
    while (next_row(statement)) {
        EntryKey key = {(EntryKind)sqlite3_column_int(statement, 0), row_text(statement, 1, arena),
                        row_text(statement, 2, arena), row_text(statement, 3, arena)};
        LIST_PUSH(arena, *occupants,
                  {key, location_absolute(arena, row_text(statement, 4, arena), catalog->root)});
    }
    return finish(catalog, statement, error);
}

static bool list_occupants(Catalog *methods, const char *folder, Arena *arena,
                           OccupantList *occupants, Error *error) {
    SqliteCatalog *catalog = (SqliteCatalog *)methods;
    Buffer room = {0};
    bool is_above_root =
        !fs_is_within(folder, catalog->root) && fs_is_within(catalog->root, folder);
    bool listed = add_occupants(catalog, location_relative(&room, folder, catalog->root), arena,
                                occupants, error) &&
                  (!is_above_root || add_occupants(catalog, ".", arena, occupants, error));
    buffer_free(&room);
    return listed;
}

static Bytes encode(const SqliteCatalog *catalog, EntryKind kind, const void *entry, Arena *arena) {
    RecordWriter writer = {buffer_create(arena), catalog->root};
    if (entry)
        record_write_entry(&writer, kind, entry);
    return buffer_bytes(writer.out);
}

static bool is_as_expected(SqliteCatalog *catalog, const CatalogChange *change, Arena *arena,
                           bool *matches, Error *error) {
    sqlite3_stmt *statement = start(catalog, FIND, change->key, error);
    if (!statement)
        return false;
    Bytes stored = next_row(statement) ? row_bytes(statement, 0) : bytes_of("");
    *matches = bytes_equal(stored, encode(catalog, change->key.kind, change->before, arena));
    return finish(catalog, statement, error);
}

static bool store(SqliteCatalog *catalog, const CatalogChange *change, Arena *arena, Error *error) {
    sqlite3_stmt *statement = start(catalog, change->after ? PUT : REMOVE, change->key, error);
    if (!statement)
        return false;
    if (change->after) {
        Bytes record = encode(catalog, change->key.kind, change->after, arena);
        const char *place = entry_location(change->key.kind, change->after);
        if (place)
            place =
                location_relative(buffer_create(arena), fs_resolve(place, arena), catalog->root);
        sqlite3_bind_text(statement, 5, place, -1, SQLITE_STATIC);
        sqlite3_bind_blob64(statement, 6, record.data, record.length, SQLITE_STATIC);
    }
    next_row(statement);
    return finish(catalog, statement, error);
}

static bool apply_change(SqliteCatalog *catalog, const CatalogChange *change, bool skips_unexpected,
                         Arena *arena, Error *error) {
    bool matches;
    if (!is_as_expected(catalog, change, arena, &matches, error))
        return false;
    if (matches)
        return store(catalog, change, arena, error);
    return skips_unexpected ||
           error_set(error, "%s %s", entry_describe(arena, change->key),
                     change->before ? "was changed by another statement" : "already exists");
}

static bool apply(Catalog *methods, CatalogChangeList changes, bool skips_unexpected,
                  Error *error) {
    SqliteCatalog *catalog = (SqliteCatalog *)methods;
    Arena *arena = arena_create();
    bool applied = run_sql(catalog, "BEGIN IMMEDIATE", error);
    for (size_t i = 0; applied && i < changes.count; i++) {
        applied = apply_change(catalog, &changes.items[i], skips_unexpected, arena, error);
        arena_reset(arena);
    }
    arena_destroy(arena);
    if (applied && run_sql(catalog, "COMMIT", error))
        return true;
    sqlite3_exec(catalog->database, "ROLLBACK", NULL, NULL, NULL);
    return false;
}

// FNV-1a, since every version of Osmia must lock the same byte for a name.
static off_t lock_offset(const char *name) {
    uint64_t hash = 0xcbf29ce484222325;
    for (; *name; name++)
        hash = (hash ^ (uint8_t)*name) * 0x100000001b3;
    return (off_t)(hash >> 2);
}

static bool try_lock(Catalog *methods, const char *name, LockMode mode, bool *is_held,
                     Error *error) {
    static const short types[] = {
        [LOCK_NONE] = F_UNLCK, [LOCK_SHARED] = F_RDLCK, [LOCK_EXCLUSIVE] = F_WRLCK};
    const SqliteCatalog *catalog = (SqliteCatalog *)methods;
    struct flock range = {.l_type = types[mode], .l_start = lock_offset(name), .l_len = 1};
    *is_held = catalog->locks < 0 || fcntl(catalog->locks, F_OFD_SETLK, &range) == 0;
    return *is_held || errno == EAGAIN || errno == EACCES ||
           error_set_errno(error, "cannot lock the catalog %s", catalog->path);
}

static void close_catalog(void *resource) {
    SqliteCatalog *catalog = resource;
    for (size_t i = 0; i < REQUEST_COUNT; i++)
        sqlite3_finalize(catalog->requests[i]);
    sqlite3_close(catalog->database);
    if (catalog->locks >= 0)
        close(catalog->locks);
}

// The catalog may hold passwords, so it is made here, for its owner alone, and not by SQLite.
static bool make_files(SqliteCatalog *catalog, const char *folder, Arena *arena, Error *error) {
    const char *locks = fs_join(arena, folder, "locks");
    catalog->path = fs_join(arena, folder, "catalog.db");
    catalog->locks = open(locks, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (catalog->locks < 0 && errno == EROFS)
        catalog->locks = open(locks, O_RDONLY | O_CLOEXEC);
    if (catalog->locks < 0)
        return error_set_errno(error, "cannot open %s", locks);
    // Closing a descriptor of the file would drop the locks that SQLite holds for other threads.
    return mknod(catalog->path, S_IFREG | 0600, 0) == 0 || errno == EEXIST || errno == EROFS ||
           error_set_errno(error, "cannot create %s", catalog->path);
}

static bool check_format(const SqliteCatalog *catalog, Arena *arena, Error *error) {
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(catalog->database, "PRAGMA user_version", -1, &statement, NULL) !=
        SQLITE_OK)
        return fail(catalog, error);
    int version = next_row(statement) ? sqlite3_column_int(statement, 0) : 0;
    if (sqlite3_finalize(statement) != SQLITE_OK)
        return fail(catalog, error);
    if (version == 0)
        return run_sql(catalog, arena_format(arena, schema, CATALOG_FORMAT_VERSION), error);
    if (version == CATALOG_FORMAT_VERSION)
        return true;
    error_format(error, "the catalog %s has format version %d, and this Osmia reads version %d",
                 catalog->path, version, CATALOG_FORMAT_VERSION);
    return error_hint(error, "use the newer Osmia that wrote it.");
}

static bool open_database(SqliteCatalog *catalog, Arena *arena, Error *error) {
    if (sqlite3_open_v2(catalog->path, &catalog->database,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK)
        return fail(catalog, error);
    sqlite3_busy_timeout(catalog->database, BUSY_TIMEOUT_MS);
    // A rollback journal, unlike a write-ahead log, costs a reader nothing and works over NFS.
    return run_sql(catalog, "PRAGMA journal_mode = TRUNCATE", error) &&
           check_format(catalog, arena, error);
}

Catalog *sqlite_catalog_open(const char *folder, const char *root, Arena *arena, Error *error) {
    SqliteCatalog *catalog =
        ARENA_MAKE(arena, SqliteCatalog,
                   .methods = {find, list_databases, list_tables, list_functions, list_partitions,
                               list_occupants, apply, .try_lock = try_lock},
                   .path = ":memory:", .root = root, .locks = -1);
    arena_on_release(arena, close_catalog, catalog);
    bool opened = (!folder || make_files(catalog, folder, arena, error)) &&
                  open_database(catalog, arena, error);
    return opened ? &catalog->methods : NULL;
}
