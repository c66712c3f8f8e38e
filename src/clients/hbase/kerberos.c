#include "clients/hbase/kerberos.h"

#include "base/library.h"
#include "base/wire.h"

#include <gssapi/gssapi_ext.h>
#include <stdio.h>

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

static Library library = {.file = "libgssapi_krb5.so.2",
                          .purpose = "speaks Kerberos",
                          .hint = "install libgssapi-krb5-2.",
                          .names = (const char *[]){GSS_FUNCTIONS(LIBRARY_NAME) NULL},
                          .pointers = &gss};

// 1.2.840.113554.1.2.2, and below it the type of a principal's name.
static gss_OID_desc mechanism = {9, "\x2a\x86\x48\x86\xf7\x12\x01\x02\x02"};
static gss_OID_desc principal_type = {10, "\x2a\x86\x48\x86\xf7\x12\x01\x02\x02\x01"};

enum {
    LAYER_NONE = 1,
    LAYER_INTEGRITY = 2,
    LAYER_PRIVACY = 4,
    SWITCH_TO_SIMPLE = -88,  // in the place of a token's length
    WRAPPED_BYTES = 60000,   // Java takes tokens of up to 64 KiB
    LONGEST_TOKEN = 1 << 30, // it wraps a whole reply
};

typedef struct Negotiation {
    Kerberos *kerberos;
    const HBaseConfig *config;
    Socket *socket;
    Deadline deadline;
    Failure *failure;
    gss_name_t server;
    gss_name_t client;
    gss_cred_id_t credentials;
} Negotiation;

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

static bool receive_integer(Socket *socket, int32_t *value, Deadline deadline, Error *error) {
    char bytes[4] = {0};
    bool is_read = socket_receive(socket, bytes, sizeof bytes, deadline, error);
    *value = (int32_t)wire_read_big_endian(&(WireReader){.bytes = {bytes, 4}}, 4);
    return is_read;
}

static bool receive_token(Kerberos *kerberos, Socket *socket, int32_t length, Deadline deadline,
                          Error *error) {
    if (length < 0 || length > LONGEST_TOKEN)
        return error_set(error, "%s:%d does not speak SASL", ADDRESS_FORMAT(socket->address));
    kerberos->token.length = 0;
    char *token = buffer_reserve(&kerberos->token, (size_t)length);
    kerberos->token.length = (size_t)length;
    return socket_receive(socket, token, (size_t)length, deadline, error);
}

// Also frees the token.
static bool send_token(Kerberos *kerberos, Socket *socket, gss_buffer_desc *token,
                       Deadline deadline, Error *error) {
    kerberos->token.length = 0;
    wire_write_big_endian(&kerberos->token, token->length, 4);
    buffer_append(&kerberos->token, (Bytes){token->value, token->length});
    gss.gss_release_buffer(&(OM_uint32){0}, token);
    return socket_send(socket, buffer_bytes(&kerberos->token), deadline, error);
}

bool kerberos_send(Kerberos *kerberos, Socket *socket, Bytes bytes, Deadline deadline,
                   Error *error) {
    while (bytes.length) {
        gss_buffer_desc plain = view_of((Bytes){bytes.data, min_size(bytes.length, WRAPPED_BYTES)});
        gss_buffer_desc token;
        OM_uint32 minor;
        OM_uint32 major = gss.gss_wrap(&minor, kerberos->context, kerberos->encrypts,
                                       GSS_C_QOP_DEFAULT, &plain, NULL, &token);
        if (!check(major, &minor, error) || !send_token(kerberos, socket, &token, deadline, error))
            return false;
        bytes = bytes_after(bytes, plain.length);
    }
    return true;
}

