#include "tests/support/bakery.h"

#include "tests/support/fixture.h"

#include <stdlib.h>

enum {
    NEIGHBOUR_RUNTIME = 10,
    /* As in service.c: the JIT has finished when it is idle for more than 30 calls and 100 ms. It
     * is also idle before it begins to count calls, which the first use of any method puts off. */
    SETTLED_REQUESTS = 40,
    SETTLED_MS = 1000,
    MAX_STRAGGLERS = 20,
    MAX_WARM_UP_MS = 240 * 1000,
};

static const char *schema(void)
{
    return textf("CREATE TABLE orders (id int PRIMARY KEY, customer text NOT NULL);"
                 "INSERT INTO orders SELECT n, 'Ada' FROM generate_series(1, %d) n;"
                 "CREATE TABLE lines (id serial PRIMARY KEY, order_id int NOT NULL);"
                 "INSERT INTO lines (order_id) SELECT id FROM orders;"
                 "CREATE TABLE members (id serial PRIMARY KEY, name text, password text);"
                 "ALTER DATABASE postgres SET log_statement = 'all';",
                 BAKERY_ORDERS);
}

struct bakery *bakery_start(void)
{
    struct bakery *bakery = fixture_allocate(sizeof *bakery);
    bakery->postgres = postgres_start();
    postgres_run(bakery->postgres, schema());
    bakery->mariadb = mariadb_start();
    /* Optimizing the neighbour would only take the processor from the bakery. */
    bakery->neighbour = app_start("neighbour", .runtime = NEIGHBOUR_RUNTIME,
                                  .environment = LIST("DOTNET_TC_CallCounting=0"));
    bakery->neighbour_url = app_ask(bakery->neighbour, "Url");
    bakery->log_folder = fixture_folder("logs");
    bakery->app =
        app_start(textf("bakery_%d", fixture_runtime),
                  .environment = LIST(textf("Postgres=%s", bakery->postgres->connection_string),
                                      textf("MariaDb=%s", bakery->mariadb->connection_string),
                                      textf("Neighbour=%s", bakery->neighbour_url),
                                      textf("LogFolder=%s", bakery->log_folder)));
    return bakery;
}

struct host *bakery_open(struct bakery *bakery, const char *logging)
{
    char *urls = textf("%s", app_ask(bakery->app, "Open %s", logging));
    struct host *hosts = fixture_allocate(2 * sizeof *hosts);
    for (int i = 0; i < 2; i++)
        hosts[i] = (struct host){bakery, logging, strsep(&urls, " "), i + 1, &hosts[1]};
    assert_non_null(hosts[1].url);
    return hosts;
}

static long compiled_methods(const struct host *host)
{
    return strtol(app_ask(host->bakery->app, "CompiledMethods"), NULL, 10);
}

/* Returns how many methods were compiled in one more period. */
static long count_compilations(const struct host *const *hosts, size_t count)
{
    long before = compiled_methods(hosts[0]);
    for (int64_t end_ns = clock_deadline_ns(SETTLED_MS); clock_ms_until(end_ns) > 0;) {
        for (size_t i = 0; i < count; i++) {
            host_get_many(hosts[i], "/work/#", SETTLED_REQUESTS / 2, 200);
            host_get_many(hosts[i]->over_http2, "/work/#", SETTLED_REQUESTS / 2, 200);
        }
    }
    return compiled_methods(hosts[0]) - before;
}

void bakery_warm_up(const struct host *const *hosts, size_t count)
{
    int64_t deadline_ns = clock_deadline_ns(MAX_WARM_UP_MS);
    for (long compiled; (compiled = count_compilations(hosts, count)) > MAX_STRAGGLERS;) {
        if (clock_ms_until(deadline_ns) == 0)
            failf("the JIT is still at work: it compiled %ld more methods", compiled);
    }
}

json_t *host_send(const struct host *host, const char *verb, const char *path, const char *body)
{
    return doc_parse(app_ask(host->bakery->neighbour, "Send %d %s %s%s %s", host->http_version,
                             verb, host->url, path, body));
}

json_t *host_get(const struct host *host, const char *path_format, ...)
{
    const char *path;
    FORMAT_ARGUMENTS(path, path_format);
    return host_send(host, "GET", path, "");
}

json_t *host_call_grpc(const struct host *host, const char *path, const char *message)
{
    return doc_parse(
        app_ask(host->bakery->neighbour, "Call %s%s %s", host->over_http2->url, path, message));
}

json_t *host_get_together(const struct host *host, const char *path, int count)
{
    return doc_parse(app_ask(host->bakery->neighbour, "Together %d %s%s %d", host->http_version,
                             host->url, path, count));
}

void host_get_many(const struct host *host, const char *path, int count, int status)
{
    const char *statuses = app_ask(host->bakery->neighbour, "Many %d %s%s %d", host->http_version,
                                   host->url, path, count);
    assert_json(doc_parse(statuses), "", "{'%d':%d}", status, count);
}

void host_begin_held(const struct host *host)
{
    struct app *neighbour = host->bakery->neighbour;
    wait_until(strcmp(app_ask(neighbour, "Holding"), "0") == 0);
    app_expect(neighbour, textf("Begin %d %s/call?path=/hold", host->http_version, host->url),
               "ok");
    wait_until(strcmp(app_ask(neighbour, "Holding"), "1") == 0);
}
