#include "api/http/client.h"

#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void describe_peer(int fd, struct caller *caller)
{
    struct sockaddr_storage peer;
    socklen_t size = sizeof peer;
    if (getpeername(fd, (struct sockaddr *)&peer, &size) != 0 ||
        getnameinfo((struct sockaddr *)&peer, size, caller->address, sizeof caller->address, NULL,
                    0, NI_NUMERICHOST) != 0)
        snprintf(caller->address, sizeof caller->address, "unknown");
}

static void describe_local_peer(int fd, struct caller *caller)
{
    struct ucred peer = {.uid = (uid_t)-1};
    socklen_t size = sizeof peer;
    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size);
    snprintf(caller->address, sizeof caller->address, "local uid %u", peer.uid);
    caller->is_own_user = peer.uid == geteuid() || peer.uid == 0;
}

static bool prepare_tls(struct client *client, gnutls_session_t session)
{
    client->caller.session = session;
    client->tls_keys = credentials_tls_keys(client->services->access_control.credentials);
    if (!tls_keys_install(client->tls_keys, session))
        return false;
    describe_peer(client->transport.fd, &client->caller);
    transport_install(&client->transport, session, client->transport.fd);
    return true;
}

struct client *client_open(struct services *services, struct MHD_Connection *http)
{
    struct client *client = calloc(1, sizeof *client);
    if (!client)
        return NULL;
    int fd = MHD_get_connection_info(http, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    const union MHD_ConnectionInfo *tls =
        MHD_get_connection_info(http, MHD_CONNECTION_INFO_GNUTLS_SESSION);
    *client = (struct client){services, http, connections_add(&services->connections, fd),
                              .transport.fd = fd};
    if (!tls)
        describe_local_peer(fd, &client->caller);
    if (client->connection && (!tls || prepare_tls(client, tls->tls_session)))
        return client;
    client_close(client);
    return NULL;
}

void client_close(struct client *client)
{
    if (!client)
        return;
    if (client->connection)
        connections_remove(&client->services->connections, client->connection);
    tls_keys_release(client->tls_keys);
    free(client);
}
