#include "tests/soak/levels.h"

#include "api/server.h"
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct measuring {
    struct shop *shop;
    struct levels levels;
};

static bool is_steady_thread(const char *name_path)
{
    char name[32] = "";
    int file = open(name_path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool exists = read(file, name, sizeof name - 1) > 0;
    close(file);
    return exists && !strstr(name, ".NET TP ") && !strstr(name, ".NET Tiered") &&
           !strstr(name, ".NET BGC");
}

static long count_steady_threads(const struct child *child)
{
    glob_t found;
    assert_int_equal(glob(textf("/proc/%d/task/*/comm", child->pid), GLOB_NOSORT, NULL, &found), 0);
    long count = 0;
    for (size_t i = 0; i < found.gl_pathc; i++)
        count += is_steady_thread(found.gl_pathv[i]);
    globfree(&found);
    return count;
}

/* The sum of a field of smaps, over the mappings that have this name. */
static long mapped_kb(const char *smaps, const char *name, const char *field)
{
    long kb = 0;
    for (const char *mapping = smaps; (mapping = strstr(mapping, name)); mapping++)
        kb += strtol(strstr(mapping, field) + strlen(field), NULL, 10);
    return kb;
}

static struct holdings holdings_of(const struct child *child)
{
    const char *smaps = fixture_read_file(textf("/proc/%d/smaps", child->pid));
    /* The ring has a fixed size, but becomes resident only as it is first written. */
    long ring_kb = mapped_kb(smaps, "/memfd:clrprobe (", "\nSize:");
    long code_kb = mapped_kb(smaps, "/memfd:doublemapper (", "\nRss:");
    return (struct holdings){
        .descriptors = child_descriptor_count(child),
        .threads = count_steady_threads(child),
        .memory_kb = child_status_number(child, "RssAnon") + ring_kb + code_kb,
        .code_kb = code_kb,
    };
}

/* The agent gives back what it has freed twice a second, and history never lets it rest. */
static struct holdings least_holdings_of(const struct child *agent)
{
    struct holdings least = holdings_of(agent);
    for (int i = 0; i < 3; i++) {
        clock_nap(SERVER_TEND_MS * NS_PER_MS);
        least.memory_kb = MIN_OF(least.memory_kb, holdings_of(agent).memory_kb);
    }
    return least;
}

/* The other half of this exchange is in tests/apps/soak_hook. */
static void measure(void *object)
{
    static int count;
    struct measuring *measuring = object;
    struct child *server = measuring->shop->server;
    struct levels *levels = &measuring->levels;
    const char *label = textf("tidied-%d:", ++count);
    child_signal(measuring->shop->customers, SIGSTOP);
    child_write_line(server, label);
    char *next = (char *)child_await_log(server, label) + strlen(label);
    levels->plugins_loaded = strtol(next, &next, 10);
    levels->plugins_stuck = strtol(next, &next, 10);
    levels->app_heap_kb = strtol(next, &next, 10);
    levels->profiler_heap_kb = strtol(next, &next, 10);
    levels->profiler_mappings = strtol(next, &next, 10);
    levels->app = holdings_of(server);
    levels->agent = least_holdings_of(steps_sidecar()->child);
    levels->totals = steps_totals();
    child_write_line(server, "");
    child_signal(measuring->shop->customers, SIGCONT);
}

struct levels levels_measure(struct shop *shop)
{
    struct measuring measuring = {.shop = shop};
    fixture_scope(measure, &measuring);
    return measuring.levels;
}

void levels_print_heading(void)
{
    printf("%-45s | %-38s | %-13s | %s\n", "so far", "shop, with memory in kB", "profiler",
           "agent");
    printf(
        "seconds captures methods kills plug-ins stuck | fds threads  memory    code       heap |"
        "  heap    maps | fds threads  memory\n");
}

void levels_print(long seconds, const struct levels *levels)
{
    const struct holdings *app = &levels->app, *agent = &levels->agent;
    printf(
        "%7ld %8ld %7ld %5ld %8ld %5ld | %3ld %7ld %7ld %7ld %10ld | %5ld %7ld | %3ld %7ld %7ld\n",
        seconds, levels->totals.captures, levels->totals.methods_armed, levels->totals.kills,
        levels->plugins_loaded, levels->plugins_stuck, app->descriptors, app->threads,
        app->memory_kb, app->code_kb, levels->app_heap_kb, levels->profiler_heap_kb,
        levels->profiler_mappings, agent->descriptors, agent->threads, agent->memory_kb);
}
