#include "profiler/stacks/dynamic_methods.h"

#include "profiler/shared/base/clock.h"

#include <stdatomic.h>

enum {
    NAP_US = 50,
    /* The holder may be waiting for a collection, which is waiting for this thread. Naps are
     * counted, and not time, which also passes while a CPU limit stops the whole app. */
    MAX_NAPS = 2000,
};

static _Atomic uint32_t current_epoch;
static _Atomic uint32_t hold_count; /* odd while held */
static uint32_t resolving_epoch;

uint32_t dynamic_methods_epoch(void)
{
    return current_epoch;
}

void dynamic_methods_one_is_going(void)
{
    current_epoch++;
    uint32_t count = hold_count;
    for (int naps = 0; count % 2 == 1 && hold_count == count && naps < MAX_NAPS; naps++)
        clock_nap(NAP_US * NS_PER_US);
}

void dynamic_methods_resolve_as_of(uint32_t epoch)
{
    resolving_epoch = epoch;
}

bool dynamic_methods_are_intact(void)
{
    return resolving_epoch == current_epoch;
}

void dynamic_methods_hold(void)
{
    hold_count++;
}

void dynamic_methods_release(void)
{
    hold_count++;
}
