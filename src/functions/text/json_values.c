// Whole values to and from JSON, as JsonSerDe has them.
#include "functions/binding.h"
#include "functions/tables.h"
#include "serde/json/json.h"

static bool make_codec(Call *call, Error *error) {
    LazyCodec *codec = lazy_codec_create_plain(call->context, &(Properties){0}, call->arena, error);
    if (codec)
        codec->has_null_text = false;
    call->data = codec;
    return codec != NULL;
}

static JsonShape *shape_of(const Invocation *invocation, const Type *type) {
    if (!*invocation->scratch)
        *invocation->scratch = json_shape_create(invocation->scratch_arena, type, &(Properties){0});
    return *invocation->scratch;
}

static bool to_json(const Invocation *invocation, Column *result, Error *error) {
    const Column *values = invocation->arguments[0];
    const JsonShape *shape = shape_of(invocation, values->type);
    Buffer *text = buffer_create(invocation->arena);
    FOR_EACH_VALID_ROW (row, result) {
        text->length = 0;
        json_encode(invocation->call->data, shape, values, row, text);
        if (text->length > STRING_MAX_BYTES)
            return error_set(error, "to_json would give more than %d bytes", STRING_MAX_BYTES);
        column_set_copy(result, row, buffer_bytes(text));
    }
    return true;
}

static bool bind_to_json(Call *call, Error *error) {
    return call_expects_count(call, 1, 1, error) && make_codec(call, error) &&
           call_returns(call, type_of(TYPE_STRING), to_json);
}

// Gives a missing span unless the text is one JSON value.
static Span find_value(LazyDecoder *decoder, const char *start, size_t length) {
    JsonScan scan = {.end = start + length};
    start = json_pass_spaces(&scan, start);
    const char *end = start < scan.end ? json_pass_value(&scan, start, 0) : NULL;
    decoder->has_escapes |= scan.has_escapes;
    return end && json_pass_spaces(&scan, end) == scan.end ? span_between(decoder->data, start, end)
                                                           : (Span){0};
}

static bool from_json(const Invocation *invocation, Column *result, Error *error) {
    const Column *texts = invocation->arguments[0];
    Buffer *joined = buffer_create(invocation->arena);
    padded_clear(joined);
    // The line break keeps a number from running on into the next text.
    FOR_EACH_VALID_ROW (row, texts) {
        buffer_append(joined, column_bytes(texts, row));
        buffer_append_byte(joined, '\n');
    }
    if (joined->length > STRING_MAX_BYTES)
        return error_set(error, "from_json was given more than %d bytes in a batch",
                         STRING_MAX_BYTES);
    LazyDecoder decoder = {invocation->call->data, padded_bytes(joined).data,
                           .arena = invocation->arena};
    Span *spans = ARENA_ARRAY(invocation->arena, Span, result->count + KERNEL_SLACK);
    const char *next = decoder.data;
    FOR_EACH_VALID_ROW (row, texts) {
        spans[row] = find_value(&decoder, next, column_bytes(texts, row).length);
        next += column_bytes(texts, row).length + 1;
    }
    *result = *json_decode(&decoder, shape_of(invocation, result->type), spans, result->count);
    return true;
}

// The analyzer has turned a type's name into a value of it.
static bool bind_from_json(Call *call, Error *error) {
    if (!call_expects_count(call, 2, 2, error) ||
        !call_converts(call, 0, type_of(TYPE_STRING), error))
        return false;
    if (call->argument_types[1]->kind == TYPE_VOID)
        return call_refuses(call, 1, "the name of a type", error);
    call->sees_nulls = true;
    return make_codec(call, error) && call_returns(call, call->argument_types[1], from_json);
}

const Function json_value_functions[] = {
    {"to_json", FUNCTION_SCALAR, "to_json(value)", "The value as JSON.", bind_to_json, NULL},
    {"from_json", FUNCTION_SCALAR, "from_json(json, type)",
     "The JSON as a value of a type such as 'map<string,int>', or of the type of another value. "
     "What does not fit is NULL.",
     bind_from_json, NULL},
    {0},
};
