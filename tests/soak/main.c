/* Runs the shop under checked load while clrprobe is used on it at random. See docs/testing.md. */
#include "tests/soak/levels.h"
#include "tests/support/prepared.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SHOPPERS = 2,
    PERIODS = 12,
    /* Until then the JIT, the caches and the buffers are still filling. */
    APP_WARM_PERIODS = 4,
    /* The rest is one agent's life, so that its own growth shows. */
    KILLING_PERIODS = 6,
    AGENT_WARM_PERIODS = 8,

    /* In a shorter run the JIT is still optimizing the shop's own code after those periods. */
    LEAST_SETTLED_SECONDS = 240,

    /* These follow, with no method probed, so that a leak can't pass as the cost of a ReJIT. */
    UNPROBED_PERIODS = 3,

    /* What docs/performance.md tells users to allow for. */
    MAX_BYTES_PER_PROBED_METHOD = 1500,
    MAX_KB_PER_TRACE = 300,
    MAX_KB_PER_REQUESTS = 450,
    /* What levels vary by anyway: connections, late assemblies and the allocators' slack. */
    SPARE_DESCRIPTORS = 6,
    SPARE_THREADS = 2,
    SPARE_APP_KB = 6 << 10,
    SPARE_AGENT_KB = 4 << 10,
    SPARE_CODE_AND_HEAP_KB = 1 << 10,
    SPARE_PROFILER_KB = 128,
    SPARE_PROFILER_MAPPINGS = 6,
};

/* Sanitizers hold on to freed memory. ASan finds leaks itself, when the agent exits. */
#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
#define SANITIZER_KB (512 << 10)
#else
#define SANITIZER_KB 0
#endif

static struct options {
    struct steps_options steps;
    bool server_gc;
    long seconds;
} options = {.steps = {.seed = 1, .only = "*"}};

static _Noreturn void exit_with_usage(void)
{
    fputs(
        "usage: tests/soak/run [--runtime 8|9|10] [--server-gc] [--startup] [--history] [--seed N] "
        "[--only PATTERN] SECONDS\n",
        stderr);
    exit(2);
}

static void parse_options(int argc, char **argv)
{
    static const struct option known[] = {{"runtime", required_argument, NULL, 'r'},
                                          {"server-gc", no_argument, NULL, 'g'},
                                          {"startup", no_argument, NULL, 'u'},
                                          {"seed", required_argument, NULL, 's'},
                                          {"only", required_argument, NULL, 'o'},
                                          {"history", no_argument, NULL, 'h'},
                                          {0}};
    for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        if (option == 'r')
            fixture_runtime = (int)strtol(optarg, NULL, 10);
        else if (option == 'g')
            options.server_gc = true;
        else if (option == 'u')
            options.steps.has_elt = true;
        else if (option == 'h')
            options.steps.has_history = true;
        else if (option == 's')
            options.steps.seed = (unsigned)strtoul(optarg, NULL, 10);
        else if (option == 'o')
            options.steps.only = optarg;
        else
            exit_with_usage();
    }
    char *end = NULL;
    if (optind + 1 != argc || (options.seconds = strtol(argv[optind], &end, 10)) < 1 || *end)
        exit_with_usage();
}

static const char *const *shop_environment(void)
{
    /* The spare memory that the JIT and glibc keep comes and goes by megabytes. */
    const char *const *environment =
        LIST(textf("DOTNET_STARTUP_HOOKS=%s/soak_hook/soak_hook.dll", APPS_DIR),
             textf("LD_PRELOAD=%s", CENSUS_LIBRARY), "DOTNET_JitHostMaxSlabCache=0",
             "MALLOC_TRIM_THRESHOLD_=131072", "PlantedLimit=3",
             textf("DOTNET_gcServer=%d", options.server_gc));
    return list_join(environment,
                     options.steps.has_elt ? prepared_variables(fixture_folder("startup")) : NULL);
}

static void check_customers(void *shop)
{
    assert_lacks(child_log(((struct shop *)shop)->customers), "WRONG");
}

static bool judge(const char *what, long found, long allowed)
{
    printf("%-36s %+8ld, at most %6ld  %s\n", what, found, allowed,
           found <= allowed ? "ok" : "FAILED");
    return found <= allowed;
}

static bool judge_holdings(const char *who, const struct holdings *first,
                           const struct holdings *last, long allowed_kb)
{
    bool level = judge(textf("%s: descriptors", who), last->descriptors - first->descriptors,
                       SPARE_DESCRIPTORS);
    level &= judge(textf("%s: threads", who), last->threads - first->threads, SPARE_THREADS);
    level &= judge(textf("%s: memory in kB", who), last->memory_kb - first->memory_kb, allowed_kb);
    return level;
}

