/* The diagnostic port: a socket to which runtimes connect (DOTNET_DiagnosticPorts). Each keeps one
 * connection open for the next command, and makes another when that is used up. A runtime on the
 * port has a socket name that no file has, so the rest of the agent treats it as any other.
 * An agent has at most one port. Any thread may call. */
#pragma once

#include "agent/processes/discovery.h"

/* Whoever wants to start captures before an app's own code runs. It is called on the port's
 * threads.
 */
struct port_greeter {
    bool (*is_interested)(void *context);
    /* That process is listed by now, and waits for MESSAGE_LET_START. */
    void (*greet)(void *context, const char *id);
    void *context;
};

/* Runtimes that wait at start-up get `library` as their profiler, and are resumed. */
MUST_USE bool port_open(const char *path, struct reader library, struct port_greeter greeter,
                        struct error *err);
void port_close(void); /* also if it is not open */

/* Both are absolute, and NULL unless it is open. */
const char *port_path(void);
const char *port_folder(void);

/* Appends the socket name of each runtime that is connected, as a string. */
void port_list(struct writer *socket_names);
/* Whether the process of this id has come to the port, and has yet to be resumed. */
bool port_is_starting(const char *id);
bool port_owns(const char *socket_name);

/* As channel_connect, for a name that the port owns. */
int port_connect(const char *socket_name);
