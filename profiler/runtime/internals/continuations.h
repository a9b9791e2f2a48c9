/* A runtime-async call that waits at an `await` is a Continuation object. The task at the root of a
 * chain of such calls keeps the innermost in its state object, and each leads to its caller's.
 * See RuntimeAsyncTask in the runtime's AsyncHelpers.CoreCLR.cs. */
#pragma once

#include "profiler/runtime/corprof.h"

enum {
    CONTINUATIONS_MAX_CHAIN = 1024
};

/* False if the fields are not as expected. Control thread, once object_model_prove has succeeded.
 * The rest may be used on any thread once this has, and takes any address. */
bool continuations_prove(void);

/* Whether these are the state flags of a task that such a chain is yet to complete. */
static inline bool continuations_is_waiting_state(uint32_t flags)
{
    /* WaitingForActivation and nothing more, and the options PromiseTask and HiddenState. */
    return (flags & UINT32_C(0xffff0c00)) == UINT32_C(0x02000c00);
}

/* The task whose state would be at this address. */
uintptr_t continuations_task_at(uintptr_t state_place);

/* Whether it is the unfinished task of a chain, which may be waiting or running. */
bool continuations_is_root(uintptr_t task);
/* Whether this method of CoreLib's is one that resumes chains. */
bool continuations_is_dispatcher(uint32_t core_method);
bool continuations_is_one(uintptr_t object);

/* These give 0 at the end, and for what is no waiting task or no continuation. */
uintptr_t continuations_first(uintptr_t task);
uintptr_t continuations_next(uintptr_t continuation);

/* An address in the code that it will resume in, or 0. */
uintptr_t continuations_code_of(uintptr_t continuation);
