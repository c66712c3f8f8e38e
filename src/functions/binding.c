#include "functions/binding.h"

bool call_expects_count(const Call *call, size_t least, size_t most, Error *error) {
    if (call->argument_count >= least && call->argument_count <= most)
        return true;
    const char *wanted = least == most       ? arena_format(call->arena, "%zu", least)
                         : most == ANY_COUNT ? arena_format(call->arena, "at least %zu", least)
                                             : arena_format(call->arena, "%zu to %zu", least, most);
    bool is_one = least == 1 && (most == 1 || most == ANY_COUNT);
    error_format(error, "%s takes %s argument%s, but was given %zu", call->function->name, wanted,
                 is_one ? "" : "s", call->argument_count);
    return error_hint(error, "Write it as %s.", call->function->usage);
}

bool call_refuses(const Call *call, size_t index, const char *wanted, Error *error) {
    error_format(error, "argument %zu of %s must be %s, but is of type %s", index + 1,
                 call->function->name, wanted, type_name(call->arena, call->argument_types[index]));
    return error_hint(error, "Write it as %s.", call->function->usage);
}

bool call_converts(Call *call, size_t index, const Type *type, Error *error) {
    if (type_equal(call->argument_types[index], type))
        return true;
    if (!type_converts_implicitly(call->argument_types[index], type))
        return call_refuses(call, index,
                            arena_format(call->arena, "of type %s", type_name(call->arena, type)),
                            error);
    call->argument_types[index] = type;
    return true;
}

bool call_expects_number(Call *call, size_t index, Error *error) {
    const Type *type = call->argument_types[index];
    if (type_is_text(type) || type->kind == TYPE_VOID)
        call->argument_types[index] = type_of(TYPE_DOUBLE);
    return type_is_numeric(call->argument_types[index]) ||
           call_refuses(call, index, "a number", error);
}

const Type *call_unifies(Call *call, size_t first, size_t step, Error *error) {
    const Type *common = type_of(TYPE_VOID);
    for (size_t i = first; i < call->argument_count; i += step) {
        const Type *wider = type_common(call->arena, common, call->argument_types[i]);
        if (!wider) {
            call_refuses(
                call, i,
                arena_format(call->arena, "like the %s before it", type_name(call->arena, common)),
                error);
            return NULL;
        }
        common = wider;
    }
    for (size_t i = first; i < call->argument_count; i += step)
        call->argument_types[i] = common;
    return common;
}

bool call_reads_integer(const Call *call, size_t index, int64_t least, int64_t most, int64_t *value,
                        Error *error) {
    const Column *constant = call->constants[index];
    if (!constant || !type_is_integer(constant->type) || column_is_null(constant, 0) ||
        column_integer(constant, 0) < least || column_integer(constant, 0) > most)
        return error_set(error, "argument %zu of %s must be a constant integer from %lld to %lld",
                         index + 1, call->function->name, (long long)least, (long long)most);
    *value = (int64_t)column_integer(constant, 0);
    return true;
}

const Column *call_constant(const Call *call, size_t index) {
    const Column *constant = call->constants[index];
    bool is_ready = constant && !column_is_null(constant, 0) &&
                    type_equal(constant->type, call->argument_types[index]);
    return is_ready ? constant : NULL;
}

const Zone *call_zone(const Call *call, Error *error) {
    const char *name = call->context->moment.zone_name;
    const Zone *zone = zone_find(call->arena, bytes_of(name));
    if (!zone)
        error_format(error, "there is no time zone named \"%s\"", name);
    return zone;
}

bool call_is_strict(const Call *call, const char *setting) {
    // Where it is set, this older setting decides all the checks.
    const char *mode = properties_get(call->context->settings, "hive.mapred.mode", NULL);
    if (mode && bytes_start_with(bytes_of(setting), bytes_of("hive.strict.checks.")))
        return text_equal(mode, "strict");
    return !bytes_equal_ignoring_case(
        bytes_of(properties_get(call->context->settings, setting, "true")), "false");
}

bool kernel_view(const Invocation *invocation, Column *result, Error *error UNUSED) {
    *result = *column_view(invocation->arena, invocation->arguments[0], result->type,
                           invocation->row_count);
    return true;
}

bool kernel_nulls(const Invocation *invocation, Column *result, Error *error UNUSED) {
    *result = *column_of_nulls(invocation->arena, result->type, invocation->row_count);
    return true;
}
