/* The agent of a command's data folder. Where none runs, the command starts one in a child process,
 * with no port, token or certificate. Other commands share that one, and it ends with the last of
 * them, however they end: each holds a shared lock on the folder, which the child waits to get. */
#pragma once

#include "agent/cli/flags.h"
#include "api/client/endpoint.h"

#include <sys/types.h>

/* A zeroed one may be closed. */
struct folder_agent {
    bool is_open;
    int folder_fd;
    pid_t child; /* or 0 */
};

/* Call it before any thread starts. Close it either way. */
MUST_USE bool folder_agent_open(struct folder_agent *agent, const struct flags *flags,
                                struct endpoint *endpoint, struct error *err);
/* Waits for the child's end, unless other commands still use it. */
void folder_agent_close(struct folder_agent *agent);
