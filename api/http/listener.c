#include "api/http/listener.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    /* Left to itself, the kernel queues megabytes for each client that has stopped reading. */
    SEND_BUFFER_BYTES = 64 << 10
};

/* Fills out->host and returns the port's digits, or NULL. */
static const char *split_address(const char *address, struct listener *out)
{
    const char *colon = strrchr(address, ':');
    if (!colon)
        return NULL;
    const char *port = colon + 1;
    size_t digits = strspn(port, "0123456789"), size = (size_t)(colon - address);
    if (size >= 2 && address[0] == '[' && colon[-1] == ']') {
        address++;
        size -= 2;
    } else if (memchr(address, ':', size)) {
        return NULL;
    }
    if (size == 0 || size >= sizeof out->host || digits == 0 || port[digits] ||
        strtoul(port, NULL, 10) > UINT16_MAX)
        return NULL;
    snprintf(out->host, sizeof out->host, "%.*s", (int)size, address);
    return port;
}

static bool set_option(int fd, int name, int value)
{
    return setsockopt(fd, SOL_SOCKET, name, &value, sizeof value) == 0;
}

static bool learn_address(struct listener *listener)
{
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } bound = {.v6 = {0}};
    socklen_t size = sizeof bound;
    if (getsockname(listener->fd, &bound.any, &size) != 0)
        return false;
    bool v6 = bound.any.sa_family == AF_INET6;
    listener->port = ntohs(v6 ? bound.v6.sin6_port : bound.v4.sin_port);
    if (v6 ? IN6_IS_ADDR_UNSPECIFIED(&bound.v6.sin6_addr) : bound.v4.sin_addr.s_addr == INADDR_ANY)
        snprintf(listener->host, sizeof listener->host, "%s", v6 ? "::1" : "127.0.0.1");
    return true;
}

/* Returns 0, or the errno. Accepted sockets inherit the buffer's size. */
static int listen_on(const struct addrinfo *address, struct listener *out)
{
    out->fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (out->fd >= 0 && set_option(out->fd, SO_REUSEADDR, 1) &&
        set_option(out->fd, SO_SNDBUF, SEND_BUFFER_BYTES) &&
        bind(out->fd, address->ai_addr, address->ai_addrlen) == 0 &&
        listen(out->fd, SOMAXCONN) == 0 && learn_address(out))
        return 0;
    int cause = errno;
    if (out->fd >= 0)
        close(out->fd);
    out->fd = -1;
    return cause;
}

static const char *describe(int cause)
{
    switch (cause) {
    case EADDRINUSE:
        return "the port is already in use";
    case EADDRNOTAVAIL:
        return "this machine has no such address";
    case EACCES:
        return "this user may not use that port";
    default:
        return strerror(cause);
    }
}

static bool resolve(const char *address, struct listener *out, struct addrinfo **found,
                    struct error *err)
{
    *out = (struct listener){.fd = -1};
    const char *port = split_address(address, out);
    if (!port)
        return error_set(err, ERR_INVALID,
                         "--listen takes HOST:PORT with a port up to 65535, such as "
                         "127.0.0.1:52380, 0.0.0.0:52380 or [::1]:52380, not \"%.300s\"",
                         address);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int failure = getaddrinfo(out->host, port, &hints, found);
    return failure == 0 ||
           error_set(err, ERR_INVALID, "cannot find the host in --listen %.300s: %s", address,
                     gai_strerror(failure));
}

bool listener_open(struct listener *out, const char *address, struct error *err)
{
    struct addrinfo *found = NULL;
    if (!resolve(address, out, &found, err))
        return false;

    /* A name may have an address of a family that is switched off here. A port in use is final,
     * though: two servers must not answer to one name and port. */
    int cause = EADDRNOTAVAIL;
    for (const struct addrinfo *next = found; next && cause != 0 && cause != EADDRINUSE;
         next = next->ai_next)
        cause = listen_on(next, out);
    freeaddrinfo(found);
    return cause == 0 ||
           error_set(err, ERR_INVALID, "cannot listen on %.300s: %s; choose another with --listen",
                     address, describe(cause));
}
