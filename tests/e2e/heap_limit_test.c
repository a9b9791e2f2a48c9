/* Under a real memory limit. It makes a cgroup below its own, which takes root and cgroup v1, so it
 * is run by hand. */
#include "tests/support/e2e.h"
#include "tests/support/heap.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static void remove_group(void *path)
{
    rmdir(path);
}

static const char *read_number(const char *group, const char *file)
{
    return child_run(.command = LIST("cat", textf("%s/%s", group, file)));
}

static void capture_at_limit(const char *server_setting)
{
    const char *own = strstr(child_run(.command = LIST("cat", "/proc/self/cgroup")), ":memory:");
    assert_non_null(own);
    own += strlen(":memory:");
    char *group =
        textf("/sys/fs/cgroup/memory%.*s/heap-%d", (int)strcspn(own, "\n"), own, getpid());
    assert_int_equal(mkdir(group, 0700), 0);
    fixture_own(remove_group, group);
    struct app *app = app_start(
        "memory", .environment = LIST(server_setting),
        .wrapper = LIST("sh", "-c", "echo $$ >\"$0/cgroup.procs\" && exec \"$@\"", group));
    struct sidecar *sidecar = sidecar_start(app);
    app_expect(app, "Build 8", "ok");
    assert_json(capture_report(heap_capture(sidecar, "{'kind':'heap','max_pause':'8s'}")), "copied",
                "true");

    app_expect(app, "StartStorm", "ok");
    wait_until(strtol(app_ask(app, "Rounds"), NULL, 10) > 20);
    long limit = child_status_number(app->child, "RssAnon") * 1024 / 8 * 10;
    child_run(.command = LIST("sh", "-c", "echo $1 >\"$0/memory.limit_in_bytes\"", group,
                              textf("%ld", limit)));
    int answered = 0, rounds = 20;
    for (int i = 0; i < rounds; i++) {
        struct http_reply *reply = sidecar_open(sidecar, "POST", "/v1/captures?wait=true",
                                                "{\"kind\":\"heap\",\"max_pause\":\"8s\"}");
        json_t *report = doc_parse(http_read_all(reply));
        if (reply->status == 409)
            continue;
        assert_json_has(report, "", "{'copied':false}");
        assert_json(heap_find_type(report, "Memory.Forest.Leaf"), "count", "4000000");
        answered++;
    }
    app_expect(app, "StopStorm", "ok");
    print_message("%d of %d answered under a limit of %ld MB\n", answered, rounds, limit / 1000000);
    assert_true(answered > 0);
    assert_contains(read_number(group, "memory.oom_control"), "oom_kill 0");
}

TEST(a_heap_at_80_percent_of_its_limit_under_the_workstation_gc)
{
    capture_at_limit("DOTNET_gcServer=0");
}

TEST(a_heap_at_80_percent_of_its_limit_under_the_server_gc)
{
    capture_at_limit("DOTNET_gcServer=1");
}

E2E_MAIN(e2e_test(a_heap_at_80_percent_of_its_limit_under_the_workstation_gc),
         e2e_test(a_heap_at_80_percent_of_its_limit_under_the_server_gc))
