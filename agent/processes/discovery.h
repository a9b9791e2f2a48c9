/* Finds .NET processes by asking every diagnostics socket who is behind it. It attaches nothing,
 * and deletes nothing. Any thread may call. */
#pragma once

#include "agent/processes/ipc_message.h"

enum {
    DISCOVERY_TIMEOUT_MS = 1000,
    DISCOVERY_STALLED_TIMEOUT_MS = 50, /* for a socket that has just failed to answer in that */
    DISCOVERY_ID_BYTES = 37
};

/* A plain value: copy it freely. */
struct dotnet_process {
    char id[DISCOVERY_ID_BYTES]; /* the runtime's cookie, as a GUID */
    struct runtime_info info;
    char folder[PATH_MAX]; /* that holds its socket, as the agent sees it */
    char socket_name[NAME_MAX + 1];
    int visible_pid; /* in the agent's PID namespace; 0 if it is outside that */
};

struct discovery {
    struct dotnet_process *processes; /* each once, by pid and then by id */
    size_t count;

    struct writer looked_in; /* the folders, as text */
    struct writer obstacles; /* read them with discovery_obstacles */
    bool by_default;
    const char *port; /* on which it also looked, or NULL; borrowed */
};

void discovery_format_id(const uint8_t cookie[IPC_GUID_BYTES], char id[DISCOVERY_ID_BYTES]);

/* Looks on the diagnostic port, in the given folders, and nowhere else. With none, it looks in
 * $TMPDIR or /tmp, and in the temporary folders of all visible processes. The sockets are asked at
 * once, so stalled ones cost DISCOVERY_TIMEOUT_MS together, however many there are. It fails only
 * when out of memory. The caller frees `found` either way. */
MUST_USE bool discovery_run(const char *const *folders, size_t folder_count,
                            struct discovery *found, struct error *err);
/* The same, on the diagnostic port alone. */
MUST_USE bool discovery_run_on_port(struct discovery *found, struct error *err);
void discovery_free(struct discovery *found);

/* An array of struct error, which the caller frees: a diagnosis for each socket and folder that
 * could not be asked and, after a default search, for each visible .NET process with no socket. */
struct writer discovery_obstacles(const struct discovery *found);

/* For when nothing was found: sets an ERR_NOT_FOUND that says where we looked, and what stood
 * in the way or else the likely causes. Returns false. */
bool discovery_explain(const struct discovery *found, struct error *err);

/* For when the wanted process is not among those found: appends to an error the first obstacle,
 * as it has room for one with its fix. False if there is none. */
bool discovery_append_obstacle(const struct discovery *found, struct error *err);
