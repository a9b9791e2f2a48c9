#include "profiler/kinds/exceptions/unhandled.h"

#include "profiler/capture/outbox.h"
#include "profiler/runtime/modules.h"
#include "profiler/runtime/runtime.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/image/rows.h"
#include "profiler/shared/wire/events.h"

#include <stdatomic.h>

enum {
    TIMEOUT_MS = 1000,
    SEARCH_COUNT = 256,
};

/* A thread's latest throw. Threads that share a place can only make us miss one. */
static struct search {
    _Atomic runtime_thread_id thread;
    function_id function; /* the outermost */
    uint32_t frames_left; /* of that function, which may be recursive */
    struct last_frame last;
    uint32_t settled_for; /* the kernel's id of a thread whose outermost frame never changes */
} searches[SEARCH_COUNT];

static uint32_t thread_start; /* a MethodDef of CoreLib */

static struct search *search_of_this_thread(runtime_thread_id *thread)
{
    *thread = 0;
    RUNTIME_CALL(GetCurrentThreadID, thread);
    return &searches[(*thread * UINT64_C(0x9e3779b97f4a7c15) >> 32) % SEARCH_COUNT];
}

struct walk {
    function_id function;
    uintptr_t address;
    function_id counted;
    uint32_t count;
};

static hresult take_frame(function_id function, uintptr_t address, uintptr_t frame_info,
                          uint32_t context_size, const void *context, void *data)
{
    (void)frame_info, (void)context_size, (void)context;
    struct walk *walk = data;
    if (function)
        *walk = (struct walk){function, address, walk->counted,
                              walk->count + (function == walk->counted)};
    return HR_OK;
}

void unhandled_prepare(void)
{
    const struct metadata *md = modules_core()->metadata;
    thread_start = metadata_find_method(
        md, metadata_find_type(md, TABLE_TYPE_DEF, 0, "System.Threading", "Thread"),
        "StartCallback");
}

static bool is_thread_start(function_id function)
{
    class_id owner;
    struct method_def method;
    return hr_succeeded(
               RUNTIME_CALL(GetFunctionInfo, function, &owner, &method.module, &method.token)) &&
           method.token == thread_start && method.module == modules_core()->runtime_id;
}

/* The same function is most often the outermost as the last time, and then one walk is enough. */
static bool find_outermost(struct search *search)
{
    struct walk walk = {.function = search->function};
    for (int i = 0; i < 2 && (i == 0 || walk.counted != walk.function); i++) {
        walk = (struct walk){.counted = walk.function};
        if (!hr_succeeded(RUNTIME_CALL(DoStackSnapshot, 0, take_frame, 0, &walk, NULL, 0)))
            return false;
    }
    search->function = walk.function;
    search->frames_left = walk.count;
    search->last.address = walk.address;
    return true;
}

/* Each await rethrows, and a walk for each would be most of an exception's cost. A thread that the
 * app has started, as those of the pool are, needs only one. */
void unhandled_on_thrown(uint64_t number, class_id type)
{
    runtime_thread_id thread;
    struct search *search = search_of_this_thread(&thread);
    uint32_t os_id = 0;
    search->thread = 0;
    if (number == 0 || !hr_succeeded(RUNTIME_CALL(GetThreadInfo, thread, &os_id)))
        return;
    if (search->settled_for == os_id) {
        search->frames_left = 1;
    } else {
        search->settled_for = 0;
        if (!find_outermost(search))
            return;
        search->settled_for = is_thread_start(search->function) ? os_id : 0;
    }
    search->last.number = number;
    search->last.type = type;
    search->thread = thread;
}

bool unhandled_on_search(function_id function, struct last_frame *out)
{
    runtime_thread_id thread;
    struct search *search = search_of_this_thread(&thread);
    if (!thread || search->thread != thread || search->function != function ||
        --search->frames_left > 0)
        return false;
    *out = search->last;
    return atomic_compare_exchange_strong(&search->thread, &thread, 0);
}

/* The agent takes a record only when it is done with the one before. */
void unhandled_await_agent(uint8_t slot)
{
    const struct exceptions_counted none = {0};
    int64_t deadline_ns = clock_deadline_ns(TIMEOUT_MS);
    bool is_sent =
        outbox_write(RING_CLOSING, RECORD_EXCEPTIONS_COUNTED, slot, reader_of(&none, sizeof none));
    uint64_t end = outbox_ring->head;
    while (is_sent && outbox_ring->tail < end && clock_monotonic_ns() < deadline_ns)
        clock_nap(NS_PER_MS);
}
