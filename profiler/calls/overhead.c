#include "profiler/calls/overhead.h"

#include "profiler/os/quick_clock.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/wire/arguments.h"

enum {
    MAX_WEIGHT = 64,
    /* A thread samples less often while its samples are closer together than this. */
    SAMPLE_GAP_NS = 100 * NS_PER_US,
    /* Longer work is timed in full, so the thread of a longer sample was preempted. */
    MAX_SAMPLE_NS = 20 * NS_PER_US,

    /* What no clock in a probe can see: the added IL and its call, and the whole of a fast reject.
     * `tests/bench/run 'overhead.*'` checks them. */
    CALL_CYCLES = 20,
    FAST_REJECT_CYCLES = 46,
    CALIBRATION_STEPS = 2000,
    CYCLES_PER_STEP = 4,
    CALIBRATION_TRIES = 8,

    ALWAYS_ALLOWED_SHARE = 20, /* one part in this many, of one core */
    MAX_SECONDS_OVER = 2,
};

static struct {
    _Alignas(64) _Atomic int64_t ns;
} spent[CAPTURE_SLOT_COUNT];

static double cycle_ns;
static int64_t clock_cost_ns, call_ns;

void overhead_add(uint8_t slot, int64_t time_ns)
{
    atomic_fetch_add_explicit(&spent[slot].ns, time_ns, memory_order_relaxed);
}

void overhead_begin_sample(struct app_thread *thread)
{
    struct cost_sample *sample = &thread->cost_sample;
    sample->is_running = true;
    sample->capture_slots = 0;
    sample->lap_ns = quick_clock_ns();
}

/* What all the probes that this one stands for have taken since the last lap. */
static int64_t take_lap(struct cost_sample *sample)
{
    int64_t lap_ns = quick_clock_ns() - sample->lap_ns - clock_cost_ns;
    return MIN_OF(MAX_OF(lap_ns, 0), MAX_SAMPLE_NS) * MAX_OF(sample->weight, 1);
}

void overhead_charge_capture(struct app_thread *thread, uint8_t slot)
{
    struct cost_sample *sample = &thread->cost_sample;
    if (time_limit_has_started(&thread->time_limit)) {
        overhead_add(slot, time_limit_used_ns(&thread->time_limit));
        sample->lap_ns += clock_monotonic_ns() - thread->time_limit.start_ns;
    }
    if (sample->is_running) {
        overhead_add(slot, take_lap(sample));
        sample->capture_slots |= UINT32_C(1) << slot;
        sample->lap_ns = quick_clock_ns();
    }
}

/* The gap is random, or it could fall in step with the app's own pattern of calls. */
static void plan_next_sample(struct cost_sample *sample)
{
    bool is_busy = sample->lap_ns - sample->previous_ns < SAMPLE_GAP_NS;
    sample->weight =
        is_busy ? MIN_OF(2 * MAX_OF(sample->weight, 1), MAX_WEIGHT) : MAX_OF(sample->weight / 2, 1);
    sample->previous_ns = sample->lap_ns;
    sample->random = sample->random * 1664525 + 1013904223;
    sample->countdown = (int32_t)((sample->random >> 16) % (2 * sample->weight - 1));
    sample->is_running = false;
}

void overhead_end_sample(struct timed_probe probe)
{
    struct cost_sample *sample = &probe.thread->cost_sample;
    int64_t rest_ns = take_lap(sample) + call_ns * MAX_OF(sample->weight, 1);
    uint32_t slots = sample->capture_slots ? sample->capture_slots : probe.slots;
    for (uint32_t todo = slots; todo; todo &= todo - 1)
        overhead_add((uint8_t)__builtin_ctz(todo), rest_ns / __builtin_popcount(slots));
    plan_next_sample(sample);
}

/* Each step is a multiplication and an addition that wait for each other. */
static void calibrate(void)
{
    int64_t least_chain_ns = INT64_MAX;
    clock_cost_ns = INT64_MAX;
    for (int i = 0; i < CALIBRATION_TRIES; i++) {
        int64_t first_ns = quick_clock_ns(), start_ns = quick_clock_ns();
        uint64_t chain = (uint64_t)start_ns;
        for (int step = 0; step < CALIBRATION_STEPS; step++) {
            chain = chain * chain + 1;
            __asm__ volatile("" : "+r"(chain));
        }
        least_chain_ns = MIN_OF(least_chain_ns, quick_clock_ns() - start_ns);
        clock_cost_ns = MIN_OF(clock_cost_ns, start_ns - first_ns);
    }
    cycle_ns = (double)least_chain_ns / (CALIBRATION_STEPS * CYCLES_PER_STEP);
    call_ns = (int64_t)(CALL_CYCLES * cycle_ns);
}

static void start_second(struct overhead_budget *budget, int64_t total_ns)
{
    budget->start_ns = clock_monotonic_ns();
    budget->start_cpu_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
    budget->start_overhead_ns = total_ns;
}

void overhead_start(struct overhead_budget *budget, uint8_t slot, uint32_t max_share)
{
    if (cycle_ns == 0)
        calibrate();
    spent[slot].ns = 0;
    *budget = (struct overhead_budget){.slot = slot, .max_share = max_share};
    start_second(budget, 0);
}

int64_t overhead_total_ns(const struct overhead_budget *budget, uint64_t fast_rejects)
{
    return spent[budget->slot].ns + (int64_t)((double)fast_rejects * FAST_REJECT_CYCLES * cycle_ns);
}

bool overhead_is_over_budget(struct overhead_budget *budget, int64_t total_ns)
{
    const struct overhead_budget second = *budget;
    if (budget->max_share >= OVERHEAD_WHOLE || clock_monotonic_ns() - second.start_ns < NS_PER_S)
        return false;
    start_second(budget, total_ns);
    int64_t overhead_ns = total_ns - second.start_overhead_ns;
    int64_t cpu_ns = MAX_OF(budget->start_cpu_ns - second.start_cpu_ns, MAX_OF(overhead_ns, 1));
    budget->share = (uint32_t)((double)overhead_ns / (double)cpu_ns * OVERHEAD_WHOLE);
    bool is_over = budget->share > budget->max_share &&
                   overhead_ns > (budget->start_ns - second.start_ns) / ALWAYS_ALLOWED_SHARE;
    budget->seconds_over = is_over ? budget->seconds_over + 1 : 0;
    return budget->seconds_over >= MAX_SECONDS_OVER;
}
