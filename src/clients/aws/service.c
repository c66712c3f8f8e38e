// Finds keys, the region and the endpoint: in what was chosen, then variables, then the profile.
#include "clients/aws/aws.h"

#include "base/delegation.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

const char *aws_variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static const char *either(const char *first, const char *second) {
    return first ? first : second;
}

typedef struct Profile {
    Arena *arena;
    const char *name;
    bool exists;
    Properties values;
} Profile;

// The credentials file has [name]. The config file has [profile name], or [default].
static bool is_own_section(const Profile *profile, Bytes line) {
    const char *end = memchr(line.data, ']', line.length);
    Bytes name = bytes_trim(bytes_between(line.data + 1, end ? end : line.data + 1));
    if (bytes_start_with(name, bytes_of("profile ")))
        name = bytes_trim(bytes_after(name, strlen("profile ")));
    return bytes_equal(name, bytes_of(profile->name));
}

static void read_profile_lines(Profile *profile, FILE *file) {
    char *text = NULL;
    size_t capacity = 0;
    bool is_inside = false;
    bool is_in_group = false; // below a line such as "s3 =", whose members are indented
    while (getline(&text, &capacity, file) > 0) {
        Bytes line = bytes_trim(bytes_of(text));
        const char *equals = memchr(line.data, '=', line.length);
        if (bytes_start_with(line, bytes_of("\xEF\xBB\xBF")))
            line = bytes_after(line, 3);
        if (bytes_start_with(line, bytes_of("["))) {
            is_inside = is_own_section(profile, line);
            is_in_group = false;
            profile->exists |= is_inside;
        } else if (is_inside && equals && !strchr("#;", *line.data) &&
                   !(is_in_group && line.data != text)) {
            Bytes key = bytes_trim(bytes_between(line.data, equals));
            Bytes value = bytes_trim(bytes_between(equals + 1, line.data + line.length));
            is_in_group = !value.length;
            if (value.length)
                properties_set(profile->arena, &profile->values,
                               arena_copy_lower(profile->arena, key), value);
        }
    }
    free(text);
}

static bool read_profile_file(Profile *profile, const char *variable, const char *name,
                              Error *error) {
    const char *home = either(aws_variable("HOME"), "");
    const char *path =
        either(aws_variable(variable), arena_format(profile->arena, "%s/.aws/%s", home, name));
    FILE *file = fopen(path, "re");
    if (!file)
        return errno == ENOENT || errno == ENOTDIR ||
               error_set_errno(error, "cannot read %s", path);
    read_profile_lines(profile, file);
    fclose(file);
    return true;
}

static bool read_profile(Profile *profile, Error *error) {
    const char *chosen = either(aws_variable("AWS_PROFILE"), aws_variable("AWS_DEFAULT_PROFILE"));
    profile->name = either(chosen, "default");
    if (!read_profile_file(profile, "AWS_CONFIG_FILE", "config", error) ||
        !read_profile_file(profile, "AWS_SHARED_CREDENTIALS_FILE", "credentials", error))
        return false;
    return profile->exists || !chosen || error_set(error, "there is no AWS profile \"%s\"", chosen);
}

static const char *from_profile(const Profile *profile, const char *key) {
    return properties_get(&profile->values, key, NULL);
}

