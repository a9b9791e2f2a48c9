#include "tests/support/service.h"

#include "tests/support/fixture.h"

#include <ctype.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    /* A method is promoted after 30 calls, which are counted once 100 ms have passed with no new
     * method. So the JIT has finished when it is idle for longer than both, but for methods that
     * run on timers or rare paths. Those trickle in for minutes, after 20,000 others. */
    SETTLED_TOURS = 40,
    SETTLED_MS = 400,
    MAX_STRAGGLERS = 20,
    WARM_UP_PAUSE_MS = 1, /* between requests, which leaves the processor to the JIT */
    MAX_WARM_UP_MS = 240 * 1000
};

static const char schema[] =
    "CREATE TABLE products (id int PRIMARY KEY, name text NOT NULL, price numeric NOT NULL);"
    "INSERT INTO products VALUES (1, 'Anvil', 120.50), (2, 'Bolt', 0.25), (3, 'Crate', 14.00);"
    "CREATE TABLE stock (product int PRIMARY KEY, units int NOT NULL);"
    "INSERT INTO stock VALUES (1, 12), (2, 600), (3, 0);";

#define ANVIL "{\"id\":1,\"name\":\"Anvil\",\"price\":120.50}"
#define BOLT "{\"id\":2,\"name\":\"Bolt\",\"price\":0.25}"
#define CRATE "{\"id\":3,\"name\":\"Crate\",\"price\":14.00}"

static const struct step {
    const char *path, *reply;
    const char *body; /* makes it a PUT */
} tour[] = {
    {"/mvc/greeting?name=Ada", "200 Hello, Ada", NULL},
    {"/mvc/gross?cents=100", "200 120", NULL},
    {"/mvc/band?cents=999", "200 low", NULL},
    {"/mvc/summary?cents=500", "200 {\"net\":500,\"gross\":600}", NULL},
    {"/mvc/total?count=4", "200 1200", NULL},
    {"/mvc/ping", "200 ", NULL},
    {"/mvc/products/1", "200 " ANVIL, NULL},
    {"/mvc/products/404", "500 System.InvalidOperationException", NULL},
    {"/mvc/products?below=100", "200 [" BOLT "," CRATE "]", NULL},
    {"/mvc/products/1/quote?currency=EUR", "200 60.250", NULL},
    {"/mvc/products/2/boxes?size=50", "200 12", NULL},
    {"/mvc/products/names", "200 Anvil, Bolt, Crate", NULL},
    {"/mvc/products/3/name", "200 ", "{\"text\":\"Crate\"}"},
    {"/minimal/greeting?name=Bo", "200 Hello, Bo", NULL},
    {"/minimal/gross?cents=200", "200 240", NULL},
    {"/minimal/band?cents=1000", "200 high", NULL},
    {"/minimal/summary?cents=50", "200 {\"net\":50,\"gross\":60}", NULL},
    {"/minimal/total?count=3", "200 720", NULL},
    {"/minimal/products/2", "200 " BOLT, NULL},
    {"/minimal/products/3/quote?currency=EUR", "200 7.000", NULL},
    {"/minimal/products/1/boxes?size=5", "200 2", NULL},
};

/* wrk does not say which request a reply is for, but the service sends the request's id back. */
static const char wrk_functions[] =
    "local last = 0\n"
    "function init(arguments)\n"
    "  local pause_ms = tonumber(arguments[1])\n"
    "  if pause_ms > 0 then delay = function() return pause_ms end end\n"
    "end\n"
    "function request()\n"
    "  last = last % #tour + 1\n"
    "  local step = tour[last]\n"
    "  local headers = {['X-Request-Id'] = last, ['Content-Type'] = 'application/json'}\n"
    "  return wrk.format(step.body and 'PUT' or 'GET', step.path, headers, step.body)\n"
    "end\n"
    "function response(status, headers, body)\n"
    "  local step, reply = tour[tonumber(headers['X-Request-Id'])], status .. ' ' .. (body or '')\n"
    "  if not step or reply ~= step.reply then\n"
    "    io.stderr:write('WRONG ', step and step.path or 'no id', ': ', reply, '\\n')\n"
    "  end\n"
    "end\n"
    "function done(summary)\n"
    "  local errors = summary.errors\n"
    "  print('broken connections: ' .. errors.connect + errors.read + errors.write)\n"
    "end\n";

static const char *write_tour_script(void)
{
    const char *path = textf("%s/tour.lua", fixture_folder("wrk"));
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    fputs("local tour = {\n", file);
    for (const struct step *step = tour; step < tour + COUNT_OF(tour); step++)
        fprintf(file, "  {path = '%s', reply = '%s', body = %s},\n", step->path, step->reply,
                step->body ? textf("'%s'", step->body) : "nil");
    fprintf(file, "}\n%s", wrk_functions);
    assert_int_equal(fclose(file), 0);
    return path;
}

