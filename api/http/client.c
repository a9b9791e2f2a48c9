#include "api/http/client.h"

#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>

static void describe_peer(int fd, struct caller *caller)
{
    struct sockaddr_storage peer;
    socklen_t size = sizeof peer;
    if (getpeername(fd, (struct sockaddr *)&peer, &size) != 0 ||
        getnameinfo((struct sockaddr *)&peer, size, caller->address, sizeof caller->address, NULL,
                    0, NI_NUMERICHOST) != 0)
        snprintf(caller->address, sizeof caller->address, "unknown");
}

struct client *client_open(struct services *services, struct MHD_Connection *http)
{
    struct client *client = calloc(1, sizeof *client);
    if (!client)
        return NULL;
    int fd = MHD_get_connection_info(http, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    gnutls_session_t session =
        MHD_get_connection_info(http, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session;
    client->services = services;
    client->http = http;
    client->caller.session = session;
    client->tls_keys = credentials_tls_keys(services->access_control.credentials);
    client->connection = connections_add(&services->connections, fd);
    if (!client->connection || !tls_keys_install(client->tls_keys, session)) {
        client_close(client);
        return NULL;
    }
    describe_peer(fd, &client->caller);
    transport_install(&client->transport, session, fd);
    return client;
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
