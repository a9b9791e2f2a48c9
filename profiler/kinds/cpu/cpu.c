/* The `cpu` kind: where the app's threads spend their time on a processor. */
#include "profiler/capture/capture.h"
#include "profiler/capture/outbox.h"
#include "profiler/kinds/cpu/thread_timers.h"
#include "profiler/kinds/cpu/timer_signal.h"
#include "profiler/kinds/cpu/unwinder.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/os/vitals.h"
#include "profiler/stacks/all_threads.h"
#include "profiler/stacks/resolver.h"

#include <stdlib.h>

enum {
    TOTALS_INTERVAL_MS = 200,
    RETRY_MS = 1,
    THROTTLING_INTERVAL_MS = 1000,
    FIRST_TICK_WAIT_MS = 1000,
};

struct profiling {
    uint8_t slot;
    int64_t period_ns;
    bool may_signal;
    struct unwinder *unwinder;
    _Atomic uint64_t unsent_samples;

    int64_t start_ns, next_check_ns, next_totals_ns, next_throttling_ns;
    int64_t throttled_before_ns, throttled_ns;
};

static void take_raw(struct capture *capture, struct reader bytes)
{
    struct profiling *self = capture->state;
    struct raw_sample raw;
    reader_copy(&bytes, &raw, sizeof raw);
    struct cpu_sample sample = {raw.periods * self->period_ns, raw.thread_id, true, ""};
    memcpy(sample.thread_name, raw.thread_name, sizeof sample.thread_name);
    const struct stack_copy stack = {raw.stack_address, bytes, raw.stack_is_whole};
    if (!resolver_send(self->slot, RECORD_CPU_SAMPLE,
                       unwinder_run(self->unwinder, &raw.registers, &stack),
                       reader_of(&sample, sizeof sample)))
        self->unsent_samples++;
}

/* The runtime's threads can be listed safely only while it is suspended. This happens once. */
static int64_t admit_managed_threads(struct capture *capture)
{
    struct profiling *self = capture->state;
    struct all_threads *all = self->may_signal ? all_threads_create() : NULL;
    if (!all)
        return INT64_MAX;
    bool is_copied = all_threads_copy(all);
    for (size_t i = 0; is_copied && i < all->count; i++)
        thread_timers_admit(self->slot, all->at[i].os_id, all->at[i].stack.count > 0);
    all_threads_destroy(all);
    return is_copied ? INT64_MAX : clock_deadline_ns(RETRY_MS);
}

static void read_throttling(struct profiling *self)
{
    int64_t now_ns = vitals_read("/proc/self", "").throttled_ns;
    if (self->throttled_before_ns >= 0 && now_ns >= self->throttled_before_ns)
        self->throttled_ns = now_ns - self->throttled_before_ns;
    self->next_throttling_ns = clock_deadline_ns(THROTTLING_INTERVAL_MS);
}

static void send_totals(struct profiling *self, int64_t until_ns)
{
    const struct thread_totals threads = thread_timers_totals(self->slot);
    const struct cpu_totals totals = {until_ns - self->start_ns, self->throttled_ns,
                                      self->unsent_samples + timer_signal_dropped(self->slot),
                                      threads.refused_count, threads.app_ns};
    outbox_write(RING_CLOSING, RECORD_CPU_TOTALS, self->slot, reader_of(&totals, sizeof totals));
}

static int64_t tick(struct capture *capture)
{
    struct profiling *self = capture->state;
    int64_t now_ns = clock_monotonic_ns();
    if (now_ns < self->next_check_ns)
        return self->next_check_ns;
    self->next_check_ns = thread_timers_check(self->slot);
    if (now_ns >= self->next_throttling_ns)
        read_throttling(self);
    if (now_ns >= self->next_totals_ns) {
        send_totals(self, now_ns);
        self->next_totals_ns = clock_deadline_ns(TOTALS_INTERVAL_MS);
    }
    return self->next_check_ns;
}

static bool start_sampling(struct capture *capture, struct error *err)
{
    static const struct resolver_client client = {
        .take_raw = take_raw, .tick = admit_managed_threads, .is_unhurried = true};
    struct profiling *self = capture->state;
    self->unwinder = unwinder_create();
    if (!self->unwinder)
        return error_out_of_memory(err);
    if (!thread_timers_start(self->slot, self->period_ns, self->may_signal, err))
        return false;
    if (!resolver_open(capture, &client, err)) {
        thread_timers_stop(self->slot);
        return false;
    }
    /* The first tick starts the timers, and comes before the resolver's next pass. */
    resolver_wait(FIRST_TICK_WAIT_MS);
    return true;
}

static void free_profiling(struct profiling *self)
{
    unwinder_destroy(self->unwinder);
    free(self);
}

static bool start(struct capture *capture, struct reader request, struct writer *reply,
                  struct error *err)
{
    struct cpu_request settings;
    reader_copy(&request, &settings, sizeof settings);
    if (settings.hz == 0 || settings.hz > CPU_MAX_HZ)
        return error_set(err, ERR_INVALID, "the request for a CPU profile is malformed");
    struct profiling *self = malloc(sizeof *self);
    if (!self)
        return error_out_of_memory(err);
    *self = (struct profiling){.slot = capture->slot,
                               .period_ns = NS_PER_S / settings.hz,
                               .throttled_before_ns = vitals_read("/proc/self", "").throttled_ns,
                               .throttled_ns = -1};
    capture->state = self;

    const char *obstacle = timer_signal_prepare();
    writer_string(reply, obstacle ? obstacle : "");
    writer_u8(reply, true);
    self->may_signal = !obstacle;
    self->start_ns = clock_monotonic_ns();
    if (start_sampling(capture, err))
        return true;
    free_profiling(self);
    return false;
}

static void stop(struct capture *capture)
{
    struct profiling *self = capture->state;
    thread_timers_stop(self->slot);
    int64_t end_ns = clock_monotonic_ns();
    read_throttling(self);
    resolver_close(capture);
    send_totals(self, end_ns);
    free_profiling(self);
}

const struct kind cpu_capture_kind = {.start = start, .stop = stop, .tick = tick};
