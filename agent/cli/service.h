/* A running agent with its API, for `serve` and for a command that finds no agent. */
#pragma once

#include "agent/cli/credential_files.h"
#include "api/http/listener.h"
#include "api/server.h"

/* In the data folder. Commands reach the API through it. */
#define SERVICE_SOCKET_NAME "agent.socket"

struct service {
    char data_folder[PATH_MAX];
    struct listener listener;
    struct credential_files files;
    struct credentials *credentials;
    struct agent_options agent_options;
    struct agent *agent;
    int local_fd;
    struct server *server;
};

/* All but the data folder and the store's size. It points into `flags`. */
struct agent_options service_options(const struct flags *flags);

/* Call it before any thread starts. The data folder is prepared. `listener` is taken; with an `fd`
 * of -1 there is no HTTPS, no token or certificate is made, and no rule runs. Stop the service
 * either way. */
MUST_USE bool service_start(struct service *service, const struct flags *flags,
                            const char *data_folder, struct listener listener, struct error *err);
/* Returns on SIGINT or SIGTERM. */
void service_run(struct service *service);
void service_stop(struct service *service);
