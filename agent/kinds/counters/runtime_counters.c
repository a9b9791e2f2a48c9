#include "agent/kinds/counters/runtime_counters.h"

#include "agent/kinds/counters/counter_event.h"
#include "agent/sources/eventpipe/session.h"
#include "agent/support/nearest.h"
#include "agent/targets/readings.h"
#include "profiler/shared/base/clock.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

enum {
    CPU,
    THROTTLED,
    MEMORY,
    RSS,
    LONGEST_ROUND_S = 7 * 24 * 3600,
};

static const struct row {
    const char *name, *unit;
    const char *source; /* the runtime's name for it */
    double scale;
    bool is_increment;
} rows[] = {
    [CPU] = {"cpu", UNIT_SHARE, "cpu-usage", 1, false},
    [THROTTLED] = {"throttled_share", UNIT_SHARE, NULL, 1, false},
    [MEMORY] = {"memory", UNIT_SHARE, NULL, 1, false},
    [RSS] = {"rss_bytes", UNIT_SIZE, "working-set", 1e6, false},
    {"heap_bytes", UNIT_SIZE, "gc-heap-size", 1e6, false},
    {"allocated_bytes_per_second", UNIT_SIZE UNIT_PER_SECOND, "alloc-rate", 1, true},
    {"gc_pause_share", UNIT_SHARE, "total-pause-time-by-gc", 1e-3, true},
    {"exceptions_per_second", UNIT_PER_SECOND, "exception-count", 1, true},
    {"contentions_per_second", UNIT_PER_SECOND, "monitor-lock-contention-count", 1, true},
    {"threadpool_threads", "", "threadpool-thread-count", 1, false},
    {"threadpool_queue", "", "threadpool-queue-length", 1, false},
    {"threadpool_completed_per_second", UNIT_PER_SECOND, "threadpool-completed-items-count", 1,
     true},
};

const char *runtime_counters_unit(const char *name, struct error *err)
{
    const char *names[COUNT_OF(rows)];
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        names[i] = rows[i].name;
        if (strcmp(name, names[i]) == 0)
            return rows[i].unit;
    }
    error_set(err, ERR_INVALID, "unknown counter \"%.64s\"", name);
    nearest_suggest(err, name, names, COUNT_OF(names));
    return NULL;
}

void runtime_counters_write_provider(struct writer *request, int64_t interval_s)
{
    char arguments[64];
    snprintf(arguments, sizeof arguments, "EventCounterIntervalSec=%d", (int)interval_s);
    session_write_provider(request, RUNTIME_PROVIDER, 0, arguments);
}

static bool read_vitals(struct runtime_counters *self)
{
    struct target *target = self->series->recording->target;
    struct vitals vitals;
    if (target->link ? !readings_vitals(target, &vitals)
                     : !readings_vitals_in_sight(&target->process, &vitals))
        return false;
    self->vitals = vitals;
    self->vitals_ns = clock_monotonic_ns();
    return true;
}

void runtime_counters_begin(struct runtime_counters *self)
{
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        series_define(self->series, rows[i].name, rows[i].name, rows[i].unit);
    self->begun_ns = clock_monotonic_ns();
    if (!read_vitals(self))
        recording_warn(self->series->recording,
                       "The container's limits are unknown, as the agent can neither see the "
                       "process nor attach to it. So `memory` and `throttled_share` are left out, "
                       "and `cpu` is a share of whole cores. `clrprobe doctor` says why.");
    else if (self->vitals.memory_limit_bytes == VITALS_UNKNOWN_LIMIT ||
             self->vitals.cpu_limit_millicores == VITALS_UNKNOWN_LIMIT)
        recording_warn(self->series->recording,
                       "A limit of the container is unknown, as the app cannot see its cgroup in "
                       "/sys/fs/cgroup. So `memory` or `throttled_share` is left out.");
}

/* The runtime's figure is a share of its limit rounded up to whole cores. Its first one covers the
 * time since it was last asked, which may be the machine's start. */
