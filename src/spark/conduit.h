// Messages to and from the glue in Spark's JVMs. Each is a letter, a length and that many bytes.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

// glue/Message.java has the same letters.
typedef enum MessageKind {
    // To the driver's glue, which ends its reply to each with DONE or FAILED.
    MESSAGE_START = 'S',
    MESSAGE_SHIP = 'A',
    MESSAGE_RUN = 'R',
    MESSAGE_FETCH = 'F',
    MESSAGE_RELEASE = 'X',
    MESSAGE_PING = 'P',
    MESSAGE_CANCEL = 'C', // has no reply of its own
    // To a worker: JOB, TASK, each INPUT with its packets, and DONE.
    MESSAGE_JOB = 'J',
    MESSAGE_TASK = 'T',
    MESSAGE_INPUT = 'I',
    MESSAGE_PACKET = 'D',
    MESSAGE_RECEIPT = 'O',
    MESSAGE_DONE = 'K',
    MESSAGE_FAILED = 'E',
} MessageKind;

// A Java array holds no more than twice this.
enum {
    MESSAGE_MAX_BYTES = 1 << 30
};

typedef struct Message {
    MessageKind kind;
    Bytes body;
} Message;

typedef struct Conduit {
    int input;
    int output;
    bool is_socket;
    Buffer *room; // for the last message that came
} Conduit;

MUST_CHECK bool conduit_send(const Conduit *conduit, MessageKind kind, Bytes body, Error *error);
// Whether a message, or the end, has begun to come within that time.
bool conduit_wait(const Conduit *conduit, int timeout_ms);
// The message lasts until the next.
MUST_CHECK bool conduit_receive(const Conduit *conduit, Message *message, Error *error);

// The fields of a message, as Java's DataInput reads them.
void message_add_number(Buffer *body, size_t number);
void message_add_bytes(Buffer *body, Bytes bytes);
size_t message_first_number(Bytes body);

// A FAILED message holds an error's message, a line with its hint coming first.
Bytes message_of_error(Arena *arena, const Error *error);
bool message_to_error(Bytes body, Error *error);
