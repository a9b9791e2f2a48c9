/* The listening TCP socket. */
#pragma once

#include "profiler/shared/base/error.h"

#include <stdint.h>

struct listener {
    int fd;         /* -1 for none */
    char host[256]; /* by which a client on this machine reaches it: loopback for 0.0.0.0 and :: */
    uint16_t port;  /* the real one, also when 0 was asked for */
};

/* `address` is HOST:PORT, with an IPv6 address in brackets. The caller closes out->fd. */
MUST_USE bool listener_open(struct listener *out, const char *address, struct error *err);
