// CREATE and DROP FUNCTION, and finding what they have made.
#include "session/functions.h"

#include "java/java.h"
#include "session/commit.h"
#include "session/resources.h"
#include "session/settings.h"
#include "session/statements.h"
#include "session/warehouse.h"

static const char *temporary_class(const Run *run, const char *name) {
    return properties_get(&run->session->functions, name, NULL);
}

static EntryKey key_of(const Run *run, const char *name) {
    const char *dot = strchr(name, '.');
    return dot ? function_key(arena_copy_text(run->arena, bytes_between(name, dot)), dot + 1)
               : function_key(run->session->database, name);
}

static bool stored_lookup(Run *run, EntryKey key, const StoredFunction **function) {
    Catalog *catalog = snapshot_take(run, LOCK_SHARED);
    return catalog && catalog->find(catalog, key, run->arena, (const void **)function, run->error);
}

bool user_function_lookup(Run *run, const char *name, const StoredFunction **function) {
    if (!temporary_class(run, name))
        return stored_lookup(run, key_of(run, name), function);
    *function = ARENA_MAKE(run->arena, StoredFunction, .name = name,
                           .class_name = temporary_class(run, name));
    return true;
}

bool user_function_names(Run *run, TextList *names) {
    Catalog *catalog = snapshot_take(run, LOCK_SHARED);
    TextList databases = {0};
    if (!catalog || !catalog->list_databases(catalog, run->arena, &databases, run->error))
        return false;
    FOR_EACH (database, databases) {
        TextList stored = {0};
        if (!catalog->list_functions(catalog, *database, run->arena, &stored, run->error))
            return false;
        FOR_EACH (name, stored)
            LIST_PUSH(run->arena, *names, arena_format(run->arena, "%s.%s", *database, *name));
    }
    FOR_EACH (function, run->session->functions)
        LIST_PUSH(run->arena, *names, function->key);
    return true;
}

// A statement asks for each function several times, and the JVM only once.
static bool load_function(Run *run, const char *plan_name, const void **entry) {
    *entry = map_get(&run->loaded_functions, bytes_of(plan_name));
    if (!*entry)
        *entry = java_function_load(&run->context, plan_name, run->arena, run->error);
    if (*entry)
        map_put(run->arena, &run->loaded_functions, bytes_of(plan_name), *entry);
    return *entry != NULL;
}

static bool add_missing_resources(Run *run, Properties resources) {
    FOR_EACH (resource, resources) {
        ResourceKind kind = resource_kind_of(resource->value.data);
        if (!properties_find(&run->session->added[kind], resource->key) &&
            !resource_add(run, kind, resource->key))
            return false;
    }
    return true;
}

static bool find_function(Run *run, const char *name, const void **entry) {
    if (is_java_function_name(name))
        return load_function(run, name, entry);
    const StoredFunction *function = NULL;
    if ((temporary_class(run, name) || strchr(name, '.')) &&
        !user_function_lookup(run, name, &function))
        return false;
    return !function ||
           (add_missing_resources(run, function->resources) &&
            load_function(run, java_function_name(run->arena, name, function->class_name), entry));
}

bool find_with_user_code(void *owner, RegistryKind kind, const char *name, const void **entry,
                         UNUSED Error *error) {
    Run *run = owner;
    *entry = registry_find(&run->session->registry, kind, name);
    if (kind == REGISTRY_FUNCTION)
        return find_function(run, name, entry);
    if (*entry || kind == REGISTRY_HANDLER || !strchr(name, '.'))
        return true;
    Arena *arena = arena_create();
    if (java_user_jars(&run->context, arena).count)
        *entry = kind == REGISTRY_SERDE ? (const void *)&java_serde : &java_format;
    arena_destroy(arena);
    return true;
}

// Scripts declare more functions than they use, so the JVM is asked only about a class that is in
// no added jar.
static bool check_class(Run *run, const Statement *statement) {
    const char *class_name = statement->class_name.text;
    bool is_added;
    if (!context_allows(&run->context, ACCESS_COMMAND, class_name, run->error) ||
        !added_jars_have(run, class_name, &is_added))
        return false;
    const char *name = java_function_name(run->arena, statement->name.text, class_name);
    if (is_added || load_function(run, name, &(const void *){NULL}))
        return true;
    if (strstr(run->error->message, "ClassNotFoundException"))
        error_format_hint(run->error, "check the class's full name, and ADD JAR first.");
    return error_at(run->error, statement->class_name.position);
}

static bool store_function(Run *run, EntryKey key, const StoredFunction *before,
                           const StoredFunction *after) {
    snapshot_release(run);
    Commit *commit = commit_create(run);
    if (!commit || !commit_begin(commit))
        return false;
    commit_change(commit, NULL, key, before, after);
    return commit_finish(commit);
}

// The function outlives the current folder, so its paths are made absolute.
static bool resolve_resources(Run *run, Properties written, Properties *resolved) {
    FOR_EACH (resource, written) {
        const char *location = fs_normalize(resource->key, run->arena, run->error);
        if (!location || !resource_add(run, resource_kind_of(resource->value.data), location))
            return false;
        properties_set(run->arena, resolved, location, resource->value);
    }
    return true;
}

bool run_create_function(Run *run, const Statement *statement) {
    EntryKey key = key_of(run, statement->name.text);
    StoredFunction *function =
        ARENA_MAKE(run->arena, StoredFunction, .database = key.database, .name = key.table,
                   .class_name = statement->class_name.text, .owner = run->session->user);
    if (!resolve_resources(run, statement->properties, &function->resources) ||
        !check_class(run, statement))
        return false;
    if (statement->is_temporary) {
        properties_set(run->session->arena, &run->session->functions, statement->name.text,
                       bytes_of(function->class_name));
        return true;
    }
    const StoredFunction *existing;
    if (!lock_database(run, key.database) ||
        !database_find(run, (Mention){key.database, statement->name.position}) ||
        !stored_lookup(run, key, &existing))
        return false;
    if (!existing || statement->or_replace)
        return store_function(run, key, existing, function);
    error_format(run->error, "%s already exists", entry_describe(run->arena, key));
    return statement->if_not_exists || error_at(run->error, statement->name.position);
}

bool run_drop_function(Run *run, const Statement *statement) {
    const char *name = statement->name.text;
    const StoredFunction *stored = NULL;
    if (statement->is_temporary && properties_remove(&run->session->functions, name))
        return true;
    if (!statement->is_temporary && !stored_lookup(run, key_of(run, name), &stored))
        return false;
    if (stored)
        return store_function(run, key_of(run, name), stored, NULL);
    bool is_built_in = registry_find(&run->session->registry, REGISTRY_FUNCTION, name);
    if (!is_built_in &&
        (statement->if_exists || setting_is_on(run->session, "hive.exec.drop.ignorenonexistent")))
        return true;
    error_format(run->error, "function \"%s\" %s", name,
                 is_built_in ? "is not one that CREATE FUNCTION made" : "does not exist");
    return error_at(run->error, statement->name.position);
}
