/* The demo shop under wrk, on its cheapest route, where a probe weighs most. */
#include "tests/bench/bench.h"

#include <signal.h>
#include <stdlib.h>

enum {
    WARM_UP_S = 6, /* until the JIT has finished */
    ROUND_S = 2,
};

#define HANDLER "'methods':'RequestIds.InvokeAsync'"

struct loaded {
    struct shop *shop;
    struct sidecar *sidecar;
    const char *request;
};

/* Two processes of one program differ by more than the 2% looked for, so a row's two sides share
 * one. */
static struct loaded *current;

static struct child *start_wrk(const struct shop *shop, int connections, int seconds)
{
    return child_start(.command =
                           LIST("wrk", "-t1", textf("-c%d", connections), textf("-d%ds", seconds),
                                "--timeout", "60s", textf("%s/products/ANV-100", shop->url)),
                       .log_output = true);
}

static double requests_per_second(const struct shop *shop, int seconds)
{
    struct child *wrk = start_wrk(shop, 16, seconds);
    assert_int_equal(child_wait(wrk), 0);
    assert_lacks(child_log(wrk), "Non-2xx");
    assert_lacks(child_log(wrk), "Socket errors");
    return strtod(strchr(child_await_log(wrk, "Requests/sec:"), ':') + 1, NULL);
}

static void *start_shop(const void *request)
{
    current = fixture_allocate(sizeof *current);
    current->shop = shop_start();
    current->sidecar = sidecar_start(NULL, .socket_dir = current->shop->tmpdir);
    current->request = request;
    requests_per_second(current->shop, WARM_UP_S);
    return current;
}

static void *share_shop(const void *settings)
{
    (void)settings;
    return current;
}

static double captured(void *state)
{
    struct loaded *loaded = state;
    struct capture *capture = capture_start(loaded->sidecar, "{%s}", loaded->request);
    double rate = requests_per_second(loaded->shop, ROUND_S);
    assert_json(capture_stop(capture), "stats.recorded", "100");
    return rate;
}

static double not_captured(void *state)
{
    return requests_per_second(((struct loaded *)state)->shop, ROUND_S);
}

/* A profiler that has probed can't leave, so each round needs a new shop. */
static double first_event_ms(void *unused)
{
    (void)unused;
    struct shop *shop = shop_start();
    struct sidecar *sidecar = sidecar_start(NULL, .socket_dir = shop->tmpdir);
    requests_per_second(shop, 1);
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

#define NO_CAPTURE                                                                                 \
    {                                                                                              \
        "no capture", share_shop, not_captured, NULL                                               \
    }

const struct row shop_rows[] = {
    {"shop.throughput",
     "/s",
     {"default limits", start_shop, captured, HANDLER},
     NO_CAPTURE,
     GOAL_RATIO_AT_LEAST,
     0.98},
    /* By default the probes leave after 100 calls. Here they stay, and time every call. */
    {"shop.keep_counting",
     "/s",
     {"all calls timed", start_shop, captured, HANDLER ",'keep_counting':true"},
     NO_CAPTURE,
     GOAL_NONE,
     0},
    {"shop.first_event",
     "ms",
     {"attach included", NULL, first_event_ms, NULL},
     {0},
     GOAL_AT_MOST,
     100},
    {0},
};
