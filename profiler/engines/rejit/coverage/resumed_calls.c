#include "profiler/engines/rejit/coverage/resumed_calls.h"

#include "profiler/engines/rejit/coverage/hidden_frames.h"
#include "profiler/os/safe_memory.h"
#include "profiler/runtime/internals/continuations.h"
#include "profiler/runtime/modules.h"
#include "profiler/runtime/runtime.h"

enum {
    WITH_REGISTERS = 1,
    MAX_FRAME_WORDS = 256,
};

struct walk {
    resumed_call_taker *take;
    void *context;
    bool callee_is_the_apps, saw_all;
};

static void take_waiting_callers(struct walk *walk, const void *context, uint32_t context_size)
{
    struct frame_registers frame;
    uintptr_t words[MAX_FRAME_WORDS];
    size_t size = hidden_frames_registers(context, context_size, &frame)
                      ? MIN_OF(frame.frame - frame.stack, sizeof words)
                      : 0;
    if (size == 0 || !peek(frame.stack, words, size)) {
        walk->saw_all = false;
        return;
    }
    for (size_t i = 0; i < size / sizeof words[0]; i++) {
        uintptr_t link = continuations_is_one(words[i]) ? words[i] : 0;
        for (int k = 0; link && k < CONTINUATIONS_MAX_CHAIN; k++, link = continuations_next(link))
            walk->take(walk->context, continuations_code_of(link));
    }
}

static hresult take_frame(function_id function, uintptr_t address, uintptr_t frame_info,
                          uint32_t context_size, const void *context, void *data)
{
    (void)frame_info;
    struct walk *walk = data;
    class_id owner;
    runtime_module_id module;
    uint32_t token;
    if (!function ||
        !hr_succeeded(RUNTIME_CALL(GetFunctionInfo, function, &owner, &module, &token)))
        return HR_OK;
    walk->take(walk->context, address);
    bool is_core = module == modules_core()->runtime_id;
    if (is_core && continuations_is_dispatcher(token)) {
        walk->saw_all &= walk->callee_is_the_apps;
        take_waiting_callers(walk, context, context_size);
    }
    walk->callee_is_the_apps = !is_core;
    return HR_OK;
}

bool resumed_calls_visit(resumed_call_taker *take, void *context)
{
    struct thread_enum *threads = NULL;
    if (!hr_succeeded(RUNTIME_CALL(EnumThreads, &threads)))
        return false;
    struct walk walk = {.take = take, .context = context, .saw_all = true};
    runtime_thread_id thread;
    uint32_t fetched = 0;
    while (hr_succeeded(threads->vtbl->Next(threads, 1, &thread, &fetched)) && fetched == 1) {
        walk.callee_is_the_apps = false;
        hresult result =
            RUNTIME_CALL(DoStackSnapshot, thread, take_frame, WITH_REGISTERS, &walk, NULL, 0);
        /* HR_FAIL is the answer for a thread with no managed frames. */
        walk.saw_all &= hr_succeeded(result) || result == HR_FAIL;
    }
    com_release(threads);
    return walk.saw_all;
}
