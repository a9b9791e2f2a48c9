#include "api/client/endpoint.h"

#include "profiler/shared/base/reader.h"

#include <curl/curl.h>
#include <netdb.h>
#include <stdio.h>

#define DEFAULT_PORT "52380"

struct url_parts {
    char *scheme, *host, *port, *path;
};

/* A URL with a scheme has that scheme's port, as for any other client. */
static bool split_url(const char *url, struct url_parts *parts, struct error *err)
{
    CURLU *parsed = curl_url();
    unsigned port_flags = strstr(url, "://") ? CURLU_DEFAULT_PORT : 0;
    bool is_valid = parsed && strlen(url) < ENDPOINT_URL_BYTES / 2 &&
                    curl_url_set(parsed, CURLUPART_URL, url,
                                 CURLU_DEFAULT_SCHEME | CURLU_DISALLOW_USER) == CURLUE_OK &&
                    curl_url_get(parsed, CURLUPART_SCHEME, &parts->scheme, 0) == CURLUE_OK &&
                    curl_url_get(parsed, CURLUPART_HOST, &parts->host, 0) == CURLUE_OK &&
                    curl_url_get(parsed, CURLUPART_PATH, &parts->path, 0) == CURLUE_OK;
    if (is_valid)
        curl_url_get(parsed, CURLUPART_PORT, &parts->port, port_flags);
    curl_url_cleanup(parsed);
    if (!is_valid)
        return error_set(err, ERR_INVALID,
                         "--agent takes an address such as https://shop:" DEFAULT_PORT
                         ", with no user or password");
    return strcmp(parts->scheme, "https") == 0 ||
           error_set(err, ERR_INVALID, "an agent speaks only HTTPS; write https://, not %.20s://",
                     parts->scheme);
}

static bool add_once(struct endpoints *list, const struct endpoint *endpoint, struct error *err)
{
    FOR_EACH (other, list)
        if (strcmp(other->name, endpoint->name) == 0 &&
            (*endpoint->address || strcmp(other->url, endpoint->url) == 0))
            return true;
    if (list->count == ENDPOINTS_MAX)
        return error_set(err, ERR_TOO_LARGE, "a command asks at most %d agents", ENDPOINTS_MAX);
    vector_add(list, *endpoint);
    return !list->failed || error_out_of_memory(err);
}

static size_t count_in_family(const struct addrinfo *addresses, int family)
{
    size_t count = 0;
    for (; addresses; addresses = addresses->ai_next)
        count += addresses->ai_family == family;
    return count;
}

/* A host with both IPv4 and IPv6 has two addresses for each agent, so only one family counts. */
static bool add_addresses(struct endpoints *list, struct endpoint endpoint, const char *port,
                          const struct addrinfo *addresses, struct error *err)
{
    size_t v4_count = count_in_family(addresses, AF_INET);
    size_t v6_count = count_in_family(addresses, AF_INET6);
    if (v4_count <= 1 && v6_count <= 1)
        return add_once(list, &endpoint, err);
    bool is_v6 = v6_count > v4_count;
    for (const struct addrinfo *each = addresses; each; each = each->ai_next) {
        char host[INET6_ADDRSTRLEN];
        if (each->ai_family != (is_v6 ? AF_INET6 : AF_INET) ||
            getnameinfo(each->ai_addr, each->ai_addrlen, host, sizeof host, NULL, 0,
                        NI_NUMERICHOST) != 0)
            continue;
        snprintf(endpoint.address, sizeof endpoint.address, is_v6 ? "[%s]" : "%s", host);
        snprintf(endpoint.name, sizeof endpoint.name, "%s:%s", endpoint.address, port);
        if (!add_once(list, &endpoint, err))
            return false;
    }
    return true;
}

/* A host that is not found is one agent, whose first request then fails and says so. */
static bool add_host(struct endpoints *list, const struct url_parts *parts,
                     const struct client_credentials *credentials, struct error *err)
{
    const char *port = parts->port ? parts->port : DEFAULT_PORT;
    size_t path_bytes = strlen(parts->path);
    while (path_bytes > 0 && parts->path[path_bytes - 1] == '/')
        path_bytes--;
    struct endpoint endpoint = {.credentials = credentials};
    snprintf(endpoint.name, sizeof endpoint.name, "%s:%s%.*s", parts->host, port, (int)path_bytes,
             parts->path);
    snprintf(endpoint.url, sizeof endpoint.url, "https://%s:%s%.*s", parts->host, port,
             (int)path_bytes, parts->path);

    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
    struct addrinfo *addresses = NULL;
    if (getaddrinfo(parts->host, NULL, &hints, &addresses) != 0)
        return add_once(list, &endpoint, err);
    bool added = add_addresses(list, endpoint, port, addresses, err);
    freeaddrinfo(addresses);
    return added;
}

bool endpoints_add(struct endpoints *list, const char *url,
                   const struct client_credentials *credentials, struct error *err)
{
    struct url_parts parts = {0};
    bool added = split_url(url, &parts, err) && add_host(list, &parts, credentials, err);
    curl_free(parts.scheme);
    curl_free(parts.host);
    curl_free(parts.port);
    curl_free(parts.path);
    return added;
}
