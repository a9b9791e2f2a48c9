/* The request and reply of an `arguments` capture. */
#pragma once

#include "profiler/shared/wire/messages.h"

struct value_limits {
    uint32_t depth, items, chars;
};

/* A method's place in the list is its index in records and its row in the counters. */
struct method_ref {
    uint32_t module_id, token;
};

enum engine {
    ENGINE_REJIT,
    ENGINE_ELT,
};

struct arguments_request {
    uint8_t engine; /* enum engine */
    uint32_t max_events, max_per_second;
    struct value_limits limits;
    bool with_this, with_stack, keep_counting;
    struct reader condition; /* bytecode; empty for none */
    struct reader selection; /* paths; empty for none */
    struct reader methods;   /* struct method_ref, packed, each method at most once */
};

void arguments_request_write(struct writer *out, const struct arguments_request *request);
MUST_USE bool arguments_request_read(struct reader *in, struct arguments_request *request);

enum {
    OVERHEAD_WHOLE = 1000 * 1000
};

/* With CAPABILITY_OVERHEAD, a request for `arguments` or `trace` ends with a u32: the share of the
 * app's CPU time that its probes may take, in parts of OVERHEAD_WHOLE.
 *
 * With CAPTURE_LOCALS known, a u32 count and that many blocks may follow, one for each of the last
 * methods. Each holds a watch (profiler/shared/image/watch.h), which is probed in place of the
 * method's calls. Those for WATCH_EXITS only serve the other methods, and have no condition. */

enum method_state {
    METHOD_ARMED,
    METHOD_ENTRY_ONLY,
    METHOD_REFUSED,
    METHOD_PARTIAL, /* never in the reply, which older agents would reject */
};

/* The reply holds one of these for each method, in order. If all are refused the capture starts
 * all the same, and the agent stops it. A u32 follows, which the first profilers leave out: how
 * many inliners were recompiled too. */
struct method_status {
    uint8_t state;      /* enum method_state */
    const char *reason; /* "" for none; an armed method may have one, to say what it cannot show */
};

void method_status_write(struct writer *out, const struct method_status *status);
MUST_USE bool method_status_read(struct reader *in, struct method_status *status);
