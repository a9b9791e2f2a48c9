/* Four complaints, each explained by one `clrprobe requests` that names no method. */
#include "tests/e2e/requests/checks.h"
#include "tests/support/command.h"

#include <signal.h>

enum {
    SLOW_MS = 300
};

struct command {
    struct child *child;
    const char *output_path;
};

static struct command start_command(const struct console *console, const char *flags)
{
    const char *path = textf("%s/output", fixture_folder("command"));
    return (struct command){console_start(console, "requests %s >%s", flags, path), path};
}

static const char *output_of(struct command command)
{
    assert_int_equal(child_wait(command.child), 0);
    return fixture_read_file(command.output_path);
}

static void check_n_plus_one(const char *output)
{
    assert_contains(output, "GET /orders ");
    assert_contains(output, "Bakery.OrdersController.CountLines");
    assert_contains(output, textf("%d × SELECT count(*)", BAKERY_ORDERS));
    assert_int_equal(count_occurrences(output, "FROM lines"), 1);
}

static void check_slow_call(const struct scene *scene, json_t *event)
{
    assert_json_has(event, "steps", "[{'type':'http','url':'%s/slow/%d','status':200}]",
                    scene->bakery->neighbour_url, SLOW_MS);
    assert_in_range(doc_integer(event, "steps[0].duration_ns"), SLOW_MS * NS_PER_MS,
                    doc_integer(event, "duration_ns"));
}

static void check_bad_request(const char *output)
{
    assert_contains(output, "POST /orders ");
    assert_contains(output, "400");
    assert_contains(output, "System.Text.Json.JsonException");
    assert_contains(output, "Path: $.id");
}

static void check_server_error(const char *output)
{
    assert_contains(output, "POST /orders ");
    assert_contains(output, "500");
    assert_contains(output, "Bakery.OrdersController.Add");
    assert_contains(output, "INSERT INTO orders");
    assert_contains(output, "duplicate key value violates unique constraint");
}

/* The commands wait side by side, so each must also pass over the requests meant for the others. */
void explain_with_one_command(const struct scene *scene)
{
    const struct host *host = scene->console;
    struct console *console = console_open(scene->bakery->app->tmpdir, scene->sidecar->data_dir);
    const char *const flags[] = {
        "--path /orders",
        textf("--path '/call*' --when '$duration > %dms' --format json", SLOW_MS),
        "--when 'status == 400'",
        "--when 'status >= 500'",
    };
    struct command commands[COUNT_OF(flags)];
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        commands[i] = start_command(console, textf("%s --max-events 1", flags[i]));
    struct command report = start_command(console, "--path /orders --report");
    console_await_running(console, COUNT_OF(flags) + 1);

    assert_json(host_get(host, "/orders"), "body", "'%d'", BAKERY_ORDERS);
    check_n_plus_one(output_of(commands[0]));
    json_t *slow_reply = host_get(host, "/call?path=/slow/%d", SLOW_MS);
    assert_json(host_send(host, "POST", "/orders", "{\"id\":\"seven\"}"), "status", "400");
    assert_json(host_send(host, "POST", "/orders", "{\"id\":1,\"customer\":\"Bo\"}"), "status",
                "500");

    assert_json(slow_reply, "status", "200");
    check_slow_call(scene, doc_parse(output_of(commands[1])));
    check_bad_request(output_of(commands[2]));
    check_server_error(output_of(commands[3]));

    child_signal(report.child, SIGINT);
    const char *table = output_of(report);
    assert_contains(table, "Bakery.OrdersController.CountLines");
    assert_contains(table, "FROM lines");
    assert_lacks(table, "Bakery.Endpoints.Call");
}
