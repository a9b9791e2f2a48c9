/* Framed messages over a Unix stream socket, each with at most one descriptor.
 * Every descriptor made here is non-blocking and closed on exec. Nothing raises SIGPIPE. */
#pragma once

#include "profiler/shared/base/error.h"
#include "profiler/shared/base/writer.h"

enum {
    CHANNEL_MAX_PAYLOAD_BYTES = 8 << 20
};

/* Both return a socket, or -1 with errno set. The folder's path may be of any length. */
int channel_listen(const char *dir, const char *name);
int channel_connect(const char *dir, const char *name);

/* Limits a wait. `cancel_fd`, unless it is -1, ends the wait by becoming readable. */
struct channel_limit {
    int64_t deadline_ns;
    int cancel_fd;
};

/* Waits for poll `events` on `fd`. Fails with ERR_TIMEOUT, also when cancelled. */
MUST_USE bool channel_wait(int fd, short events, struct channel_limit limit, struct error *err);

struct message {
    uint32_t type; /* enum message_type */
    uint32_t id;   /* a reply repeats its request's */
    struct writer payload;
    int fd; /* -1 for none */
};

#define MESSAGE_EMPTY ((struct message){.fd = -1})

/* Frees the payload, closes the descriptor and leaves MESSAGE_EMPTY. */
void message_clear(struct message *message);

/* After a failure the stream is out of step, so close it. The message stays the caller's. */
MUST_USE bool channel_send(int socket, const struct message *message, struct channel_limit limit,
                           struct error *err);

/* Replaces *message, which must be initialised. A closed peer is ERR_NOT_FOUND. Poll for input
 * first to wait without harm: a timeout in the middle of a message leaves the stream out of step.
 */
MUST_USE bool channel_receive(int socket, struct message *message, struct channel_limit limit,
                              struct error *err);
