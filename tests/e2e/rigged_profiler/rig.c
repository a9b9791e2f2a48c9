/* The real profiler, but with thread dumps that the app can bend: they can be held between the
 * copying and the resolving, and can be given addresses such as an unwinder would find.
 * RIG_WITHOUT=il has the runtime reject every ReJIT when the method is next called. */
#include "tests/e2e/rigged_profiler/rig.h"

#include "profiler/engines/rejit/reconciler/rejit.h"
#include "profiler/runtime/modules.h"
#include "profiler/runtime/runtime.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/image/pe.h"
#include "profiler/stacks/all_threads.h"
#include "profiler/stacks/places.h"

#include <stdatomic.h>
#include <stdlib.h>

#define FOR_THE_APP __attribute__((visibility("default")))

bool real_copy(struct all_threads *all) REAL(all_threads_copy);
bool rigged_copy(struct all_threads *all) WRAPS(all_threads_copy);
bool real_guard(uintptr_t address) REAL(image_guard_allows);
bool rigged_guard(uintptr_t address) WRAPS(image_guard_allows);
void real_barrier(void) REAL(resolver_module_unloading);
void rigged_barrier(void) WRAPS(resolver_module_unloading);
hresult real_il(runtime_module_id module, uint32_t method, struct function_control *control)
    REAL(rejit_provide_il);
hresult rigged_il(runtime_module_id module, uint32_t method, struct function_control *control)
    WRAPS(rejit_provide_il);

/* Returns once a sample has been copied. It is resolved after rig_release, or after that time. */
FOR_THE_APP void rig_hold(int timeout_ms);
FOR_THE_APP void rig_release(void);
/* Adds the caller's address to the stack of the made-up thread. */
FOR_THE_APP void rig_note_caller(void);
FOR_THE_APP void rig_note_native_code(void);
/* Has the next sample look at addresses all over each image, and returns when that is done. */
FOR_THE_APP void rig_sweep(int *placed_in_code, int *placed_in_metadata);

enum {
    MADE_UP_THREAD_ID = 1,
    SWEEP_STEP_BYTES = 2039,
};

static _Atomic int wanted_hold_ms;
static _Atomic bool is_held, wants_sweep;
static int swept_code, swept_metadata;
static uint64_t noted[16];
static _Atomic size_t noted_count;

static void nap(void)
{
    const struct timespec time = clock_timespec(NS_PER_MS);
    nanosleep(&time, NULL);
}

bool rigged_guard(uintptr_t address)
{
    return rig_is_without("image guard") || real_guard(address);
}

void rigged_barrier(void)
{
    if (!rig_is_without("unload barrier"))
        real_barrier();
}

void rig_hold(int timeout_ms)
{
    wanted_hold_ms = timeout_ms;
    while (wanted_hold_ms > 0)
        nap();
}

void rig_release(void)
{
    is_held = false;
}

static void note(uint64_t address)
{
    if (noted_count == COUNT_OF(noted))
        return;
    noted[noted_count] = address | ADDRESS_UNCHECKED;
    noted_count++;
}

void rig_note_caller(void)
{
    note((uintptr_t)__builtin_return_address(0));
}

void rig_note_native_code(void)
{
    note((uintptr_t)qsort | ADDRESS_EXACT);
    note((uintptr_t)rigged_copy + 2);
    note((uintptr_t)runtime_info->vtbl->SuspendRuntime + 2);
    note((uintptr_t)runtime_info->vtbl->ResumeRuntime + 2);
    note((uintptr_t)&noted);
    note((uintptr_t)runtime_info);
    note(UINT64_C(0x3fff12345678));
    note(0);
}

void rig_sweep(int *placed_in_code, int *placed_in_metadata)
{
    wants_sweep = true;
    while (wants_sweep)
        nap();
    *placed_in_code = swept_code;
    *placed_in_metadata = swept_metadata;
}

static void sweep_module(const struct module *module)
{
    struct reader metadata;
    struct error ignored;
    if (module->collectible || !pe_find_metadata(module->pe, module->base, &metadata, &ignored))
        return;
    for (uint32_t offset = 0; offset < module->pe->size; offset += SWEEP_STEP_BYTES) {
        uintptr_t address = (uintptr_t)module->base + offset;
        if (places_find(address | ADDRESS_UNCHECKED | ADDRESS_EXACT).kind == PLACE_UNKNOWN)
            continue;
        bool in_metadata = address - (uintptr_t)metadata.next < metadata.left;
        swept_metadata += in_metadata;
        swept_code += !in_metadata;
    }
}

static void sweep(void)
{
    modules_lock();
    const struct module *module = modules_refresh();
    modules_unlock();
    for (; module; module = module->next)
        sweep_module(module);
    wants_sweep = false;
}

static void mark_unchecked(const struct all_threads *all)
{
    for (size_t i = 0; i < all->count; i++)
        for (size_t k = 0; k < all->at[i].stack.count; k++)
            ((uint64_t *)all->at[i].stack.at)[k] |= ADDRESS_UNCHECKED;
}

bool rigged_copy(struct all_threads *all)
{
    int hold_ms = wanted_hold_ms;
    if (wants_sweep)
        sweep();
    if (!real_copy(all))
        return false;
    if (getenv("RIG_UNCHECKED"))
        mark_unchecked(all);
    static const uint16_t name[] = {'n', 'o', 't', 'e', 'd'};
    if (noted_count > 0)
        all->at[all->count++] = (struct thread_copy){
            MADE_UP_THREAD_ID, {noted, noted_count}, .name = reader_of(name, sizeof name)};
    if (hold_ms == 0)
        return true;

    places_forget(); /* else an earlier sample may have the answers */
    is_held = true;
    wanted_hold_ms = 0;
    for (int64_t deadline_ns = clock_deadline_ns(hold_ms);
         is_held && clock_monotonic_ns() < deadline_ns;)
        nap();
    return true;
}

hresult rigged_il(runtime_module_id module, uint32_t method, struct function_control *control)
{
    return rig_is_without("il") ? HR_FAIL : real_il(module, method, control);
}
