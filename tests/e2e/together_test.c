/* All kinds of capture at once, on an app whose plug-ins, dynamic methods and threads come and go.
 */
#include "tests/support/e2e.h"
#include "tests/support/prepared.h"
#include "tests/support/shell.h"

#include <sys/resource.h>

#define PROCESS "/v1/processes/default"
#define ENDLESS "'max_events':1000000,'stack':true"

/* Those that leave the library free to detach come first. */
static const char *const requests[] = {
    "{'kind':'gc'}",
    "{'kind':'stacks','samples':1000,'interval':'50ms'}",
    "{'kind':'exceptions'}",
    "{'kind':'allocations'}",
    "{'kind':'contention'}",
    "{'kind':'cpu','hz':999}",
    "{'methods':['Tempest.Inspect','Tempest.Later']," ENDLESS "}",
    "{'kind':'trace','methods':['Tempest.RunPlugin','Tempest.Later'],'max_events':1000000}",
    "{'methods':['Tempest.Inspect','Tempest.CompileAndThrow'],'engine':'elt'," ENDLESS "}",
};
enum {
    DETACHABLE = 5,
    ATTACHED = 8,
    PREPARED = ATTACHED + ARCH_HAS_HOOKS,
};

struct captures {
    struct capture *at[COUNT_OF(requests)];
};

static struct captures start_all(struct app *app, struct sidecar *sidecar, size_t count)
{
    struct captures captures = {0};
    for (size_t i = 0; i < count; i++)
        captures.at[i] = capture_start(sidecar, "%s", requests[i]);
    app_expect(app, textf("AwaitRounds %d", fixture_size(5, 20)), "ok");
    return captures;
}

/* Our threads, timers, shared memory and descriptors in the app. */
static const char *traces_in(const struct app *app)
{
    return shell_in(textf("/proc/%d", app->child->pid), 0,
                    "{ cat task/*/comm maps timers; ls -l fd; } 2>&1 | "
                    "grep -oE '^clrprobe.*|memfd:clrprobe|^ID:' || true");
}

TEST(a_detach_leaves_nothing_behind)
{
    struct app *app = app_start("tempest");
    struct sidecar *sidecar = sidecar_start(app);
    app_expect(app, "Start", "ok");
    for (int left = fixture_size(1, 15); left > 0; left--) {
        start_all(app, sidecar, DETACHABLE);
        assert_contains(traces_in(app), "clrprobe-stacks");
        assert_json(sidecar_call(sidecar, 200, "POST", PROCESS "/detach", NULL), "mode", "'none'");
        wait_until(strcmp(traces_in(app), "") == 0);
        app_expect(app, "AwaitRounds 3", "ok");
    }
}

static void outlive_agents_and_exit(struct app *app, size_t count)
{
    const char *inheritance = app_ask(app, "Inheritance");
    app_expect(app, "Start", "ok");
    for (int left = fixture_size(1, 8); left > 0; left--) {
        struct sidecar *killed = sidecar_start(app);
        start_all(app, killed, count);
#ifdef EMULATED /* qemu opens /proc/self/maps without O_CLOEXEC, whatever it is asked */
        (void)inheritance;
#else
        app_expect(app, "Inheritance", inheritance);
#endif
        sidecar_kill(killed);
        wait_until(strcmp(traces_in(app), "clrprobe\n") == 0);
    }

    struct captures captures = start_all(app, sidecar_start(app), count);
    child_write_line(app->child, "Exit 9");
    assert_int_equal(app_wait(app), 9);
    assert_string_equal(child_log(app->child), "");
    for (size_t i = 0; i < count; i++)
        assert_json_has(capture_await_end(captures.at[i]), "", "{'state':'done'}");
}

TEST(an_attached_app_outlives_its_agent_and_exits)
{
    outlive_agents_and_exit(app_start("tempest"), ATTACHED);
}

TEST(a_prepared_app_outlives_its_agent_and_exits)
{
    outlive_agents_and_exit(
        app_start("tempest", .environment = prepared_variables(fixture_folder("prepared"))),
        PREPARED);
}

TEST(an_app_with_no_descriptor_left_is_named_as_the_cause)
{
    struct app *app = app_start("tempest");
    struct sidecar *sidecar = sidecar_start(app);
    capture_start(sidecar, "{'kind':'gc'}");
    struct rlimit usual;
    assert_int_equal(prlimit(app->child->pid, RLIMIT_NOFILE, NULL, &usual), 0);
    assert_int_equal(
        prlimit(app->child->pid, RLIMIT_NOFILE, &(struct rlimit){4, usual.rlim_max}, NULL), 0);
    assert_contains(capture_refused(sidecar, 409, "{'kind':'gc'}"), "run out of file descriptors");
    assert_int_equal(prlimit(app->child->pid, RLIMIT_NOFILE, &usual, NULL), 0);
    capture_start(sidecar, "{'kind':'gc'}");
}

E2E_MAIN(e2e_test(an_app_with_no_descriptor_left_is_named_as_the_cause),
         e2e_test(a_detach_leaves_nothing_behind),
         e2e_test(an_attached_app_outlives_its_agent_and_exits),
         e2e_test(a_prepared_app_outlives_its_agent_and_exits))