static double cpu_by_runtime(const struct runtime_counters *self, double cores)
{
    return self->has_had_round ? self->cpu_percent / 100 * ceil(cores) / cores : NAN;
}

static void add_shares(struct runtime_counters *self, double seconds, uint32_t processors)
{
    const struct vitals before = self->vitals, *now = &self->vitals;
    const int64_t before_ns = self->vitals_ns;
    read_vitals(self);
    bool knows_limits = self->vitals_ns != 0;
    double cores = processors;
    if (knows_limits && now->cpu_limit_millicores > 0)
        cores = fmin(cores, (double)now->cpu_limit_millicores / 1000);

    /* A round that waited for the agent is about another time than the vitals are. */
    double passed_ns = (double)(self->vitals_ns - before_ns);
    bool is_timely = before_ns != 0 && fabs(passed_ns / 1e9 - seconds) < seconds / 2;
    double cpu = is_timely && before.cpu_ns >= 0 && now->cpu_ns >= before.cpu_ns
                     ? (double)(now->cpu_ns - before.cpu_ns) / passed_ns / cores
                     : cpu_by_runtime(self, cores);
    series_add_rate(self->series, CPU, cpu > 1 ? 1 : cpu, seconds);
    if (!knows_limits)
        return;

    /* The kernel adds up the waits of all processors. */
    if (now->cpu_limit_millicores == -1)
        series_add_rate(self->series, THROTTLED, 0, seconds);
    else if (is_timely && before.throttled_ns >= 0 && now->throttled_ns >= before.throttled_ns)
        series_add_rate(self->series, THROTTLED,
                        fmin((double)(now->throttled_ns - before.throttled_ns) / passed_ns, 1),
                        seconds);
    double limit_bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    if (now->memory_limit_bytes > 0)
        limit_bytes = fmin(limit_bytes, (double)now->memory_limit_bytes);
    if (now->memory_limit_bytes != VITALS_UNKNOWN_LIMIT)
        series_set_level(self->series, MEMORY, self->rss_bytes / limit_bytes);
}

static void take_value(struct runtime_counters *self, uint32_t number,
                       const struct nettrace_event *event, double seconds)
{
    const struct row *row = &rows[number];
    double value = row->scale * nettrace_number(event, row->is_increment ? "Increment" : "Mean");
    if (number == RSS)
        self->rss_bytes = value;
    if (number == CPU)
        self->cpu_percent = value;
    else if (!row->is_increment)
        series_set_level(self->series, number, round(value));
    else
        series_add_rate(self->series, number, value / seconds, seconds);
}

double runtime_counters_take(struct runtime_counters *self, const struct nettrace_event *event,
                             uint32_t processors)
{
    char storage[64];
    struct writer room = writer_fixed(storage, sizeof storage);
    const char *source = nettrace_text(event, "Name", &room);
    double seconds = nettrace_number(event, "IntervalSec");
    if (!(seconds > 0 && seconds < LONGEST_ROUND_S))
        return 0;
    /* A session may start in the middle of a round, which opens with this counter. */
    if (strcmp(source, rows[CPU].source) == 0)
        self->seen = 0;
    uint32_t wanted = 0;
    for (uint32_t i = 0; i < COUNT_OF(rows); i++) {
        wanted |= (uint32_t)(rows[i].source != NULL) << i;
        if (rows[i].source && strcmp(rows[i].source, source) == 0 && (i == CPU || self->seen)) {
            take_value(self, i, event, seconds);
            self->seen |= 1U << i;
        }
    }
    if (self->seen != wanted)
        return 0;
    self->seen = 0;
    /* Another reader has set the runtime's timer going, and most of this round came before us. In
     * history, that reader is the capture before this one. */
    bool is_early = !self->has_had_round &&
                    (double)(clock_monotonic_ns() - self->begun_ns) / 1e9 <= seconds / 2;
    self->has_had_round |= is_early;
    add_shares(self, seconds, processors);
    if (is_early && !self->series->recording->is_history) {
        series_forget(self->series);
        return 0;
    }
    self->has_had_round = true;
    return seconds;
}
