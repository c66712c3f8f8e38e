#include "clients/sasl.h"

#include "base/library.h"
#include "clients/sasl_digest.h"

#include <gssapi/gssapi_ext.h>

#define GSS_FUNCTIONS(X)      \
    X(gss_acquire_cred_from)  \
    X(gss_delete_sec_context) \
    X(gss_display_status)     \
    X(gss_import_name)        \
    X(gss_init_sec_context)   \
    X(gss_release_buffer)     \
    X(gss_release_cred)       \
    X(gss_release_name)       \
    X(gss_unwrap)             \
    X(gss_wrap)

static struct {
    GSS_FUNCTIONS(LIBRARY_POINTER)
} gss;

static LIBRARY library = {.file = "libgssapi_krb5.so.2",
                          .purpose = "speaks Kerberos",
                          .hint = "install libgssapi-krb5-2.",
                          .names = (const char *[]){GSS_FUNCTIONS(LIBRARY_NAME) NULL},
                          .pointers = &gss};

// 1.2.840.113554.1.2.2, and below it the type of a principal's name.
static gss_OID_desc mechanism = {9, "\x2a\x86\x48\x86\xf7\x12\x01\x02\x02"};
static gss_OID_desc principal_type = {10, "\x2a\x86\x48\x86\xf7\x12\x01\x02\x02\x01"};

static bool check(OM_uint32 major, const OM_uint32 *minor, Error *error) {
    if (!GSS_ERROR(major))
        return true;
    OM_uint32 ignored;
    gss_buffer_desc text = {0};
    gss.gss_display_status(&ignored, *minor ? *minor : major,
                           *minor ? GSS_C_MECH_CODE : GSS_C_GSS_CODE, &mechanism, &(OM_uint32){0},
                           &text);
    error_format(error, "Kerberos: %.*s", (int)text.length, (const char *)text.value);
    gss.gss_release_buffer(&ignored, &text);
    return false;
}

static gss_buffer_desc view_of(Bytes bytes) {
    return (gss_buffer_desc){bytes.length, (void *)bytes.data};
}

// Also frees it.
static void append_output(Buffer *buffer, gss_buffer_desc *output) {
    buffer_append(buffer, (Bytes){output->value, output->length});
    gss.gss_release_buffer(&(OM_uint32){0}, output);
}

bool sasl_wrap(const Sasl *sasl, Bytes plain, Buffer *token, Error *error) {
    if (sasl->digest)
        return digest_wrap(sasl, plain, token, error);
    gss_buffer_desc input = view_of(plain);
    gss_buffer_desc output = {0};
    OM_uint32 minor;
    OM_uint32 major = gss.gss_wrap(&minor, sasl->context, sasl->encrypts, GSS_C_QOP_DEFAULT, &input,
                                   NULL, &output);
    append_output(token, &output);
    return check(major, &minor, error);
}

bool sasl_unwrap(const Sasl *sasl, Bytes token, Buffer *plain, Error *error) {
    if (sasl->digest)
        return digest_unwrap(sasl, token, plain, error);
    gss_buffer_desc input = view_of(token);
    gss_buffer_desc output = {0};
    OM_uint32 minor;
    int was_encrypted = 0;
    OM_uint32 major = gss.gss_unwrap(&minor, sasl->context, &input, &output, &was_encrypted, NULL);
    append_output(plain, &output);
    return check(major, &minor, error) &&
           ((major == GSS_S_COMPLETE && was_encrypted >= sasl->encrypts) ||
            error_set(error, "Kerberos: a reply was out of order, or not encrypted"));
}

static bool import_name(const char *text, gss_name_t *name, Error *error) {
    gss_buffer_desc view = view_of(bytes_of(text));
    OM_uint32 minor;
    return check(gss.gss_import_name(&minor, &view, &principal_type, name), &minor, error);
}

static bool name_server(Sasl *sasl, const SaslOptions *options, Arena *arena, Error *error) {
    const char *principal = options->server_principal;
    const char *host = strstr(principal, "_HOST");
    if (host)
        principal =
            arena_format(arena, "%.*s%s%s", (int)(host - principal), principal,
                         arena_copy_lower(arena, bytes_of(options->host)), host + strlen("_HOST"));
    return import_name(principal, (gss_name_t *)&sasl->server, error);
}

