/* What is left of a capture after a crash of the machine, which mock_disk.c stands in for. */
#include "tests/support/e2e.h"

#include <unistd.h>

#define FLOOD                                                                                      \
    "{'methods':'Desk.Check','max_events':10000000,'max_per_second':10000000,'max_overhead':1}"

static struct sidecar *start_on_disk(struct app *app, const char *disk, const char *max_store)
{
    child_run(.command = LIST("mkdir", "data", "names"), .folder = disk);
    return sidecar_start(app, .flags = LIST("--max-store", max_store),
                         .wrapper =
                             LIST("env", "ASAN_OPTIONS=verify_asan_link_order=0",
                                  textf("LD_PRELOAD=%s", MOCK_DISK), textf("MOCK_DISK=%s", disk)));
}

/* Returns the capture as a new agent shows it. The kernel may write a file out at any time, so the
 * one whose name ends in `written`, unless that is NULL, is there as the agent left it. */
static struct capture *recover(const struct capture *capture, const char *disk, const char *written)
{
    const char *folder = fixture_folder("crashed");
    const char *script =
        "mkdir \"$0/captures\" && test -e names/captures && for f in data/*; do "
        "if test -e \"names/${f#data/}\"; then cp \"$f\" \"$0/captures\"; fi; done";
    child_run(.command = LIST("sh", "-c", script, folder), .folder = disk);
    if (written)
        child_run(.command = LIST("cp",
                                  textf("%s/captures/%s%s", capture->sidecar->data_dir,
                                        doc_text(capture->doc, "id"), written),
                                  textf("%s/captures", folder)));
    struct capture *found = fixture_allocate(sizeof *found);
    found->sidecar = sidecar_start(NULL, .socket_dir = fixture_folder("none"), .data_dir = folder);
    found->path = capture->path;
    capture_get(found);
    return found;
}

static const char *listed_state(struct sidecar *sidecar)
{
    return doc_text(sidecar_get(sidecar, "/v1/captures"), "captures[0].state");
}

TEST(a_capture_is_done_only_once_it_is_on_the_disk)
{
    const char *disk = fixture_folder("disk");
    struct app *app = app_start("calls");
    struct sidecar *sidecar = start_on_disk(app, disk, "256M");
    child_run(.command = LIST("touch", "stuck"), .folder = disk);
    struct capture *capture = capture_start(sidecar, "{'methods':'Desk.Check','max_events':100}");
    app_ask(app, "CheckTickets 100 100");
    wait_until(access(textf("%s/waiting", disk), F_OK) == 0);
    assert_string_equal(listed_state(sidecar), "running");

    assert_int_equal(unlink(textf("%s/stuck", disk)), 0);
    wait_until(strcmp(listed_state(sidecar), "done") == 0);
    sidecar_kill(sidecar);
    struct capture *found = recover(capture, disk, NULL);
    assert_json(found->doc, "state", "'done'");
    assert_int_equal(json_array_size(capture_events(found, "")), 100);
}

static bool is_synced(const struct capture *capture, const char *disk, const char *text)
{
    struct child *grep =
        child_start(.command =
                        LIST("grep", "-qs", text,
                             textf("%s/data/%s.sqlite-wal", disk, doc_text(capture->doc, "id"))));
    return child_wait(grep) == 0;
}

/* The store is small, so that the log is folded into the database several times. */
TEST(a_running_capture_loses_only_its_last_seconds)
{
    const char *disk = fixture_folder("disk");
    struct app *app = app_start("calls");
    struct sidecar *sidecar = start_on_disk(app, disk, "4M");
    struct capture *capture = capture_start(sidecar, FLOOD);
    for (int i = 0; i < 20; i++) {
        app_ask(app, "CheckTickets 100 200");
        capture_get(capture);
    }
    wait_until(is_synced(capture, disk, "\"recorded\":2000"));
    child_run(.command = LIST("touch", "stuck"), .folder = disk);
    app_ask(app, "CheckTickets 2000 200");
    wait_until(access(textf("%s/waiting", disk), F_OK) == 0);
    sidecar_kill(sidecar);

    const char *const written[] = {NULL, ".sqlite", ".sqlite-wal"};
    for (size_t i = 0; i < COUNT_OF(written); i++) {
        struct capture *found = recover(capture, disk, written[i]);
        assert_json(found->doc, "end_reason", "'agent_restarted'");
        json_t *events = capture_events(found, "");
        assert_in_range(json_array_size(events), 2000, 4000);
        assert_json(events, "[1999].arguments.ticket.Number", "99");
    }
}

/* Strings are UTF-16, and 15 MB is more than the log, the feed and the ring hold together. */
TEST(no_event_waits_or_is_dropped_while_the_disk_is_stuck)
{
    const char *disk = fixture_folder("disk");
    struct app *app = app_start("calls");
    struct sidecar *sidecar = start_on_disk(app, disk, "256M");
    child_run(.command = LIST("touch", "stuck"), .folder = disk);
    struct capture *capture = capture_start(sidecar, FLOOD);
    wait_until(access(textf("%s/waiting", disk), F_OK) == 0);
    app_ask(app, "CheckTickets 1 1000");
    assert_int_equal(json_array_size(capture_events(capture, "")), 1);
    for (int i = 0; i < 150; i++) {
        app_ask(app, "CheckTickets 100 500");
        sidecar_get(sidecar, "/v1/processes/default/masks"); /* which takes a round of the link */
    }
    assert_int_equal(unlink(textf("%s/stuck", disk)), 0);
    assert_json_has(capture_stop(capture), "stats", "{'recorded':15001,'dropped':0}");
}

E2E_MAIN(e2e_test(a_capture_is_done_only_once_it_is_on_the_disk),
         e2e_test(a_running_capture_loses_only_its_last_seconds),
         e2e_test(no_event_waits_or_is_dropped_while_the_disk_is_stuck))
