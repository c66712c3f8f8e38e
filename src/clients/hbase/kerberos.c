#include "clients/hbase/kerberos.h"

#include "base/wire.h"

enum {
    SWITCH_TO_SIMPLE = -88,  // in the place of a token's length
    LONGEST_TOKEN = 1 << 30, // it wraps a whole reply
};

typedef struct Negotiation {
    Kerberos *kerberos;
    const HBaseConfig *config;
    Socket *socket;
    Deadline deadline;
    Failure *failure;
} Negotiation;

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

static bool send_token(Socket *socket, Buffer *token, Deadline deadline, Error *error) {
    uint32_t length = __builtin_bswap32((uint32_t)(token->length - sizeof length));
    memcpy(token->data, &length, sizeof length);
    return socket_send(socket, buffer_bytes(token), deadline, error);
}

// Leaves room for its length.
static Buffer *start_token(Buffer *token) {
    token->length = 0;
    wire_write_big_endian(token, 0, 4);
    return token;
}

bool kerberos_send(Kerberos *kerberos, Socket *socket, Bytes bytes, Deadline deadline,
                   Error *error) {
    while (bytes.length) {
        Bytes part = {bytes.data, min_size(bytes.length, SASL_MOST_WRAPPED_BYTES)};
        if (!sasl_wrap(&kerberos->sasl, part, start_token(&kerberos->outgoing), error) ||
            !send_token(socket, &kerberos->outgoing, deadline, error))
            return false;
        bytes = bytes_after(bytes, part.length);
    }
    return true;
}

bool kerberos_receive(Kerberos *kerberos, Socket *socket, Buffer *buffer, Deadline deadline,
                      Error *error) {
    int32_t length;
    return receive_integer(socket, &length, deadline, error) &&
           receive_token(kerberos, socket, length, deadline, error) &&
           sasl_unwrap(&kerberos->sasl, buffer_bytes(&kerberos->token), buffer, error);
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
        return error_set(error, "%s:%d refused our %s: %s", ADDRESS_FORMAT(*server),
                         self->config->token ? "delegation token" : "Kerberos ticket",
                         buffer_text(&self->kerberos->token));
    self->kerberos->was_declined = length == SWITCH_TO_SIMPLE;
    if (!self->kerberos->was_declined || self->config->may_skip_kerberos)
        return true;
    error_format(error, "%s:%d does not use Kerberos", ADDRESS_FORMAT(*server));
    return error_hint(error, "set hbase.security.authentication to simple.");
}

static bool exchange_tokens(Negotiation *self) {
    Kerberos *kerberos = self->kerberos;
    Error *error = self->failure->error;
    while (!kerberos->sasl.is_complete && !kerberos->was_declined) {
        if (!sasl_step(&kerberos->sasl, buffer_bytes(&kerberos->token),
                       start_token(&kerberos->outgoing), error))
            return error_prefix(error, "%s:%d", ADDRESS_FORMAT(self->socket->address));
        if (kerberos->sasl.is_complete && kerberos->sasl.digest)
            break;
        if (!send_token(self->socket, &kerberos->outgoing, self->deadline, error))
            return failure_set(self->failure, REMEDY_RECONNECT);
        if (!kerberos->sasl.is_complete && !receive_challenge(self))
            return false;
    }
    return true;
}

bool kerberos_negotiate(Kerberos *kerberos, const HBaseConfig *config, const char *principal,
                        Socket *socket, Deadline deadline, Failure *failure) {
    SaslOptions options = {principal,      socket->address.host, config->principal,
                           config->keytab, config->protection,   config->token};
    failure_set(failure, REMEDY_NONE);
    if (!sasl_open(&kerberos->sasl, deadline.context, &options, failure->error))
        return !*failure->error->hint &&
               error_hint(failure->error, "run kinit, or set hbase.client.keytab.file and "
                                          "hbase.client.keytab.principal.");
    return exchange_tokens(&(Negotiation){kerberos, config, socket, deadline, failure});
}

void kerberos_free(Kerberos *kerberos) {
    sasl_close(&kerberos->sasl);
    buffer_free(&kerberos->token);
    buffer_free(&kerberos->outgoing);
}