static bool unwrap(Kerberos *kerberos, Buffer *buffer, Error *error) {
    gss_buffer_desc token = view_of(buffer_bytes(&kerberos->token));
    gss_buffer_desc plain;
    OM_uint32 minor;
    int was_encrypted;
    OM_uint32 major =
        gss.gss_unwrap(&minor, kerberos->context, &token, &plain, &was_encrypted, NULL);
    if (!check(major, &minor, error))
        return false;
    buffer_append(buffer, (Bytes){plain.value, plain.length});
    gss.gss_release_buffer(&minor, &plain);
    return (major == GSS_S_COMPLETE && was_encrypted >= kerberos->encrypts) ||
           error_set(error, "Kerberos: a reply was out of order, or not encrypted");
}

bool kerberos_receive(Kerberos *kerberos, Socket *socket, Buffer *buffer, Deadline deadline,
                      Error *error) {
    int32_t length;
    return receive_integer(socket, &length, deadline, error) &&
           receive_token(kerberos, socket, length, deadline, error) &&
           unwrap(kerberos, buffer, error);
}

static bool import_name(const char *text, gss_name_t *name, Error *error) {
    gss_buffer_desc view = view_of(bytes_of(text));
    OM_uint32 minor;
    return check(gss.gss_import_name(&minor, &view, &principal_type, name), &minor, error);
}

static bool name_server(Negotiation *self, const char *principal) {
    Arena *arena = arena_create();
    const char *host = strstr(principal, "_HOST");
    if (host)
        principal = arena_format(arena, "%.*s%s%s", (int)(host - principal), principal,
                                 arena_copy_lower(arena, bytes_of(self->socket->address.host)),
                                 host + strlen("_HOST"));
    bool is_named = import_name(principal, &self->server, self->failure->error);
    arena_destroy(arena);
    return is_named;
}

// Each connection looks again, so it finds a cache that was renewed meanwhile. With a keytab the
// library keeps the tickets in memory, and gets new ones when half of their time has gone.
static bool acquire_credentials(Negotiation *self) {
    const HBaseConfig *config = self->config;
    Error *error = self->failure->error;
    if (*config->principal && !import_name(config->principal, &self->client, error))
        return false;
    if (*config->keytab &&
        !context_allows(self->deadline.context, ACCESS_READ_PATH, config->keytab, error))
        return false;
    char cache[1024];
    snprintf(cache, sizeof cache, "MEMORY:osmia %s %s", config->principal, config->keytab);
    gss_key_value_element_desc places[] = {{"client_keytab", config->keytab}, {"ccache", cache}};
    gss_key_value_set_desc store = {COUNT_OF(places), places};
    OM_uint32 minor;
    OM_uint32 major = gss.gss_acquire_cred_from(
        &minor, self->client, GSS_C_INDEFINITE, &(gss_OID_set_desc){1, &mechanism}, GSS_C_INITIATE,
        *config->keytab ? &store : NULL, &self->credentials, NULL, NULL);
    return check(major, &minor, error) ||
           error_hint(error, "run kinit, or set hbase.client.keytab.file and "
                             "hbase.client.keytab.principal.");
}

static bool receive_sized(Negotiation *self, int32_t *length) {
    Error *error = self->failure->error;
    return (receive_integer(self->socket, length, self->deadline, error) &&
            (*length == SWITCH_TO_SIMPLE ||
             receive_token(self->kerberos, self->socket, *length, self->deadline, error))) ||
           failure_set(self->failure, REMEDY_RECONNECT);
}

// A status, and then a token, or the class and the message of an exception.
static bool receive_challenge(Negotiation *self) {
    Error *error = self->failure->error;
    const Address *server = &self->socket->address;
    int32_t status;
    int32_t length;
    if (!receive_integer(self->socket, &status, self->deadline, error))
        return failure_set(self->failure, REMEDY_RECONNECT);
    if (!receive_sized(self, &length) || (status && !receive_sized(self, &length)))
        return false;
    if (status)
        return error_set(error, "%s:%d refused our Kerberos ticket: %s", ADDRESS_FORMAT(*server),
                         buffer_text(&self->kerberos->token));
    self->kerberos->was_declined = length == SWITCH_TO_SIMPLE;
    if (!self->kerberos->was_declined || self->config->may_skip_kerberos)
        return true;
    error_format(error, "%s:%d does not use Kerberos", ADDRESS_FORMAT(*server));
    return error_hint(error, "set hbase.security.authentication to simple.");
}