static bool acquire_credentials(Sasl *sasl, const SaslOptions *options, Arena *arena,
                                Error *error) {
    gss_name_t client = NULL;
    if (*options->principal && !import_name(options->principal, &client, error))
        return false;
    gss_key_value_element_desc places[] = {
        {"client_keytab", options->keytab},
        {"ccache", arena_format(arena, "MEMORY:osmia %s %s", options->principal, options->keytab)}};
    gss_key_value_set_desc store = {COUNT_OF(places), places};
    OM_uint32 minor;
    OM_uint32 major = gss.gss_acquire_cred_from(
        &minor, client, GSS_C_INDEFINITE, &(gss_OID_set_desc){1, &mechanism}, GSS_C_INITIATE,
        *options->keytab ? &store : NULL, (gss_cred_id_t *)&sasl->credentials, NULL, NULL);
    gss.gss_release_name(&(OM_uint32){0}, &client);
    return check(major, &minor, error) ||
           (*options->keytab && error_prefix(error, "cannot log in as \"%s\" with the keytab %s",
                                             options->principal, options->keytab));
}

bool sasl_open(Sasl *sasl, const Context *context, const SaslOptions *options, Error *error) {
    const char *protection = options->protection;
    *sasl = (Sasl){.least_layer = strcasestr(protection, "auth")        ? LAYER_NONE
                                  : strcasestr(protection, "integrity") ? LAYER_INTEGRITY
                                                                        : LAYER_PRIVACY};
    if (options->delegation_token)
        return (sasl->digest = digest_open(options->delegation_token, error)) != NULL;
    if (!library_load(&library, error) ||
        (*options->keytab && !context_allows(context, ACCESS_READ_PATH, options->keytab, error)))
        return false;
    Arena *arena = arena_create();
    bool is_open = name_server(sasl, options, arena, error) &&
                   acquire_credentials(sasl, options, arena, error);
    arena_destroy(arena);
    return is_open;
}

// Takes the weakest layer that will do and that the server offers, as Java's client would.
static bool agree_on_layer(Sasl *sasl, Bytes challenge, Buffer *answer, Error *error) {
    Buffer offer = {0};
    bool is_read = sasl_unwrap(sasl, challenge, &offer, error);
    int offered = offer.length ? offer.data[0] : 0;
    buffer_free(&offer);
    if (!is_read)
        return false;
    int layer = sasl->least_layer;
    while (layer <= LAYER_PRIVACY && !(offered & layer))
        layer *= 2;
    if (layer > LAYER_PRIVACY)
        return error_set(error, "Kerberos: the server offers less protection than was asked for");
    // The layer, and three bytes for the longest token that we take.
    char longest = layer == LAYER_NONE ? '\0' : '\xFF';
    if (!sasl_wrap(sasl, (Bytes){(char[]){(char)layer, longest, longest, longest}, 4}, answer,
                   error))
        return false;
    sasl->wraps = layer != LAYER_NONE;
    sasl->encrypts = layer == LAYER_PRIVACY;
    return sasl->is_complete = true;
}

bool sasl_step(Sasl *sasl, Bytes challenge, Buffer *answer, Error *error) {
    if (sasl->digest)
        return digest_step(sasl, challenge, answer, error);
    if (sasl->has_context)
        return agree_on_layer(sasl, challenge, answer, error);
    OM_uint32 flags = GSS_C_MUTUAL_FLAG | GSS_C_SEQUENCE_FLAG | GSS_C_INTEG_FLAG | GSS_C_CONF_FLAG;
    gss_buffer_desc input = view_of(challenge);
    gss_buffer_desc output = {0};
    OM_uint32 minor;
    OM_uint32 major = gss.gss_init_sec_context(
        &minor, sasl->credentials, (gss_ctx_id_t *)&sasl->context, sasl->server, &mechanism, flags,
        0, NULL, &input, NULL, &output, NULL, NULL);
    append_output(answer, &output);
    sasl->has_context = !(major & GSS_S_CONTINUE_NEEDED);
    return check(major, &minor, error);
}

void sasl_close(Sasl *sasl) {
    OM_uint32 minor;
    if (sasl->digest)
        digest_close(sasl->digest);
    sasl->digest = NULL;
    if (sasl->context)
        gss.gss_delete_sec_context(&minor, (gss_ctx_id_t *)&sasl->context, NULL);
    if (sasl->credentials)
        gss.gss_release_cred(&minor, (gss_cred_id_t *)&sasl->credentials);
    if (sasl->server)
        gss.gss_release_name(&minor, (gss_name_t *)&sasl->server);
}
