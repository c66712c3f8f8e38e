// Binds a call by the text of its Signature.
#include "functions/row.h"

#define KIND(name) (UINT32_C(1) << TYPE_##name)
#define INTEGERS (KIND(TINYINT) | KIND(SMALLINT) | KIND(INT) | KIND(BIGINT))
#define NUMBERS (INTEGERS | KIND(DECIMAL) | KIND(FLOAT) | KIND(DOUBLE))
#define TEXTS (KIND(STRING) | KIND(VARCHAR) | KIND(CHAR))
#define MOMENTS (KIND(DATE) | KIND(TIMESTAMP) | KIND(TIMESTAMP_LOCAL))
#define PRIMITIVES (KIND(ARRAY) - 1)

// A word of a signature. As a result it means `kind`.
typedef struct Parameter {
    const char *word;
    const char *description;
    TypeKind kind;
    uint32_t kept;      // the kinds of argument that are taken as they are
    uint32_t converted; // those that are cast to `kind`, as a bare NULL always is
} Parameter;

static const Parameter parameters[] = {
    {"string", "a string", TYPE_STRING, TEXTS | KIND(BINARY), PRIMITIVES},
    {"text", "a string", TYPE_STRING, TEXTS, 0},
    {"binary", "a string or binary", TYPE_BINARY, TEXTS | KIND(BINARY), 0},
    {"boolean", "a boolean", TYPE_BOOLEAN, KIND(BOOLEAN), PRIMITIVES},
    {"int", "an integer", TYPE_INT, INTEGERS, TEXTS},
    {"bigint", "an integer", TYPE_BIGINT, INTEGERS, 0},
    {"double", "a number", TYPE_DOUBLE, KIND(DOUBLE), NUMBERS | TEXTS},
    {"number", "a number", TYPE_DOUBLE, NUMBERS, TEXTS},
    {"numeric", "a number", TYPE_DOUBLE, NUMBERS, 0},
    {"date", "a date, a timestamp or a string", TYPE_DATE, KIND(DATE), MOMENTS | TEXTS},
    {"timestamp", "a date, a timestamp or a string", TYPE_TIMESTAMP, KIND(TIMESTAMP),
     MOMENTS | TEXTS},
    {"primitive", "of a primitive type", TYPE_STRING, PRIMITIVES, 0},
    {"any", "a value", TYPE_VOID, UINT32_MAX, 0},
    {"array", "an array", TYPE_ARRAY, KIND(ARRAY), 0},
    {"map", "a map", TYPE_MAP, KIND(MAP), 0},
};

// Two more words are only results: "first" is the first argument's type, and "strings" is
// ARRAY<STRING>. With no result, `refine` sets it.

static const Parameter *find_parameter(Bytes word) {
    const Parameter *parameter = parameters;
    while (!bytes_equal(word, bytes_of(parameter->word)))
        parameter++;
    return parameter;
}

static const Type *parameter_type(Arena *arena, const Parameter *parameter) {
    const Type *string = type_of(TYPE_STRING);
    if (parameter->kind == TYPE_ARRAY)
        return type_array(arena, string);
    return parameter->kind == TYPE_MAP ? type_map(arena, string, string) : type_of(parameter->kind);
}

static bool bind_argument(Call *call, size_t index, const Parameter *parameter, Error *error) {
    uint32_t kind = UINT32_C(1) << call->argument_types[index]->kind;
    if (parameter->kept & kind)
        return true;
    if (!((parameter->converted | KIND(VOID)) & kind))
        return call_refuses(call, index, parameter->description, error);
    call->argument_types[index] = parameter_type(call->arena, parameter);
    return true;
}

static bool check_count(const Call *call, Bytes words, Error *error) {
    size_t least = 0;
    size_t most = 0;
    for (Bytes word; bytes_next_part(&words, ' ', &word) && word.length;) {
        char mark = word.data[word.length - 1];
        least += mark != '?' && mark != '*';
        most = mark == '*' ? ANY_COUNT : most + 1;
    }
    return call_expects_count(call, least, most, error);
}

static bool bind_arguments(Call *call, Bytes words, Error *error) {
    const Parameter *parameter = parameters;
    for (size_t i = 0; i < call->argument_count; i++) {
        Bytes word;
        if (bytes_next_part(&words, ' ', &word) && word.length) {
            word.length -= strchr("?*", word.data[word.length - 1]) != NULL;
            parameter = find_parameter(word);
        }
        if (!bind_argument(call, i, parameter, error))
            return false;
    }
    return true;
}

static const Type *result_type(const Call *call, const char *word) {
    if (text_equal(word, "first"))
        return call->argument_types[0];
    if (text_equal(word, "strings"))
        return type_array(call->arena, type_of(TYPE_STRING));
    return parameter_type(call->arena, find_parameter(bytes_of(word)));
}

static bool prepare_constants(Call *call, const Signature *signature, Error *error) {
    BoundSignature *bound = ARENA_NEW(call->arena, BoundSignature);
    call->data = bound;
    for (size_t i = 0; i < min_size(MAX_PREPARED_ARGUMENTS, call->argument_count); i++) {
        const Column *constant = call_constant(call, i);
        if (!signature->prepare[i] || !constant)
            continue;
        bound->prepared[i] = signature->prepare[i](
            call->arena, arena_copy_bytes(call->arena, column_bytes(constant, 0)), error);
        if (!bound->prepared[i])
            return false;
    }
    if (signature->needs_zone)
        bound->zone = call_zone(call, error);
    return !signature->needs_zone || bound->zone;
}

bool signature_bind(Call *call, Error *error) {
    const Signature *signature = call->function->definition;
    const char *arrow = strstr(signature->types, "-> ");
    Bytes words = arrow ? bytes_between(signature->types, arrow) : bytes_of(signature->types);
    if (!check_count(call, words, error) || !bind_arguments(call, words, error))
        return false;
    if (arrow)
        call->result_type = result_type(call, arrow + strlen("-> "));
    call->kernel = signature->kernel ? signature->kernel : kernel_rows;
    call->sees_nulls = signature->sees_nulls;
    call->is_volatile = signature->is_volatile;
    return prepare_constants(call, signature, error) &&
           (!signature->refine || signature->refine(call, error));
}
