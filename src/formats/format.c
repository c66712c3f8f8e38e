#include "formats/format.h"

#include "formats/text_file.h"

static const Format *const formats[] = {&text_file_format};

// Other classes that mean the same.
static const struct {
    const char *name;
    const Format *format;
} aliases[] = {
    {"org.apache.hadoop.hive.ql.io.IgnoreKeyTextOutputFormat", &text_file_format},
    {"org.apache.hadoop.mapred.TextOutputFormat", &text_file_format},
};

void formats_register(Arena *arena, Registry *registry) {
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        registry_add(arena, registry, REGISTRY_FORMAT, formats[i]->name, formats[i]);
        registry_add(arena, registry, REGISTRY_FORMAT, formats[i]->input_class, formats[i]);
        registry_add(arena, registry, REGISTRY_FORMAT, formats[i]->output_class, formats[i]);
    }
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        registry_add(arena, registry, REGISTRY_FORMAT, aliases[i].name, aliases[i].format);
}

const Format *format_find(const Context *context, const char *name, Error *error) {
    const Format *format = registry_find(context->registry, REGISTRY_FORMAT, name);
    if (format)
        return format;
    error_set(error, "the file format \"%s\" is not supported", name);
    const char *nearest = registry_suggest(context->registry, REGISTRY_FORMAT, name);
    if (nearest)
        error_hint(error, "did you mean %s?", nearest);
    else
        error_hint(error, "use STORED AS TEXTFILE.");
    return NULL;
}
