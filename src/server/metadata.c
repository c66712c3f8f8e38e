#include "server/metadata.h"

#include "parse/quote.h"

#include <fnmatch.h>

typedef struct Inquiry {
    OsmiaConnection *connection;
    const ThriftValue *fields;
    Operation *operation;
    Arena *arena;
} Inquiry;

// The first three values of a row. A NULL is empty.
typedef struct Line {
    const char *cells[3];
} Line;
typedef LIST(Line) LineList;

#define ADD_ROW(inquiry, ...) \
    rowset_add_row(&(inquiry)->operation->rows, (const char *const[]){__VA_ARGS__})

static void add_lines(Arena *arena, const struct ArrowArray *rows, LineList *lines) {
    for (int64_t row = 0; row < rows->length; row++) {
        Line line = {{"", "", ""}};
        for (int64_t i = 0; i < rows->n_children && i < (int64_t)COUNT_OF(line.cells); i++) {
            const int64_t *offsets = rows->children[i]->buffers[1];
            const char *bytes = rows->children[i]->buffers[2];
            line.cells[i] = arena_copy_text(
                arena, bytes_between(bytes + offsets[row], bytes + offsets[row + 1]));
        }
        LIST_PUSH(arena, *lines, line);
    }
}

// The database and the table may be NULL. One that has been dropped meanwhile has no lines.
static LineList ask(Inquiry *inquiry, const char *words, const char *database, const char *table) {
    Buffer *statement = buffer_create(inquiry->arena);
    buffer_format(statement, "%s ", words);
    if (database)
        quote_name(statement, database);
    if (table) {
        buffer_append_byte(statement, '.');
        quote_name(statement, table);
    }
    LineList lines = {0};
    struct ArrowArray rows;
    bool succeeded =
        osmia_execute(inquiry->connection, (OsmiaText){statement->data, statement->length});
    while (succeeded &&
           (succeeded = osmia_fetch_arrow(inquiry->connection, OSMIA_NUMBERS_AND_STRINGS, &rows)) &&
           rows.release) {
        add_lines(inquiry->arena, &rows, &lines);
        rows.release(&rows);
    }
    if (!succeeded && !strstr(osmia_error(inquiry->connection).message, "does not exist"))
        inquiry->operation->failure =
            describe_failure(inquiry->connection, inquiry->operation->arena);
    osmia_finish(inquiry->connection);
    return lines;
}

// Whether the name fits the pattern of LIKE in a field of the request. None fits every name, and
// as in Hive, ".*" is "%".
static bool fits(const Inquiry *inquiry, int field, const char *name) {
    char *pattern = arena_copy_text(inquiry->arena, thrift_bytes(inquiry->fields, field));
    for (char *next = pattern; *next; next++) {
        if (*next == '\\' && next[1])
            next++;
        else if (*next == '%' || *next == '_')
            *next = *next == '%' ? '*' : '?';
        else if (*next == '.' && next[1] == '*')
            *next = '*';
    }
    return !*pattern || fnmatch(pattern, name, FNM_CASEFOLD) == 0;
}

static const char *digits(const Inquiry *inquiry, int64_t number) {
    return arena_format(inquiry->arena, "%lld", (long long)number);
}

static void list_nothing(UNUSED Inquiry *inquiry) {
}

static void list_schemas(Inquiry *inquiry) {
    LineList databases = ask(inquiry, "SHOW DATABASES", NULL, NULL);
    FOR_EACH (database, databases) {
        if (fits(inquiry, 3, database->cells[0]))
            ADD_ROW(inquiry, database->cells[0], "");
    }
}

static void list_table_types(Inquiry *inquiry) {
    ADD_ROW(inquiry, "TABLE");
    ADD_ROW(inquiry, "VIEW");
}

typedef void TableVisit(Inquiry *inquiry, const char *database, const char *table, bool is_view);

