/* How soon a capture shows a call of the demo shop. */
#include "tests/bench/bench.h"
#include "tests/support/command.h"

#include <signal.h>

#define HANDLER "'methods':'RequestIds.InvokeAsync'"

static struct child *start_wrk(const struct shop *shop, int connections, int seconds)
{
    return child_start(.command =
                           LIST("wrk", "-t1", textf("-c%d", connections), textf("-d%ds", seconds),
                                "--timeout", "60s", textf("%s/products/ANV-100", shop->url)),
                       .log_output = true);
}

/* A profiler that has probed can't leave, so each round needs a new shop. */
static double first_event_ms(void *unused)
{
    (void)unused;
    struct shop *shop = shop_start();
    struct sidecar *sidecar = sidecar_start(NULL, .socket_dir = shop->tmpdir);
    assert_int_equal(child_wait(start_wrk(shop, 16, 1)), 0);
    struct child *wrk = start_wrk(shop, 1, 3600);

    int64_t begin_ns = clock_monotonic_ns();
    struct http_reply *reply;
    capture_open(sidecar, "?follow=true", &reply, "{" HANDLER "}");
    const char *event = http_read_line(reply);
    int64_t end_ns = clock_monotonic_ns();

    assert_json(doc_parse(event), "arguments.context.Path", "'/products/ANV-100'");
    child_signal(wrk, SIGKILL);
    http_hang_up(reply);
    return (double)(end_ns - begin_ns) / NS_PER_MS;
}

static double command_ms(void *unused)
{
    (void)unused;
    struct shop *shop = shop_start();
    struct console *console = console_open(shop->tmpdir, NULL);
    assert_int_equal(child_wait(start_wrk(shop, 16, 1)), 0);
    struct child *wrk = start_wrk(shop, 1, 3600);

    int64_t begin_ns = clock_monotonic_ns();
    struct child *command =
        console_start(console, "arguments RequestIds.InvokeAsync --max-events 1 --format json");
    const char *event = child_read_line(command);
    int64_t end_ns = clock_monotonic_ns();

    assert_json(doc_parse(event), "arguments.context.Path", "'/products/ANV-100'");
    assert_int_equal(child_wait(command), 0);
    child_signal(wrk, SIGKILL);
    return (double)(end_ns - begin_ns) / NS_PER_MS;
}

const struct row shop_rows[] = {
    {"shop.first_event",
     "ms",
     {"attach included", NULL, first_event_ms, NULL},
     {0},
     GOAL_AT_MOST,
     100},
    {"shop.command",
     "ms",
     {"no agent, new data folder", NULL, command_ms, NULL},
     {0},
     GOAL_AT_MOST,
     300},
    {0},
};
