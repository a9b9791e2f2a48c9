#include "tests/bench/results.h"

#include <fnmatch.h>
#include <getopt.h>
#include <stdlib.h>

/* Rows that are slow and steady take fewer rounds. */
static const struct table {
    const struct row *rows;
    size_t rounds_divisor;
} tables[] = {
    {call_rows, 1},        {store_rows, 1},         {dump_rows, 1},         {cpu_rows, 1},
    {start_rows, 1},       {shop_rows, 1},          {service_rows, 3},      {sampler_rows, 2},
    {limit_rows, 7},       {scale_method_rows, 7},  {scale_module_rows, 7}, {scale_thread_rows, 7},
    {scale_event_rows, 7}, {scale_capture_rows, 7}, {request_rows, 1},      {history_rows, 7},
    {rule_rows, 1},        {heap_rows, 7},
};

/* Where the JIT happens to put a loop can change its speed by a third, for the life of the process.
 * So a row's processes are started anew after this many rounds. */
enum {
    ROUNDS_PER_LAUNCH = 3
};

static struct bench {
    size_t rounds, row_rounds;
    const char *pattern;
    FILE *table;
    json_t *results;
    const struct row *row;
    struct samples samples;
    void *subject_state;
} bench = {.rounds = 21, .pattern = "*"};

static _Noreturn void exit_with_usage(void)
{
    fputs("usage: tests/bench/run [--runtime 8|9|10|11] [--rounds N] [--json] [ROW_PATTERN]\n"
          "With --json the results go to standard output, and the table to standard error.\n",
          stderr);
    exit(2);
}

static void parse_options(int argc, char **argv)
{
    static const struct option options[] = {{"runtime", required_argument, NULL, 't'},
                                            {"rounds", required_argument, NULL, 'r'},
                                            {"json", no_argument, NULL, 'j'},
                                            {0}};
    bench.table = stdout;
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (option == 't')
            fixture_runtime = (int)strtol(optarg, NULL, 10);
        else if (option == 'r')
            bench.rounds = strtoul(optarg, NULL, 10);
        else if (option == 'j')
            bench.table = stderr;
        else
            exit_with_usage();
    }
    if (optind < argc)
        bench.pattern = argv[optind++];
    if (optind < argc || bench.rounds < 1 || bench.rounds > MAX_ROUNDS)
        exit_with_usage();
}

static void *prepare(const struct contender *contender)
{
    return contender->prepare ? contender->prepare(contender->settings) : NULL;
}

void *pair_share(const void *unused)
{
    (void)unused;
    return bench.subject_state;
}

static struct pair *measured(struct pair *pair)
{
    if (!pair->is_half_read)
        pair->measure(pair);
    pair->is_half_read = !pair->is_half_read;
    return pair;
}

double pair_subject(void *pair)
{
    return measured(pair)->subject;
}

double pair_baseline(void *pair)
{
    return measured(pair)->baseline;
}

TEST(launch_and_measure)
{
    const struct contender *subject = &bench.row->subject, *baseline = &bench.row->baseline;
    void *subject_state = bench.subject_state = prepare(subject);
    void *baseline_state = prepare(baseline);

    struct samples *samples = &bench.samples;
    do {
        size_t round = samples->rounds++;
        bool subject_first = round % 2 == 0;
        if (subject_first)
            samples->subject[round] = subject->measure(subject_state);
        samples->baseline[round] = baseline->name ? baseline->measure(baseline_state) : 0;
        if (!subject_first)
            samples->subject[round] = subject->measure(subject_state);
    } while (samples->rounds < bench.row_rounds && samples->rounds % ROUNDS_PER_LAUNCH != 0);
}

TEST(report_row)
{
    json_t *result = results_report(bench.row, &bench.samples, bench.table);
    assert_int_equal(json_array_append_new(bench.results, result), 0);
}

/* Outside cmocka's runner a failed check exits, and the row's processes must still be ended. */
static void clean_up(void)
{
    fixture_clean_up(NULL);
}

static void run_step(CMUnitTestFunction step)
{
    fixture_run(&(void *){step});
    clean_up();
}

static void run_row(const struct row *row, size_t rounds_divisor)
{
    bench.row_rounds = (bench.rounds + rounds_divisor - 1) / rounds_divisor;
    bench.row = row;
    bench.samples.rounds = 0;
    while (bench.samples.rounds < bench.row_rounds)
        run_step(launch_and_measure);
    run_step(report_row);
}

int main(int argc, char **argv)
{
    fixture_configure(0, NULL);
    parse_options(argc, argv);
    atexit(clean_up);
    bench.results = json_array();

    fprintf(bench.table, ".NET %d, %zu rounds. ", fixture_runtime, bench.rounds);
    results_print_heading(bench.table);
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (const struct row *row = tables[i].rows; row->name; row++) {
            if (fnmatch(bench.pattern, row->name, FNM_EXTMATCH) == 0)
                run_row(row, tables[i].rounds_divisor);
        }
    }
    if (json_array_size(bench.results) == 0) {
        fprintf(stderr, "No row matches %s\n", bench.pattern);
        return 2;
    }

    json_t *all = json_pack("{s:i, s:i, s:o}", "runtime", fixture_runtime, "rounds",
                            (int)bench.rounds, "rows", bench.results);
    if (bench.table != stdout &&
        json_dumpf(all, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(4)) == 0)
        putchar('\n');
    json_decref(all);
    return 0;
}
