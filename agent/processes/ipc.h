/* Calls to a runtime's diagnostics socket. A call is one connection, one request and one reply.
 * Nothing here blocks but ipc_wait, and that has a deadline. A call belongs to one thread. */
#pragma once

#include "agent/processes/ipc_message.h"

enum ipc_state {
    IPC_WAITING,
    IPC_ANSWERED,
    IPC_GONE,    /* nobody listens: a killed process leaves its socket behind */
    IPC_DENIED,  /* the socket is another user's */
    IPC_STALLED, /* no answer in time */
    IPC_BROKEN   /* closed early, or not the protocol */
};

struct ipc_call {
    enum ipc_state state;
    struct ipc_reply reply; /* once answered; valid until ipc_end */
    int peer_pid;           /* in our PID namespace; 0 if it is outside that */
    int fd; /* stays open once IPC_COLLECT_TRACING2 is answered, as the stream follows */

    enum ipc_command command;
    int cause;
    struct writer received;
};

/* Connects and sends. `arguments` is the request's payload, or NULL. A failure shows in `state`.
 * Every call that was started must be ended. */
void ipc_start(struct ipc_call *call, const char *folder, const char *socket_name,
               enum ipc_command command, const struct writer *arguments);

/* Waits for all the calls at once. Those still unanswered at the deadline, or when `cancel_fd`
 * (-1 for none) becomes readable, are IPC_STALLED. */
void ipc_wait(struct ipc_call *calls, size_t count, int64_t deadline_ns, int cancel_fd);

/* Sets an error that says why a call was not answered, and what to change. Returns false. */
bool ipc_explain(const struct ipc_call *call, const char *folder, const char *socket_name,
                 struct error *err);

void ipc_end(struct ipc_call *call);
