/* Reads the events of a stream in version 4 of the nettrace format, in pieces of any size. The
 * format is described in PerfView's NetTraceFormat_v5.md. One thread at a time. */
#pragma once

#include "agent/support/numbering.h"
#include "profiler/shared/base/error.h"

/* Zeroed, it is at the stream's start. */
struct nettrace {
    uint32_t processors; /* that the app may run on; known before the first event */

    /* Private. */
    struct writer unread;
    uint64_t offset; /* of `unread` in the stream */
    int64_t start_wall_ns, start_ticks, ticks_per_s;
    struct numbering types;
    bool has_ended;
};

/* It lives only while it is being visited. */
struct nettrace_event {
    const char *provider, *name;
    int64_t wall_ns;
    struct reader fields, payload; /* private */
};

typedef void nettrace_visitor(void *context, const struct nettrace_event *event);

/* Visits the events that these bytes complete. They are in order for each of the app's threads.
 * After a failure, give it no more. */
MUST_USE bool nettrace_read(struct nettrace *trace, struct reader bytes, nettrace_visitor *visit,
                            void *context, struct error *err);
void nettrace_free(struct nettrace *trace);

/* These find a field by its name, also inside a nested one. */

/* NaN if there is no such number. A DateTime counts units of 100 ns. */
double nettrace_number(const struct nettrace_event *event, const char *field);
/* Puts it in `room` as UTF-8, and returns that. "" if there is no such text. */
const char *nettrace_text(const struct nettrace_event *event, const char *field,
                          struct writer *room);