static bool judge_probing(const struct levels *warm, const struct levels *last)
{
    long methods = last->totals.methods_armed - warm->totals.methods_armed;
    if (methods > 0)
        printf("\nFor each method probed, the shop grew by %ld bytes: %ld of code and tables, and "
               "%ld of the heap.\n",
               (last->app.memory_kb - warm->app.memory_kb) * 1024 / methods,
               (last->app.code_kb - warm->app.code_kb) * 1024 / methods,
               (last->app_heap_kb - warm->app_heap_kb) * 1024 / methods);
    return judge_holdings("shop", &warm->app, &last->app,
                          SPARE_APP_KB + methods * MAX_BYTES_PER_PROBED_METHOD / 1024 +
                              (last->totals.traces - warm->totals.traces) * MAX_KB_PER_TRACE +
                              (last->totals.requests - warm->totals.requests) *
                                  MAX_KB_PER_REQUESTS);
}

static bool judge_unprobed(const struct levels *first, const struct levels *last)
{
    bool level = judge_holdings("shop, unprobed", &first->app, &last->app, SPARE_APP_KB);
    level &= judge("shop, unprobed: code and heap in kB",
                   last->app.code_kb + last->app_heap_kb - first->app.code_kb - first->app_heap_kb,
                   SPARE_CODE_AND_HEAP_KB);
    return level;
}

static bool judge_profiler(const struct levels *warm, const struct levels *last)
{
    if (last->profiler_heap_kb <= 0 || last->profiler_mappings <= 0)
        failf("the census did not see the profiler");
    bool level = judge("profiler: heap in kB", last->profiler_heap_kb - warm->profiler_heap_kb,
                       SPARE_PROFILER_KB);
    level &= judge("profiler: mappings", last->profiler_mappings - warm->profiler_mappings,
                   SPARE_PROFILER_MAPPINGS);
    return level;
}

static void judge_levels(const struct levels after[], int count)
{
    const struct levels *last = &after[count - 1], *agent_warm = &after[AGENT_WARM_PERIODS - 1];
    bool level = judge_probing(&after[APP_WARM_PERIODS - 1], &after[PERIODS - 1]);
    if (count > PERIODS)
        level &= judge_unprobed(&after[PERIODS - 1], last);
    level &= judge("plug-ins that did not unload", last->plugins_stuck, 0);
    /* The profiler forgets its layouts when an agent goes, so it warms up with the last one. */
    level &= judge_profiler(agent_warm, last);
    level &=
        judge_holdings("agent", &agent_warm->agent, &last->agent, SPARE_AGENT_KB + SANITIZER_KB);
    if (!level)
        failf("not all stayed level; see the rows marked FAILED%s",
              options.seconds < LEAST_SETTLED_SECONDS
                  ? ". In so short a run the shop's code grows by megabytes with no probe too, as "
                    "`--only gc` shows; run it for four minutes"
                  : "");
}

static struct levels run_period(struct shop *shop, int period, int64_t begin_ns)
{
    steps_add_rules();
    while (clock_monotonic_ns() - begin_ns < (period + 1) * options.seconds * NS_PER_S / PERIODS)
        steps_take(period < KILLING_PERIODS);
    if (period < KILLING_PERIODS && period % 2 == 1)
        steps_kill_agent();
    steps_end_captures();
    fixture_scope(check_customers, shop);
    struct levels levels = levels_measure(shop);
    levels_print((clock_monotonic_ns() - begin_ns) / NS_PER_S, &levels);
    return levels;
}

TEST(the_shop_is_unharmed)
{
    struct shop *shop = shop_start_with(shop_environment());
    shop_start_load(shop, SHOPPERS);
    steps_begin(shop, &options.steps);

    struct levels after[PERIODS + UNPROBED_PERIODS];
    levels_print_heading();
    int64_t begin_ns = clock_monotonic_ns();
    int count = 0;
    for (; count < PERIODS; count++)
        after[count] = run_period(shop, count, begin_ns);
    if (steps_stop_probing())
        for (; count < PERIODS + UNPROBED_PERIODS; count++)
            after[count] = run_period(shop, count, begin_ns);

    steps_report();
    const struct child *customers = shop->customers;
    shop_stop_load(shop);
    printf("Requests%s", strrchr(child_log(customers), ':'));
    judge_levels(after, count);
}

int main(int argc, char **argv)
{
    fixture_configure(0, NULL);
    parse_options(argc, argv);
    printf(".NET %d, %s GC, %s mode, seed %u\n", fixture_runtime,
           options.server_gc ? "server" : "workstation",
           options.steps.has_elt ? "startup" : "attached", options.steps.seed);
    const struct CMUnitTest tests[] = {e2e_test(the_shop_is_unharmed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
