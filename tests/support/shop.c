#include "tests/support/shop.h"

#include "tests/support/app.h"
#include "tests/support/fixture.h"

#include <signal.h>

/* The customers are not under test, so they take a runtime that is not emulated. */
#ifdef EMULATED
#define CUSTOMERS_RUNTIME 11
#else
#define CUSTOMERS_RUNTIME fixture_runtime
#endif

static struct child *start(const char *name, int runtime, const char *const *environment,
                           const char *const *arguments)
{
    return child_start(.command = list_join(app_command(name, runtime), arguments),
                       .environment = environment, .log_output = true);
}

static void stop(struct child *child)
{
    if (child_has_ended(child))
        failf("%s did not survive the test", child->name);
    child_signal(child, SIGTERM);
    assert_int_equal(child_wait(child), 0);
}

static void check_stops_cleanly(void *object)
{
    struct shop *shop = object;
    if (shop->customers)
        shop_stop_load(shop);
    stop(shop->server);
}

struct shop *shop_start(void)
{
    return shop_start_with(NULL);
}

struct shop *shop_start_with(const char *const *environment)
{
    struct shop *shop = fixture_allocate(sizeof *shop);
    shop->tmpdir = fixture_folder("tmp");
    shop->server = start("shop", fixture_runtime,
                         list_join(LIST(textf("TMPDIR=%s", shop->tmpdir)), environment),
                         LIST("--urls", "http://127.0.0.1:0"));
    shop->url = child_await_log(shop->server, "http://127.0.0.1:");
    fixture_at_end(check_stops_cleanly, shop);
    return shop;
}

void shop_start_load(struct shop *shop, int shoppers)
{
    /* Optimizing the customers' code would cost more than running it. */
    shop->customers = start("customers", CUSTOMERS_RUNTIME,
                            LIST("DOTNET_EnableDiagnostics=0", "DOTNET_TC_CallCountThreshold=FFFF"),
                            LIST(shop->url, textf("%d", shoppers), "0"));
}

void shop_stop_load(struct shop *shop)
{
    stop(shop->customers);
    shop->customers = NULL;
}

static int count_visits(const struct shop *shop)
{
    const char *log = child_log(shop->customers);
    assert_lacks(log, "WRONG");
    int count = 0;
    for (; (log = strstr(log, "visit done")); log++)
        count++;
    return count;
}

void shop_await_visits(struct shop *shop, int count)
{
    for (int done = count_visits(shop), last = done + count; done < last; done++)
        wait_until(count_visits(shop) > done);
}
