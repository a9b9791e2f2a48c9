/* deploy/demo, as its user meets it. */
#include "tests/support/e2e.h"

#include <signal.h>
#include <unistd.h>

#define COMMAND_START "clrprobe "

/* What the command with these words must find among the faults that are planted in the shop. */
static const struct {
    const char *words, *place;
} faults[] = {
    {" requests ", "POST /deliveries  Shop.DeliveriesController.Estimate"},
    {" locals ", "var volume = -1954967296"},
    {" --values ", "shipment.Recipient.Address was null"},
    {" exceptions --duration ", "caught in    Shop.Loyalty.Points  Loyalty.cs:11"},
    {" contention ", "Shop.Inventory.Reserve  Inventory.cs:"},
    {" allocations ", "Shop.Catalog.ExportCsv  Catalog.cs:"},
};

/* The ids of the processes in the demo's group, a line each. */
static const char *list_group(const struct child *demo)
{
    return child_run(.command = LIST("pgrep", "--pgroup", textf("%d", demo->pid)));
}

/* Each command ends with a blank line. Returns how many there were. */
static int run_printed_commands(const char *text, const char *scratch)
{
    int count = 0;
    for (; (text = strstr(text, "\n" COMMAND_START)); text++, count++) {
        const char *command =
            textf(". %s/env%.*s", scratch, (int)(strstr(text, "\n\n") - text), text);
        const char *output = child_run(.command = LIST("sh", "-c", command));
        /* On a busy machine the traffic may not reach a fault within one capture. */
        for (size_t i = 0; i < COUNT_OF(faults); i++)
            if (strstr(command, faults[i].words) && !strstr(output, faults[i].place))
                wait_until(strstr(output = child_run(.command = LIST("sh", "-c", command)),
                                  faults[i].place));
        assert_contains(output, "Shop.");
        if (strstr(command, "--max-events "))
            assert_contains(output, textf("  #%s\n", strrchr(command, ' ') + 1));
        if (strstr(command, " trace "))
            assert_contains(output, " 20     `- Shop.OrderDatabase.LoadAsync");
    }
    return count;
}

TEST(the_demo_finds_the_bug_and_leaves_nothing)
{
    struct child *demo =
        child_start(.command = LIST(SOURCE_DIR "/deploy/demo", BUILD_DIR), .log_output = true);
    const char *settings = child_await_log(demo, "source ") + strlen("source ");
    const char *scratch = textf("%.*s", (int)(strstr(settings, "/env") - settings), settings);
    child_await_log(demo, "Press Ctrl-C");

    const char *shown = child_log(demo);
    const char *slow = strstr(shown, "Z  POST /deliveries  200  ");
    assert_contains(slow, "  Shop.DeliveriesController.Estimate  ");
    assert_contains(slow, "/courier/estimates  400\n");
    assert_contains(slow, "Warning Shop.CourierClient: The courier gave no estimate in 3 attempts");
    assert_contains(strstr(slow, "Z  Shop.DeliveriesController.Estimate  "), "Country = \"UK\"");
    const char *action = strstr(shown, "Z  Shop.OrdersController.List  ");
    assert_contains(action, "    tenant = \"");
    assert_contains(action, "PastOrder { Number = 2, ");
    assert_contains(shown, "Sku = ");
    assert_contains(shown, "\n => -");
    assert_contains(shown, "BulkDiscount = 15");
    assert_contains(strstr(shown, "Z  Shop.Crates.Price  "), "var volume = -1954967296");
    assert_true(run_printed_commands(strstr(shown, "Go on in another terminal"), scratch) >= 4);
    assert_lacks(fixture_read_file(textf("%s/customers.log", scratch)), "WRONG");

    const char *only_the_script = textf("%d\n", demo->pid);
    assert_string_not_equal(list_group(demo), only_the_script);
    /* A terminal signals the whole group. The script stays listed until the harness reaps it. */
    assert_int_equal(kill(-demo->pid, SIGINT), 0);
    assert_int_equal(child_wait(demo), 0);
    assert_string_equal(list_group(demo), only_the_script);
    assert_int_equal(access(scratch, F_OK), -1);
}

E2E_MAIN(e2e_test(the_demo_finds_the_bug_and_leaves_nothing))