// Going on to the next source of keys would act as someone else than the user means.
static const char *unsupported_sign_in(const Profile *profile) {
    static const char *const keys[] = {"role_arn", "sso_session", "sso_start_url",
                                       "credential_process"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (from_profile(profile, keys[i]))
            return keys[i];
    return aws_variable("AWS_WEB_IDENTITY_TOKEN_FILE") ? "AWS_WEB_IDENTITY_TOKEN_FILE" : NULL;
}

static bool find_keys(AwsService *service, AwsKeys keys, const Profile *profile, Error *error) {
    if (!keys.id && !keys.secret)
        keys = (AwsKeys){aws_variable("AWS_ACCESS_KEY_ID"), aws_variable("AWS_SECRET_ACCESS_KEY"),
                         aws_variable("AWS_SESSION_TOKEN")};
    if (!keys.id && !keys.secret && unsupported_sign_in(profile)) {
        error_format(error, "signing in to AWS by %s is not supported",
                     unsupported_sign_in(profile));
        return error_hint(error,
                          "first run: eval \"$(aws configure export-credentials --format env)\"");
    }
    if (!keys.id && !keys.secret)
        keys = (AwsKeys){from_profile(profile, "aws_access_key_id"),
                         from_profile(profile, "aws_secret_access_key"),
                         from_profile(profile, "aws_session_token")};
    service->keys = keys;
    service->has_role = !keys.id && !keys.secret;
    return service->has_role || (keys.id && keys.secret) ||
           error_set(error,
                     "an AWS access key needs both its ID and its secret, and one is missing");
}

static const char *find_endpoint(AwsService *service, const char *chosen, const Profile *profile) {
    char *variable = arena_format(service->arena, "AWS_ENDPOINT_URL_%s", service->name);
    for (char *letter = variable; *letter; letter++)
        *letter = (char)toupper(*letter);
    const char *general =
        either(aws_variable("AWS_ENDPOINT_URL"), from_profile(profile, "endpoint_url"));
    const char *endpoint = either(chosen, either(aws_variable(variable), general));
    if (!endpoint)
        return NULL;
    Bytes url = bytes_trim(bytes_of(endpoint));
    while (url.length && url.data[url.length - 1] == '/')
        url.length--;
    return arena_format(service->arena, "%s%.*s", strstr(endpoint, "://") ? "" : "https://",
                        BYTES_FORMAT(url));
}

// As in dynamodb.eu-west-1.amazonaws.com.
static const char *region_in_endpoint(Arena *arena, const char *endpoint) {
    Bytes host = url_authority(endpoint ? endpoint : "");
    const char *end = memmem(host.data, host.length, ".amazonaws.com", strlen(".amazonaws.com"));
    const char *dot = end ? memrchr(host.data, '.', (size_t)(end - host.data)) : NULL;
    bool is_region = dot && ascii_is_digit(end[-1]) && memchr(dot, '-', (size_t)(end - dot));
    return is_region ? arena_copy_text(arena, bytes_between(dot + 1, end)) : NULL;
}

bool aws_is_region(const char *name) {
    return *name && !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-")];
}

void aws_service_move(AwsService *service, const char *region) {
    bool is_in_china = bytes_start_with(bytes_of(region), bytes_of("cn-"));
    service->region = region;
    service->signing_day[0] = '\0';
    service->endpoint = arena_format(service->arena, "https://%s.%s.amazonaws.com%s", service->name,
                                     region, is_in_china ? ".cn" : "");
}

static const char *surrounding_region(const Profile *profile) {
    return either(either(aws_variable("AWS_REGION"), aws_variable("AWS_DEFAULT_REGION")),
                  from_profile(profile, "region"));
}

static bool find_region(AwsService *service, AwsChoices choices, const Profile *profile,
                        Error *error) {
    const char *region =
        either(choices.region, region_in_endpoint(service->arena, service->endpoint));
    region = either(region, either(surrounding_region(profile), choices.fallback_region));
    if (!region)
        region =
            service->endpoint ? "us-east-1" : aws_instance_region(service->context, service->arena);
    service->region = region;
    if (!region) {
        error_format(error, "no AWS region is set");
        return error_hint(error, "set AWS_REGION, or the property %s.region.", service->name);
    }
    return aws_is_region(region) ||
           error_set(error, "\"%s\" is not the name of an AWS region", region);
}

static const char *granted_name(Arena *arena, const char *service, const char *what) {
    return arena_format(arena, GRANTED_PREFIX "%s.%s", service, what);
}

// What this machine's variables and profile say. A role's keys stay here: workers have their own.
static bool grant_surroundings(UNUSED const Context *context, const Properties *options,
                               Grants *grants, Error *error) {
    AwsService service = {.arena = grants->arena, .name = properties_get(options, "service", "")};
    Profile profile = {.arena = grants->arena};
    if (!read_profile(&profile, error))
        return false;
    (void)!find_keys(&service, (AwsKeys){0}, &profile, &(Error){0});
    const char *values[][2] = {{"access_key", service.keys.id},
                               {"secret", service.keys.secret},
                               {"session_token", service.keys.session_token},
                               {"endpoint", find_endpoint(&service, NULL, &profile)},
                               {"region", surrounding_region(&profile)}};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        if (values[i][1])
            properties_set(grants->arena, &grants->settings,
                           granted_name(grants->arena, service.name, values[i][0]),
                           bytes_of(values[i][1]));
    }
    return true;
}

static const char *granted(const AwsService *service, const char *what) {
    const Properties *settings = service->context->settings;
    return settings
               ? properties_get(settings, granted_name(service->arena, service->name, what), NULL)
               : NULL;
}

// In a task, what the driver found comes before what the worker has.
static AwsChoices delegate(const AwsService *service, AwsChoices choices) {
    Properties options = {0};
    properties_set(service->arena, &options, "service", bytes_of(service->name));
    delegation_offer(service->context, service->name, grant_surroundings, &options);
    if (!choices.keys.id && !choices.keys.secret)
        choices.keys = (AwsKeys){granted(service, "access_key"), granted(service, "secret"),
                                 granted(service, "session_token")};
    choices.endpoint = either(choices.endpoint, granted(service, "endpoint"));
    choices.region =
        either(choices.region, either(region_in_endpoint(service->arena, choices.endpoint),
                                      granted(service, "region")));
    return choices;
}

AwsService *aws_service_open(const Context *context, AwsChoices choices, Arena *arena,
                             Error *error) {
    AwsService *service = ARENA_MAKE(arena, AwsService, context, arena, .name = choices.service);
    choices = delegate(service, choices);
    Profile profile = {.arena = arena};
    if (!read_profile(&profile, error) || !find_keys(service, choices.keys, &profile, error))
        return NULL;
    service->authorities_file =
        either(aws_variable("AWS_CA_BUNDLE"), from_profile(&profile, "ca_bundle"));
    service->endpoint = find_endpoint(service, choices.endpoint, &profile);
    service->has_own_endpoint = service->endpoint != NULL;
    if (!find_region(service, choices, &profile, error))
        return NULL;
    if (!service->endpoint)
        aws_service_move(service, service->region);
    return service;
}
