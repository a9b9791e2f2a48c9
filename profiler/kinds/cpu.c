#include "profiler/kinds/cpu.h"

#include "profiler/base/clock.h"
#include "profiler/cpu/suspending_sampler.h"
#include "profiler/cpu/thread_timers.h"
#include "profiler/cpu/timer_signal.h"
#include "profiler/cpu/unwinder.h"
#include "profiler/runtime/outbox.h"
#include "profiler/runtime/vitals.h"
#include "profiler/stacks/resolver.h"

#include <stdlib.h>

enum {
    TICK_MS = 200,
    THROTTLING_INTERVAL_MS = 1000,
    FIRST_TICK_WAIT_MS = 1000,
};

struct profiling {
    uint8_t slot;
    int64_t period_ns;
    /* Just one of these two is set. */
    struct unwinder *unwinder;
    struct suspending_sampler *fallback;
    _Atomic uint64_t unsent_samples;

    int64_t start_ns, next_tick_ns, next_throttling_ns;
    int64_t throttled_before_ns, throttled_ns;
};

static void send_sample(void *context, struct addresses stack, const struct cpu_sample *sample)
{
    struct profiling *self = context;
    if (!resolver_send(self->slot, RECORD_CPU_SAMPLE, stack, reader_of(sample, sizeof *sample)))
        self->unsent_samples++;
}

static bool is_own_thread(const char *name)
{
    return strncmp(name, "clrprobe", strlen("clrprobe")) == 0;
}

static void take_raw(struct capture *capture, struct reader bytes)
{
    struct profiling *self = capture->state;
    struct raw_sample raw;
    reader_copy(&bytes, &raw, sizeof raw);
    if (!self->unwinder || is_own_thread(raw.thread_name))
        return;
    struct cpu_sample sample = {raw.periods * self->period_ns, raw.thread_id, raw.thread_is_new,
                                ""};
    memcpy(sample.thread_name, raw.thread_name, sizeof sample.thread_name);
    const struct stack_copy stack = {raw.stack_address, bytes, raw.stack_is_whole};
    send_sample(self, unwinder_run(self->unwinder, &raw.registers, &stack), &sample);
}

static void take_suspended(void *context, struct addresses stack, const struct cpu_sample *sample)
{
    if (!is_own_thread(sample->thread_name))
        send_sample(context, stack, sample);
}

static int64_t sample_by_suspending(struct capture *capture)
{
    struct profiling *self = capture->state;
    return suspending_sampler_tick(self->fallback, take_suspended, self);
}

static void read_throttling(struct profiling *self)
{
    int64_t now_ns = vitals_read("").throttled_ns;
    if (self->throttled_before_ns >= 0 && now_ns >= self->throttled_before_ns)
        self->throttled_ns = now_ns - self->throttled_before_ns;
    self->next_throttling_ns = clock_deadline_ns(THROTTLING_INTERVAL_MS);
}

static void send_totals(struct profiling *self, int64_t until_ns)
{
    struct cpu_totals totals = {until_ns - self->start_ns, self->throttled_ns, self->unsent_samples,
                                0};
    if (self->unwinder) {
        totals.dropped_samples += timer_signal_dropped(self->slot);
        totals.untimed_threads = thread_timers_refused(self->slot);
    }
    outbox_write(RING_CLOSING, RECORD_CPU_TOTALS, self->slot, reader_of(&totals, sizeof totals));
}

static int64_t tick(struct capture *capture)
{
    struct profiling *self = capture->state;
    int64_t now_ns = clock_monotonic_ns();
    if (now_ns < self->next_tick_ns)
        return self->next_tick_ns;
    if (now_ns >= self->next_throttling_ns)
        read_throttling(self);
    send_totals(self, now_ns);
    if (self->unwinder)
        thread_timers_search(self->slot);
    self->next_tick_ns = clock_deadline_ns(TICK_MS);
    return self->next_tick_ns;
}

static bool start_timers(struct capture *capture, struct error *err)
{
    struct profiling *self = capture->state;
    self->unwinder = unwinder_create();
    if (!self->unwinder)
        return error_out_of_memory(err);
    if (!resolver_open(capture,
                       &(struct resolver_client){.take_raw = take_raw, .is_unhurried = true}, err))
        return false;
    if (thread_timers_start(self->slot, self->period_ns, err))
        return true;
    resolver_close(capture);
    return false;
}

static bool start_fallback(struct capture *capture, struct error *err)
{
    struct profiling *self = capture->state;
    self->fallback = suspending_sampler_create(self->period_ns);
    if (!self->fallback)
        return error_out_of_memory(err);
    if (!resolver_open(capture, &(struct resolver_client){.tick = sample_by_suspending}, err))
        return false;
    /* Time counts from the first tick, which comes before the resolver's next pass. */
    resolver_wait(FIRST_TICK_WAIT_MS);
    return true;
}

static void free_profiling(struct profiling *self)
{
    unwinder_destroy(self->unwinder);
    suspending_sampler_destroy(self->fallback);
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
                               .throttled_before_ns = vitals_read("").throttled_ns,
                               .throttled_ns = -1};
    capture->state = self;

    const char *obstacle = timer_signal_prepare();
    writer_string(reply, obstacle ? obstacle : "");
    self->start_ns = clock_monotonic_ns();
    if (obstacle ? start_fallback(capture, err) : start_timers(capture, err))
        return true;
    free_profiling(self);
    return false;
}

static void stop(struct capture *capture)
{
    struct profiling *self = capture->state;
    if (self->unwinder)
        thread_timers_stop(self->slot);
    int64_t end_ns = clock_monotonic_ns();
    read_throttling(self);
    resolver_close(capture);
    send_totals(self, end_ns);
    free_profiling(self);
}

const struct kind cpu_capture_kind = {.start = start, .stop = stop, .tick = tick};
