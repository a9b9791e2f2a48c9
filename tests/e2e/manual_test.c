/* Runs the commands that the README and the recipes print, as they are but for the agent's port. */
#include "tests/support/e2e.h"
#include "tests/support/schema.h"

#define DEFAULT_URL "https://127.0.0.1:52380"

/* What the prose says that each command shows, in the pages' order. */
static const char *const findings[] = {
    "Tenant = \"acme\"",
    "\"Tenant\":\"",
    "POST /deliveries  Shop.DeliveriesController.Estimate",
    "/courier/estimates  400",
    "Country = \"UK\"",
    " => -",
    "BulkDiscount = 15",
    "Shop.Checkout.Discount",
    "var volume = -1954967296",
    "Shop.Crates.Price  Crates.cs:14",
    "OrderDatabase.LoadAsync",
    "Shop.Inventory.Reserve",
    "Shop.Search.EditDistance",
    "Shop.Inventory.WriteLedger",
    " waiting:\n    Shop.Invoices.SendAsync  Invoices.cs:",
    "this.mailer.CurrentCount = 0",
    "caught in    Shop.Loyalty.Points",
    "member = \"M-",
    "shipment.Recipient.Address was null",
    "pause",
    "Shop.Catalog.ExportCsv",
    "held by static Shop.PriceFeed.Changed",
    "this.Sku = \"",
    "The highest values in each step",
    "Shop.Search.EditDistance",
    "members  *",
    "(rule members)",
    "state",
};

struct command {
    const char *script;
    struct child *child;
};

static struct command commands[COUNT_OF(findings)];
static size_t command_count;

static const char *text_between(const char *text, const char *first, const char *last)
{
    assert_contains(text, first);
    const char *start = strstr(text, first);
    assert_contains(start, last);
    return textf("%.*s", (int)(strstr(start, last) - start), start);
}

static void add_command(const char *script)
{
    if (command_count == COUNT_OF(commands))
        failf("the manual has more commands than this test has findings");
    commands[command_count++] = (struct command){.script = script};
}

static void read_commands(const struct sidecar *sidecar)
{
    const char *readme = fixture_read_file(SOURCE_DIR "/README.md");
    add_command(text_between(readme, "\nclrprobe arguments ", "\n```"));
    const char *curl = text_between(readme, "\ncurl ", "\n```");
    assert_contains(curl, DEFAULT_URL);
    const char *url = strstr(curl, DEFAULT_URL);
    add_command(
        textf("%.*s%s%s", (int)(url - curl), curl, sidecar->url, url + strlen(DEFAULT_URL)));
    const char *recipes = fixture_read_file(SOURCE_DIR "/docs/recipes.md");
    for (const char *next = recipes; (next = strstr(next + 1, "```sh\nclrprobe "));)
        add_command(text_between(next, "\nclrprobe ", "\n```"));
    assert_int_equal(command_count, COUNT_OF(commands));
}

static void start_command(struct command *command, const struct sidecar *sidecar)
{
    const char *script = textf("clrprobe() { '%s' \"$@\"; }%s", CLRPROBE_PROGRAM, command->script);
    command->child =
        child_start(.command = LIST("bash", "-c", script), .log_output = true,
                    .environment =
                        LIST(textf("CLRPROBE_DATA_DIR=%s", sidecar->data_dir), "no_proxy=*"));
}

/* On a starved machine a short capture may miss what it looks for, and is then taken again. */
static bool all_show_their_findings(const struct sidecar *sidecar)
{
    bool all = true;
    for (size_t i = 0; i < command_count; i++) {
        struct child *child = commands[i].child;
        bool ended = child_has_ended(child);
        assert_lacks(child_log(child), "/problems/");
        assert_lacks(child_log(child), "clrprobe: unknown");
        if (strstr(child_log(child), findings[i]))
            continue;
        all = false;
        if (ended) {
            assert_int_equal(child->status, 0);
            start_command(&commands[i], sidecar);
        }
    }
    return all;
}

static void check_replies(struct sidecar *sidecar)
{
    json_t *openapi = sidecar_get(sidecar, "/v1/openapi.json");
    json_t *list = sidecar_get(sidecar, "/v1/captures"), *capture;
    schema_check(openapi, "CaptureList", list);
    schema_check(openapi, "MethodList",
                 sidecar_get(sidecar, "/v1/processes/default/methods?q=discount"));
    size_t index;
    json_array_foreach (doc_find(list, "captures"), index, capture) {
        const char *path = textf("/v1/captures/%s", doc_text(capture, "id"));
        assert_json(capture_stop(&(struct capture){sidecar, path, NULL}), "state", "'done'");
        schema_check(openapi, "Export", sidecar_get(sidecar, "%s/export", path));
    }
}

TEST(each_command_shows_what_the_manual_says)
{
    struct shop *shop = shop_start();
    struct sidecar *sidecar =
        sidecar_start(NULL, .socket_dir = shop->tmpdir, .flags = LIST("--history", "15m"));
    read_commands(sidecar);
    shop_start_load(shop, 4);
    shop_await_visits(shop, 1);
    wait_until(doc_length(sidecar_get(sidecar, "/v1/captures?rule=@history"), "captures") >= 4);
    for (size_t i = 0; i < command_count; i++)
        start_command(&commands[i], sidecar);
    wait_until(all_show_their_findings(sidecar));
    shop_stop_load(shop);

    check_replies(sidecar);
    for (size_t i = 0; i < command_count; i++)
        assert_int_equal(child_wait(commands[i].child), 0);
}

E2E_MAIN(e2e_test(each_command_shows_what_the_manual_says))
