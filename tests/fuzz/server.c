// What the server's clients send.
#include "server/link.h"
#include "server/protocol.h"
#include "trial.h"

bool try_server(Trial *trial) {
    ServerOptions options = {.most_message_bytes = 1000, .idle_seconds = 1};
    Door door = {.options = &options, .context = trial->context, .password = "secret"};
    Link link = {.door = &door, .arena = trial->arena};
    Bytes message;
    Request request;
    bool is_too_long;
    bool has_answered = false;
    for (bool goes_on = link_greet(&link);
         goes_on && link_receive(&link, &message, &is_too_long);) {
        ThriftWriter writer = {.buffer = buffer_create(trial->arena)};
        if (!request_read(message, trial->arena, &request))
            return error_set(trial->error, "a message is not Thrift");
        reply_failure(&writer, &request,
                      arena_copy_text(trial->arena, handle_in(request.fields, 1).secret));
        has_answered = goes_on = link_send(&link, buffer_bytes(writer.buffer));
    }
    *trial->error = link.error;
    return has_answered && !*link.error.message;
}
