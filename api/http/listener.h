/* The listening TCP socket. */
#pragma once

#include "profiler/shared/base/error.h"

#include <stdint.h>

struct listener {
    int fd;         /* -1 for none */
    char host[256]; /* by which a client on this machine reaches it: loopback for 0.0.0.0 and :: */
    uint16_t port;  /* the real one, also when 0 was asked for */
};

/* Connects to a server on this machine that listens on `address`. Returns a non-blocking socket,
 * or -1. */
MUST_USE int listener_connect(const char *address, int64_t deadline_ns, struct error *err);

/* `address` is HOST:PORT, with an IPv6 address in brackets. The caller closes out->fd. */
MUST_USE bool listener_open(struct listener *out, const char *address, struct error *err);