static bool establish_context(Negotiation *self) {
    Kerberos *kerberos = self->kerberos;
    Error *error = self->failure->error;
    OM_uint32 flags = GSS_C_MUTUAL_FLAG | GSS_C_SEQUENCE_FLAG | GSS_C_INTEG_FLAG | GSS_C_CONF_FLAG;
    OM_uint32 major = GSS_S_CONTINUE_NEEDED;
    while (major & GSS_S_CONTINUE_NEEDED && !kerberos->was_declined) {
        gss_buffer_desc challenge = view_of(buffer_bytes(&kerberos->token));
        gss_buffer_desc token;
        OM_uint32 minor;
        major = gss.gss_init_sec_context(
            &minor, self->credentials, (gss_ctx_id_t *)&kerberos->context, self->server, &mechanism,
            flags, 0, NULL, &challenge, NULL, &token, NULL, NULL);
        if (!check(major, &minor, error))
            return false;
        if (!send_token(kerberos, self->socket, &token, self->deadline, error))
            return failure_set(self->failure, REMEDY_RECONNECT);
        if (!receive_challenge(self))
            return false;
    }
    return true;
}

// The strongest that the server offers, if that is no weaker than the weakest in the config.
static int choose_layer(const char *protection, int offered) {
    int least = strcasestr(protection, "integrity") ? LAYER_INTEGRITY : LAYER_PRIVACY;
    if (strcasestr(protection, "auth"))
        least = LAYER_NONE;
    for (int layer = LAYER_PRIVACY; layer >= least; layer /= 2) {
        if (offered & layer)
            return layer;
    }
    return 0;
}

static bool agree_on_layer(Negotiation *self) {
    Kerberos *kerberos = self->kerberos;
    Error *error = self->failure->error;
    Buffer offer = {0};
    bool is_read = unwrap(kerberos, &offer, error);
    int layer = choose_layer(self->config->protection, offer.length ? offer.data[0] : 0);
    buffer_free(&offer);
    if (!is_read)
        return false;
    if (!layer)
        return error_set(error, "%s:%d offers less protection than hbase.rpc.protection, \"%s\"",
                         ADDRESS_FORMAT(self->socket->address), self->config->protection);
    // The layer, and three bytes for the longest token that we take.
    char longest = layer == LAYER_NONE ? '\0' : '\xFF';
    char choice[] = {(char)layer, longest, longest, longest};
    if (!kerberos_send(kerberos, self->socket, (Bytes){choice, 4}, self->deadline, error))
        return failure_set(self->failure, REMEDY_RECONNECT);
    kerberos->wraps = layer != LAYER_NONE;
    kerberos->encrypts = layer == LAYER_PRIVACY;
    return true;
}

bool kerberos_negotiate(Kerberos *kerberos, const HBaseConfig *config, const char *principal,
                        Socket *socket, Deadline deadline, Failure *failure) {
    failure_set(failure, REMEDY_NONE);
    if (!library_load(&library, failure->error))
        return false;
    Negotiation self = {kerberos, config, socket, deadline, failure, NULL, NULL, NULL};
    bool is_agreed = name_server(&self, principal) && acquire_credentials(&self) &&
                     establish_context(&self) && (kerberos->was_declined || agree_on_layer(&self));
    OM_uint32 minor;
    gss.gss_release_name(&minor, &self.server);
    gss.gss_release_name(&minor, &self.client);
    gss.gss_release_cred(&minor, &self.credentials);
    return is_agreed;
}

void kerberos_free(Kerberos *kerberos) {
    if (kerberos->context)
        gss.gss_delete_sec_context(&(OM_uint32){0}, (gss_ctx_id_t *)&kerberos->context, NULL);
    buffer_free(&kerberos->token);
}