static void visit_tables(Inquiry *inquiry, TableVisit *visit) {
    LineList databases = ask(inquiry, "SHOW DATABASES", NULL, NULL);
    FOR_EACH (database, databases) {
        if (!fits(inquiry, 3, database->cells[0]))
            continue;
        LineList tables = ask(inquiry, "SHOW TABLES IN", database->cells[0], NULL);
        LineList views = ask(inquiry, "SHOW VIEWS IN", database->cells[0], NULL);
        size_t next_view = 0;
        FOR_EACH (table, tables) {
            while (next_view < views.count &&
                   strcmp(views.items[next_view].cells[0], table->cells[0]) < 0)
                next_view++;
            if (fits(inquiry, 4, table->cells[0]))
                visit(inquiry, database->cells[0], table->cells[0],
                      next_view < views.count &&
                          text_equal(views.items[next_view].cells[0], table->cells[0]));
        }
    }
}

static void add_table(Inquiry *inquiry, const char *database, const char *table, bool is_view) {
    const char *type = is_view ? "VIEW" : "TABLE";
    const ThriftValue *wanted_types = thrift_field(inquiry->fields, 5);
    bool is_wanted = !thrift_count(wanted_types);
    FOR_EACH_THRIFT_ITEM (wanted, wanted_types)
        is_wanted |= wanted->type == THRIFT_STRING &&
                     memmem(wanted->bytes.data, wanted->bytes.length, type, strlen(type));
    if (!is_wanted)
        return;
    const char *comment = NULL;
    LineList properties = ask(inquiry, "SHOW TBLPROPERTIES", database, table);
    FOR_EACH (property, properties)
        comment = text_equal(property->cells[0], "comment") ? property->cells[1] : comment;
    ADD_ROW(inquiry, "", database, table, type, comment, NULL, NULL, NULL, NULL, NULL);
}

static void list_tables(Inquiry *inquiry) {
    visit_tables(inquiry, add_table);
}

static const char *in_capitals(const Inquiry *inquiry, const char *type) {
    char *copy = arena_copy_text(inquiry->arena, bytes_of(type));
    for (char *letter = copy; *letter && *letter != '<'; letter++)
        *letter = (char)(*letter >= 'a' && *letter <= 'z' ? *letter - 'a' + 'A' : *letter);
    return copy;
}

static bool is_number(const ClientType *type) {
    return (type->wire != THRIFT_STRING && type->wire != THRIFT_BOOL) ||
           text_equal(type->name, "decimal");
}

static void add_columns(Inquiry *inquiry, const char *database, const char *table,
                        UNUSED bool is_view) {
    LineList lines = ask(inquiry, "DESCRIBE", database, table);
    // An empty line comes before the partition columns are listed again.
    for (size_t i = 0; i < lines.count && *lines.items[i].cells[0]; i++) {
        const char *const *cells = lines.items[i].cells;
        int numbers[2];
        const ClientType *type = client_type_of(cells[1], numbers);
        int size = numbers[0] ? numbers[0] : type->precision;
        if (fits(inquiry, 5, cells[0]))
            ADD_ROW(inquiry, NULL, database, table, cells[0], digits(inquiry, type->jdbc_type),
                    in_capitals(inquiry, cells[1]), size ? digits(inquiry, size) : NULL, NULL,
                    is_number(type) ? digits(inquiry, numbers[1]) : NULL,
                    is_number(type) ? "10" : NULL, "1", *cells[2] ? cells[2] : NULL, NULL, NULL,
                    NULL, NULL, digits(inquiry, (int64_t)i + 1), "YES", NULL, NULL, NULL, NULL,
                    "NO");
    }
}

static void list_columns(Inquiry *inquiry) {
    visit_tables(inquiry, add_columns);
}

static void list_functions(Inquiry *inquiry) {
    LineList functions = ask(inquiry, "SHOW FUNCTIONS", NULL, NULL);
    FOR_EACH (function, functions) {
        if (fits(inquiry, 4, function->cells[0]))
            ADD_ROW(inquiry, NULL, NULL, function->cells[0], "", "0", function->cells[0]);
    }
}

static void list_types(Inquiry *inquiry) {
    for (const ClientType *type = client_types; type->name; type++) {
        bool is_text = type->jdbc_type == 12 || type->jdbc_type == 1;
        ADD_ROW(inquiry, in_capitals(inquiry, type->name), digits(inquiry, type->jdbc_type),
                type->precision ? digits(inquiry, type->precision) : NULL, NULL, NULL, NULL, "1",
                digits(inquiry, is_text), "3", digits(inquiry, !is_number(type)), "0", "0", NULL,
                "0", "0", NULL, NULL, is_number(type) ? "10" : NULL);
    }
}

