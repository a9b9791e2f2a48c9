/* The web service in tests/apps/bakery, with its databases and its neighbour, which is both its
 * client and the service that it calls.
 *
 *     struct bakery *bakery = bakery_start();
 *     struct host *host = bakery_open(bakery, "Console");
 *     assert_json_has(host_get(host, "/lambda/1"), "", "{'status':200,'body':'lambda 1'}");
 */
#pragma once

#include "tests/support/app.h"
#include "tests/support/json.h"
#include "tests/support/mariadb.h"
#include "tests/support/postgres.h"

enum {
    BAKERY_ORDERS = 20
};

struct bakery {
    struct app *app, *neighbour; /* each Program.cs has its commands */
    struct postgres *postgres;   /* logs each statement */
    struct mariadb *mariadb;
    const char *neighbour_url, *log_folder;
};

/* One of the bakery's web servers, over one version of HTTP. */
struct host {
    struct bakery *bakery;
    const char *logging, *url;
    int http_version;
    struct host *over_http2;
};

/* It has no host yet, so ASP.NET Core and the libraries are not loaded. */
struct bakery *bakery_start(void);
/* `logging` is "Off", "Console", "Serilog" or "Both". Returns the host over HTTP/1.1. */
struct host *bakery_open(struct bakery *bakery, const char *logging);
/* Asks these hosts for /work until the JIT has optimized all that this runs. */
void bakery_warm_up(const struct host *const *hosts, size_t count);

/* These return the reply as {status, body, headers, elapsed_ns}. A body is JSON with no blanks. */
PRINTF_LIKE(2, 3) json_t *host_get(const struct host *host, const char *path_format, ...);
json_t *host_send(const struct host *host, const char *verb, const char *path, const char *body);
/* Returns {status, grpc_status, messages}. */
json_t *host_call_grpc(const struct host *host, const char *path, const char *message);

/* In these `#` in the path stands for the request's number, from 1. */
/* Sends all at once, and returns the list of their replies. */
json_t *host_get_together(const struct host *host, const char *path, int count);
/* Sends a few at a time. Each must get this status. */
void host_get_many(const struct host *host, const char *path, int count, int status);

/* Returns once the request is waiting for the neighbour, whose commands `Release`, `Finish` and
 * `GiveUp` then end it. */
void host_begin_held(const struct host *host);
