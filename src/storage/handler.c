#include "storage/handler.h"

const Handler *handler_find(const Context *context, const Table *table, Error *error) {
    const char *name = table->handler ? table->handler : FILES_HANDLER_CLASS;
    const Handler *handler = registry_find(context->registry, REGISTRY_HANDLER, name);
    if (handler)
        return handler;
    error_set(error, "table \"%s\" is stored by %s, which is not a known storage handler",
              table->name, name);
    const char *nearest = registry_suggest(context->registry, REGISTRY_HANDLER, name);
    if (nearest)
        error_hint(error, "did you mean %s?", nearest);
    return NULL;
}

const WriterMethods *handler_writer(const Handler *handler, const Write *write) {
    return handler->choose_writer ? handler->choose_writer(write) : handler->writer;
}

bool handler_refuse(const Handler *handler, const Table *table, const char *action, Error *error) {
    return error_set(error, "cannot %s table \"%s\": the %s handler does not support that", action,
                     table->name, handler->name);
}

const Field *handler_column(const Handler *handler, const Table *table, size_t column) {
    if (column < table->storage.columns.count)
        return &table->storage.columns.items[column];
    column -= table->storage.columns.count;
    if (column < table->partition_columns.count)
        return &table->partition_columns.items[column];
    return &handler->virtual_columns[column - table->partition_columns.count];
}

Properties table_options(Arena *arena, const Table *table, const Storage *storage) {
    Properties options = {0};
    properties_set_all(arena, &options, &storage->serde_properties);
    properties_set_all(arena, &options, &table->properties);
    return options;
}