// Each column is a name, and then its type if that is not STRING. Hive enforces no key, and says of
// most tables that they have none, so tools do without them.
static const struct MetadataCall {
    const char *name;
    int operation_type;
    void (*list)(Inquiry *inquiry);
    const char *columns;
} calls[] = {
    {"GetTypeInfo", 1, list_types,
     "TYPE_NAME DATA_TYPE:int PRECISION:int LITERAL_PREFIX LITERAL_SUFFIX CREATE_PARAMS "
     "NULLABLE:smallint "
     "CASE_SENSITIVE:boolean SEARCHABLE:smallint UNSIGNED_ATTRIBUTE:boolean "
     "FIXED_PREC_SCALE:boolean "
     "AUTO_INCREMENT:boolean LOCAL_TYPE_NAME MINIMUM_SCALE:smallint MAXIMUM_SCALE:smallint "
     "SQL_DATA_TYPE:int "
     "SQL_DATETIME_SUB:int NUM_PREC_RADIX:int"},
    {"GetCatalogs", 2, list_nothing, "TABLE_CAT"},
    {"GetSchemas", 3, list_schemas, "TABLE_SCHEM TABLE_CATALOG"},
    {"GetTables", 4, list_tables,
     "TABLE_CAT TABLE_SCHEM TABLE_NAME TABLE_TYPE REMARKS TYPE_CAT TYPE_SCHEM TYPE_NAME "
     "SELF_REFERENCING_COL_NAME REF_GENERATION"},
    {"GetTableTypes", 5, list_table_types, "TABLE_TYPE"},
    {"GetColumns", 6, list_columns,
     "TABLE_CAT TABLE_SCHEM TABLE_NAME COLUMN_NAME DATA_TYPE:int TYPE_NAME COLUMN_SIZE:int "
     "BUFFER_LENGTH:tinyint "
     "DECIMAL_DIGITS:int NUM_PREC_RADIX:int NULLABLE:int REMARKS COLUMN_DEF SQL_DATA_TYPE:int "
     "SQL_DATETIME_SUB:int "
     "CHAR_OCTET_LENGTH:int ORDINAL_POSITION:int IS_NULLABLE SCOPE_CATALOG SCOPE_SCHEMA "
     "SCOPE_TABLE "
     "SOURCE_DATA_TYPE:smallint IS_AUTO_INCREMENT"},
    {"GetFunctions", 7, list_functions,
     "FUNCTION_CAT FUNCTION_SCHEM FUNCTION_NAME REMARKS FUNCTION_TYPE:int SPECIFIC_NAME"},
    {"GetPrimaryKeys", 7, list_nothing,
     "TABLE_CAT TABLE_SCHEM TABLE_NAME COLUMN_NAME KEY_SEQ:int PK_NAME"},
    {"GetCrossReference", 7, list_nothing,
     "PKTABLE_CAT PKTABLE_SCHEM PKTABLE_NAME PKCOLUMN_NAME FKTABLE_CAT FKTABLE_SCHEM FKTABLE_NAME "
     "FKCOLUMN_NAME "
     "KEY_SEQ:int UPDATE_RULE:int DELETE_RULE:int FK_NAME PK_NAME DEFERRABILITY:int"},
};

static const struct MetadataCall *find_call(const Request *request) {
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        if (request_is(request, calls[i].name))
            return &calls[i];
    }
    return NULL;
}

bool is_metadata_call(const Request *request) {
    return find_call(request) != NULL;
}

Operation *metadata_answer(const Request *request, OsmiaConnection *connection) {
    const struct MetadataCall *call = find_call(request);
    Inquiry inquiry = {connection, request->fields, operation_create(call->operation_type),
                       arena_create()};
    Bytes rest = bytes_of(call->columns);
    for (Bytes type; bytes_next_part(&rest, ' ', &type);) {
        Bytes name;
        bytes_next_part(&type, ':', &name);
        rowset_add_column(&inquiry.operation->rows, arena_copy_text(inquiry.arena, name),
                          type.length ? arena_copy_text(inquiry.arena, type) : "string",
                          inquiry.operation->arena);
    }
    call->list(&inquiry);
    arena_destroy(inquiry.arena);
    return inquiry.operation;
}
