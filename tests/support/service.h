/* The web service in tests/apps/service, with its database. It has MVC controllers and minimal
 * APIs, EF Core, Npgsql, HttpClient, Serilog and a BackgroundService, and its own code is
 * `Depot.*`.
 *
 *     struct service *service = service_start(NULL);
 *     struct sidecar *sidecar = sidecar_start(service->app);
 *     ...
 *     assert_string_equal(service_get(service, "/mvc/gross?cents=100"), "200 120");
 *
 * A tour is one request of every kind, and calls every method that the service counts. */
#pragma once

#include "tests/support/app.h"
#include "tests/support/json.h"
#include "tests/support/postgres.h"

struct service {
    struct app *app; /* Program.cs has its commands */
    struct postgres *postgres;
    struct child *load;
    const char *url;
    const char *tour_path; /* the tour as a script for wrk */
};

/* Returns once it has served so many tours that the JIT has nothing more to optimize, which takes
 * some seconds. The load has then stopped. `environment` is a list of NAME=VALUE, or NULL. */
struct service *service_start(const char *const *environment);

/* Returns the reply's status, a blank and its body. */
const char *service_get(const struct service *service, const char *path);
/* The same, and sets `*timing` to the service's own `elapsed_ns` for the request, and its
 * `compiling_ns`, which is the part of that time that its threads spent in the JIT. */
const char *service_get_timed(struct service *service, const char *path, json_t **timing);

/* Makes one tour. Each reply must be the right one, byte for byte. */
void service_tour(const struct service *service);

/* Has wrk make tours on this many connections, and check each reply in the same way. */
void service_start_load(struct service *service, int connections);
/* No reply may have been wrong or missing. */
void service_stop_load(struct service *service);
/* Waits until the load has made requests enough for this many more tours. */
void service_await_tours(struct service *service, int count);

/* Holds new requests back, waits until no other is at work, and returns the service's own counts of
 * its calls. They stay true until the release. */
json_t *service_hold(struct service *service);
void service_release(struct service *service);
/* The key in those counts for a method, as clrprobe names it. */
const char *service_counter_name(const char *method);
