/* The runtime's exception callbacks. They count by type, and post what they see to the captures,
 * whose resolver clients do the thinking. */
#pragma once

#include "profiler/kinds/exceptions/exception_object.h"
#include "profiler/stacks/resolver.h"

enum notice_kind {
    NOTICE_THROWN = 1,
    NOTICE_CAUGHT,
    NOTICE_AT_LAST_FRAME, /* the search for a catch has come to the thread's outermost frame */
};

/* What `take_raw` is given starts with this. After NOTICE_THROWN come the stack's addresses, a
 * block with the thread's name and one with the trace id in UTF-16, and what
 * exception_object_copy_causes gave. */
struct exception_notice {
    uint64_t number; /* from recent.h */
    class_id type;
    uint32_t kind; /* enum notice_kind */
    uint32_t frame_count;
    union {
        struct {
            int64_t time_ns;
            uint32_t thread_id;
            uint64_t request_tag;
        } thrown;
        struct {
            function_id function;
            struct trace_ends ends;
            bool has_values; /* a watch has sent those of some frame */
        } caught;
    };
};

/* Control thread. Users are counted, and exceptions are watched while there is one. */
MUST_USE bool throws_acquire(struct error *err);
void throws_release(void);

enum throws_use {
    THROWS_PLAIN,
    THROWS_WITH_VALUES, /* each thread notes its latest exception, for the watches of throws */
    THROWS_OF_REQUESTS, /* only those inside a request, each announced by RECORD_REQUEST_THREW */
};

/* The same for a capture. */
MUST_USE bool throws_join(struct capture *capture, const struct resolver_client *client,
                          enum throws_use use, struct error *err);
void throws_leave(struct capture *capture);

/* Control thread. Appends nothing while exceptions are not watched. */
void throws_write_totals(struct writer *out);

/* For a client that has sent an exception as unhandled, which its thread then waits for. */
void throws_count_unhandled(void);

/* The runtime's callbacks, which may come for another user of the mask bit. */
void throws_on_thrown(const void *object);
void throws_on_search(function_id function);
void throws_on_catcher_entered(function_id function, const void *object);
