// The properties of a LazyCodec.
#include "serde/lazy.h"

#include "types/text_parse.h"

#include <utf8proc.h>

// As in Hive, a number is the byte's code. Otherwise the low byte of the first character counts.
static char read_byte(const Properties *options, const char *key, char fallback) {
    const Property *property = properties_find(options, key);
    if (!property || !property->value.length)
        return fallback;
    Bytes text = property->value;
    int64_t code;
    if (!memchr(text.data, '.', text.length) && text_parse_integer(text, INT8_MIN, INT8_MAX, &code))
        return (char)code;
    int32_t character;
    if (utf8proc_iterate((const uint8_t *)text.data, (ssize_t)text.length, &character) > 0)
        return (char)character;
    return text.data[0];
}

static bool read_separators(const Properties *options, LazyCodec *codec, Error *error) {
    // The control characters that text seldom holds, then the bytes above ASCII.
    static const char controls[] =
        "\1\2\3\4\5\6\7\10\13\16\17\20\21\22\23\24\25\26\27\30\31\32\34\35\36\37";
    size_t control_count = sizeof controls - 1;
    for (size_t level = 0; level < LAZY_MAX_LEVELS; level++)
        codec->separators[level] =
            (char)(level < control_count ? controls[level] : (char)(128 + level - control_count));
    codec->separators[0] =
        read_byte(options, "field.delim", read_byte(options, "serialization.format", '\1'));
    // Hive 2 and earlier stored the misspelt key.
    codec->separators[1] =
        read_byte(options, "collection.delim", read_byte(options, "colelction.delim", '\2'));
    codec->separators[2] = read_byte(options, "mapkey.delim", '\3');

    bool has_more = false;
    bool has_all = false;
    if (!properties_read_boolean(options, "hive.serialization.extend.nesting.levels", &has_more,
                                 error) ||
        !properties_read_boolean(options, "hive.serialization.extend.additional.nesting.levels",
                                 &has_all, error))
        return false;
    codec->level_count = has_more ? 24 : 8;
    if (has_all)
        codec->level_count = LAZY_MAX_LEVELS;
    return true;
}

// Hive does the same, but says nothing.
static void warn_of_long_separator(const Context *context, const Properties *options,
                                   char separator) {
    const Property *property = properties_find(options, "field.delim");
    int64_t code;
    if (property && property->value.length > 1 &&
        !text_parse_integer(property->value, INT8_MIN, INT8_MAX, &code))
        notices_add(context->notices, "a field separator is one byte, so \"%s\" is taken as 0x%02X",
                    property->value.data, (uint8_t)separator);
}

static bool read_switches(const Context *context, const Properties *options, LazyCodec *codec,
                          Error *error) {
    return properties_read_boolean(options, "serialization.escape.crlf",
                                   &codec->escapes_line_breaks, error) &&
           properties_read_boolean(options, "hive.serialization.decode.binary.as.base64",
                                   &codec->decodes_base64, error) &&
           properties_read_boolean(context->settings, "hive.lazysimple.extended_boolean_literal",
                                   &codec->has_short_booleans, error);
}

LazyCodec *lazy_codec_create_plain(const Context *context, const Properties *options, Arena *arena,
                                   Error *error) {
    const Property *null_format = properties_find(options, "serialization.null.format");
    LazyCodec *codec = ARENA_MAKE(
        arena, LazyCodec, .kernels = text_kernels_choose(context, error),
        .zone = zone_find(arena, bytes_of(context->moment.zone_name)), .level_count = 1,
        .has_null_text = null_format != NULL,
        .null_text = null_format ? arena_copy_bytes(arena, null_format->value) : bytes_of("\\N"));
    return codec->kernels &&
                   timestamp_formats_read(options, arena, &codec->timestamp_formats, error)
               ? codec
               : NULL;
}

const LazyCodec *lazy_codec_create(const Context *context, const Properties *options, Arena *arena,
                                   Error *error) {
    LazyCodec *codec = lazy_codec_create_plain(context, options, arena, error);
    if (!codec)
        return NULL;
    codec->has_null_text = true;
    codec->has_escape = properties_find(options, "escape.delim") != NULL;
    codec->escape = read_byte(options, "escape.delim", '\\');
    codec->decodes_base64 = true;
    if (!read_separators(options, codec, error) || !read_switches(context, options, codec, error))
        return NULL;
    warn_of_long_separator(context, options, codec->separators[0]);
    return codec;
}

// A map's child is a struct, which gives it its second level.
static size_t levels_of(const Type *type) {
    size_t deepest = 0;
    FOR_EACH (child, type->children)
        deepest = max_size(deepest, levels_of(child->type));
    return deepest + type_is_nested(type);
}

bool lazy_check_depth(const LazyCodec *codec, const Field *field, size_t level, Error *error) {
    size_t needed = level + levels_of(field->type);
    if (needed <= codec->level_count)
        return true;
    error_set(error, "column \"%s\" needs %zu levels of separators, but the table has %zu",
              field->name, needed, codec->level_count);
    if (needed <= LAZY_MAX_LEVELS)
        error_hint(
            error,
            "set the SerDe property hive.serialization.extend.additional.nesting.levels to true.");
    return false;
}
