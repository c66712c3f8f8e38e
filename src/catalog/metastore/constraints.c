// The constraints and defaults that Hive keeps beside a table.
#include "catalog/metastore/metastore.h"

enum {
    CONSTRAINT_COLUMN = 4,
    CONSTRAINT_EXPRESSION = 5,
};

typedef struct ConstraintSource {
    const char *method;
    int name_id; // the field after it says whether it is enforced
    const char *rule;
} ConstraintSource;

static const ConstraintSource sources[] = {
    {"get_not_null_constraints", 5, "NOT NULL"},
    {"get_default_constraints", 6, "DEFAULT"},
    {"get_check_constraints", 6, "CHECK"},
};

// The metastore allows no backquote in the name of a column.
static const char *text_of(const ConstraintSource *source, const ThriftValue *stored,
                           Arena *arena) {
    Bytes column = thrift_bytes(stored, CONSTRAINT_COLUMN);
    const char *expression =
        source->name_id == CONSTRAINT_EXPRESSION
            ? ""
            : arena_format(arena, " (%.*s)",
                           BYTES_FORMAT(thrift_bytes(stored, CONSTRAINT_EXPRESSION)));
    if (!column.length)
        return arena_format(arena, "%s%s", source->rule, expression);
    return arena_format(arena, "`%.*s` %s%s", BYTES_FORMAT(column), source->rule, expression);
}

bool metastore_list_constraints(Catalog *catalog, const Table *table, Arena *arena,
                                Properties *constraints, Error *error) {
    Visit visit = {(Metastore *)catalog, arena, error, NULL};
    ThriftValue request =
        THRIFT_OF(arena, 1, THRIFT_STRUCT, thrift_of_text(1, "hive"),
                  thrift_of_text(2, table->database), thrift_of_text(3, table->name));
    for (const ConstraintSource *source = sources; source < sources + COUNT_OF(sources); source++) {
        if (!CALL(&visit, source->method, 2, request))
            return false;
        FOR_EACH_THRIFT_ITEM (stored, thrift_field(visit.result, 1))
            if (thrift_integer(stored, source->name_id + 1, 0))
                LIST_PUSH(arena, *constraints,
                          {arena_copy_text(arena, thrift_bytes(stored, source->name_id)),
                           bytes_of(text_of(source, stored, arena))});
    }
    return true;
}
