/* Keeps the code that the runtime runs in step with the IL that is wanted. It makes all our own
 * requests for a ReJIT or a revert, and it remembers the inliners that a request drags along. */
#pragma once

#include "profiler/engines/rejit/rewrite/rewrite.h"
#include "profiler/runtime/corprof.h"

struct module;
struct method_context;

/* One method's new IL. A method may have one with hooks and one without, whose IL then serves both.
 * It is borrowed from rejit_want until rejit_withdraw. */
struct replacement {
    const struct module *module;
    uint32_t method;
    struct rewritten il;
    const struct method_context *hooked; /* what its hooks are to be given, or NULL for none */
    /* Runs on any thread, perhaps long after the request, and even after rejit_withdraw. */
    void (*rejected)(void *owner, hresult status);
    /* Control thread. Calls may bypass this IL from now on, since a deep recursion has had the
     * method reverted, or one that had inlined it. A method whose IL has NULL here is never
     * reverted for that. */
    void (*bypassed)(void *owner, bool by_inliner);
    void *owner;
};

/* What `rejected` is given, and why a method is refused, where a chained profiler has IL for it. */
#define HR_REWRITTEN_BY_VENDOR ((hresult)0xa0c20001)
#define REWRITTEN_BY_VENDOR_REASON                                                                 \
    "the chained profiler rewrites it, and only one can; capture a caller or a callee, or leave "  \
    "it out of that profiler's settings"

/* Control thread. These two only take note: rejit_reconcile tells the runtime, in one batch. */
MUST_USE bool rejit_want(const struct replacement *replacement, struct error *err);
void rejit_withdraw(const struct replacement *replacement);

/* The one without hooks that is wanted for this method, or NULL. */
const struct replacement *rejit_wanted_il(runtime_module_id module, uint32_t method);

/* Takes note of an inliner that the runtime does not find by itself. False when out of memory. */
MUST_USE bool rejit_add_inliner(runtime_module_id module, uint32_t method);

/* `visit` must not call into this module. */
void rejit_visit_wanted(void (*visit)(void *context, const struct replacement *), void *context);

/* After a failure, withdraw what was wanted and reconcile again. */
bool rejit_reconcile(struct error *err);

/* Any thread, outside probes. Asks that a method get its original code back although probes are
 * still wanted. False if it runs that code already. */
bool rejit_ask_revert(runtime_module_id module, uint32_t method);
bool rejit_revert_is_asked(void);
/* Control thread. */
void rejit_revert_asked(void);

/* Any thread, outside probes. NULL unless hooks are wanted for the method. */
const struct method_context *rejit_hooked_method(runtime_module_id module, uint32_t method);

/* Any thread, outside probes. Whether any probe is wanted or has yet to be reverted, and whether
 * this method would now be given IL. */
bool rejit_is_in_use(void);
bool rejit_has_il(runtime_module_id module, uint32_t method);

/* The runtime's GetReJITParameters and ReJITError. */
hresult rejit_provide_il(runtime_module_id module, uint32_t method,
                         struct function_control *control);
void rejit_report_error(runtime_module_id module, uint32_t method, hresult status);
