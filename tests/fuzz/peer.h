// Stands in for the other side of every socket, so that nothing is ever connected to.
#pragma once

#include "base/bytes.h"

// What it is to send: packets, with "\n--\n" between them. After the last it hangs up.
void peer_start(Bytes packets);