static const char *send_request(const struct service *service, const char *path,
                                const char *const *options)
{
    const char *body_path = textf("%s/body", fixture_folder("reply"));
    const char *const *curl =
        LIST("curl", "-q", "-sS", "--noproxy", "*", "--write-out", "%{http_code}", "--output",
             body_path, textf("%s%s", service->url, path));
    const char *status = child_run(.command = list_join(curl, options));
    return textf("%s %s", status, fixture_read_file(body_path));
}

const char *service_get(const struct service *service, const char *path)
{
    return send_request(service, path, NULL);
}

const char *service_get_timed(struct service *service, const char *path, json_t **timing)
{
    const char *reply = send_request(service, path, LIST("--header", "X-Timed: 1")), *answer;
    wait_until(strcmp(answer = app_ask(service->app, "TakeTiming"), "null") != 0);
    *timing = doc_parse(answer);
    return reply;
}

void service_tour(const struct service *service)
{
    for (const struct step *step = tour; step < tour + COUNT_OF(tour); step++) {
        const char *const *put = LIST("--request", "PUT", "--header",
                                      "Content-Type: application/json", "--data", step->body);
        assert_string_equal(send_request(service, step->path, step->body ? put : NULL),
                            step->reply);
    }
}

static long ask_number(struct service *service, const char *command)
{
    return strtol(app_ask(service->app, "%s", command), NULL, 10);
}

void service_await_tours(struct service *service, int count)
{
    long first = ask_number(service, "Requests");
    for (int done = 1; done <= count; done++)
        wait_until(ask_number(service, "Requests") >= first + done * (long)COUNT_OF(tour));
    assert_lacks(child_log(service->load), "WRONG");
}

static void start_wrk(struct service *service, int connections, int pause_ms)
{
    service->load =
        child_start(.command = LIST("wrk", "--threads", "1", "--connections",
                                    textf("%d", connections), "--duration", "30m", "--script",
                                    service->tour_path, service->url, textf("%d", pause_ms)),
                    .log_output = true);
    /* wrk takes SIGINT as the signal to finish only once it has begun. */
    service_await_tours(service, 1);
}

void service_start_load(struct service *service, int connections)
{
    start_wrk(service, connections, 0);
}

void service_stop_load(struct service *service)
{
    struct child *load = service->load;
    service->load = NULL;
    child_signal(load, SIGINT);
    assert_int_equal(child_wait(load), 0);
    assert_lacks(child_log(load), "WRONG");
    assert_contains(child_log(load), "broken connections: 0\n");
    /* The requests that wrk left behind are over before the test goes on. */
    service_hold(service);
    service_release(service);
}

json_t *service_hold(struct service *service)
{
    app_expect(service->app, "Hold", "ok");
    return doc_parse(app_ask(service->app, "Counts"));
}

void service_release(struct service *service)
{
    app_expect(service->app, "Release", "ok");
}

const char *service_counter_name(const char *method)
{
    static const char prefix[] = "Depot.";
    assert_memory_equal(method, prefix, strlen(prefix));
    char *name = fixture_allocate(strlen(method)), *end = name;
    for (const char *c = method + strlen(prefix); *c; c++) {
        if (isalnum((unsigned char)*c))
            *end++ = *c;
        else if (end > name && end[-1] != '_')
            *end++ = '_';
    }
    return name;
}

/* Returns how many methods were compiled in one more period under load. */
static long count_compilations(struct service *service)
{
    long before = ask_number(service, "CompiledMethods");
    int64_t end_ns = clock_deadline_ns(SETTLED_MS);
    service_await_tours(service, SETTLED_TOURS);
    wait_until(clock_ms_until(end_ns) == 0);
    return ask_number(service, "CompiledMethods") - before;
}

static void warm_up(struct service *service)
{
    start_wrk(service, 1, WARM_UP_PAUSE_MS);
    int64_t deadline_ns = clock_deadline_ns(MAX_WARM_UP_MS);
    for (long compiled; (compiled = count_compilations(service)) > MAX_STRAGGLERS;) {
        if (clock_ms_until(deadline_ns) == 0)
            failf("the JIT is still at work: it compiled %ld more methods", compiled);
    }
    service_stop_load(service);
}

static void stop_any_load(void *object)
{
    struct service *service = object;
    if (service->load)
        service_stop_load(service);
}

struct service *service_start(const char *const *environment)
{
    struct service *service = fixture_allocate(sizeof *service);
    service->postgres = postgres_start();
    postgres_run(service->postgres, schema);

    const char *const *settings = LIST(textf("Database=%s", service->postgres->connection_string),
                                       textf("LogFile=%s/service.log", fixture_folder("logs")));
    service->app = app_start(textf("service_%d", fixture_runtime),
                             .environment = list_join(settings, environment));
    service->url = app_ask(service->app, "Url");
    service->tour_path = write_tour_script();
    fixture_at_end(stop_any_load, service);
    service_tour(service);
    warm_up(service);
    return service;
}
