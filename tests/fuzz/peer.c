// The linker puts each __wrap_ function in place of its namesake.
#include "peer.h"

#include "clients/socket.h"

#include <fcntl.h>
#include <sys/types.h>

#define SEPARATOR "\n--\n"

static Bytes unsent;

void peer_start(Bytes packets) {
    unsent = packets;
}

// poll finds this file always ready.
bool __wrap_socket_connect(Socket *socket, const Address *address, UNUSED Deadline deadline,
                           UNUSED Error *error) {
    *socket = (Socket){true, open("/dev/null", O_RDWR | O_CLOEXEC), *address};
    return true;
}

bool __wrap_socket_is_stale(UNUSED const Socket *socket) {
    return false;
}

bool __wrap_deadline_sleep(UNUSED Deadline deadline, UNUSED Error *error) {
    return true;
}

ssize_t __wrap_send(UNUSED int socket, UNUSED const void *bytes, size_t length, UNUSED int flags) {
    return (ssize_t)length;
}

ssize_t __wrap_recv(UNUSED int socket, void *room, size_t length, UNUSED int flags) {
    if (bytes_start_with(unsent, bytes_of(SEPARATOR)))
        unsent = bytes_after(unsent, strlen(SEPARATOR));
    const char *end = memmem(unsent.data, unsent.length, SEPARATOR, strlen(SEPARATOR));
    length = min_size(length, end ? (size_t)(end - unsent.data) : unsent.length);
    memcpy(room, unsent.data, length);
    unsent = bytes_after(unsent, length);
    return (ssize_t)length;
}
