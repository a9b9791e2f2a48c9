#include "tests/support/app.h"

#include "tests/support/fixture.h"

#include <signal.h>
#include <stdlib.h>

static const struct runtime {
    int major;
    const char *dotnet, *version;
} runtimes[] = {
    {6, DOTNET_6, DOTNET_6_VERSION},    {8, DOTNET_8, DOTNET_8_VERSION},
    {9, DOTNET_9, DOTNET_9_VERSION},    {10, DOTNET_10, DOTNET_10_VERSION},
    {11, DOTNET_11, DOTNET_11_VERSION},
};

/* Another build of the same version may be named, as tests/musl/run does. */
static const char *dotnet_of(const struct runtime *runtime)
{
    const char *other = getenv(textf("CLRPROBE_DOTNET_%d", runtime->major));
    return other ? other : runtime->dotnet;
}

const char *const *app_command(const char *name, int runtime)
{
    const char *assembly = textf("%s/%s/%s.dll", APPS_DIR, name, name);
    for (const struct runtime *r = runtimes; r < runtimes + COUNT_OF(runtimes); r++) {
        if (r->major == runtime)
            return list_join(LIST(dotnet_of(r), "exec", "--fx-version", r->version, assembly),
                             NULL);
    }
    failf("the tests have no .NET %d", runtime);
}

static void check_survived(void *object)
{
    struct app *app = object;
    if (app->may_end)
        return;
    if (child_has_ended(app->child))
        failf("the app did not survive the test");
    app_stop(app);
}

struct app *app_start_with(const struct app_options *options)
{
    int runtime = options->runtime ? options->runtime : fixture_runtime;
    struct app *app = fixture_allocate(sizeof *app);
    app->tmpdir = options->tmpdir ? options->tmpdir : fixture_folder("tmp");
    const char *const *environment = LIST(textf("TMPDIR=%s", app->tmpdir));
    app->child = child_start(.command = list_join(
                                 list_join(options->wrapper, app_command(options->name, runtime)),
                                 options->arguments),
                             .environment = list_join(environment, options->environment));
    fixture_at_end(check_survived, app);
    assert_string_equal(child_read_line(app->child), textf("ready %d", runtime));
    return app;
}

const char *app_ask(struct app *app, const char *format, ...)
{
    const char *command;
    FORMAT_ARGUMENTS(command, format);
    child_write_line(app->child, command);
    return child_read_line(app->child);
}

static bool has_mapped(const struct app *app, const char *name)
{
    return strstr(fixture_read_file(textf("/proc/%d/maps", app->child->pid)), name);
}

const char *app_libc(const struct app *app)
{
    return has_mapped(app, GLIBC_NAME) ? GLIBC_NAME : MUSL_NAME;
}

bool app_has_profiler(const struct app *app)
{
    if (has_mapped(app, GLIBC_NAME))
        return has_mapped(app, "libclrprobe");
    const char *list_threads = textf("cat /proc/%d/task/*/comm || true", app->child->pid);
    return strstr(child_run(.command = LIST("sh", "-c", list_threads)), "\nclrprobe");
}

int app_wait(struct app *app)
{
    app->may_end = true;
    return child_wait(app->child);
}

void app_stop(struct app *app)
{
    child_close_input(app->child);
    assert_int_equal(app_wait(app), 0);
}

void app_kill(struct app *app)
{
    child_signal(app->child, SIGKILL);
    assert_int_equal(app_wait(app), 128 + SIGKILL);
}
