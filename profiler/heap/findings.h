/* What a visitor of the live objects brings back, in the census's shared memory. A layout cannot be
 * built in a pause or in a copy. So a visitor that lacks some lists them, and is run again. */
#pragma once

#include "profiler/runtime/corprof.h"
#include "profiler/values/reading/layout_requests.h"

enum {
    FINDINGS_MAX_BYTES = 16 << 20,
    FINDINGS_CLASS_CELLS = 4096,
    FINDINGS_MAX_REQUESTS = 128,
};

struct findings {
    uint64_t count, matched, undecided, on_stacks;
    bool ran_out_of_room;
    bool lacks_layouts;
    bool lacks_holders; /* so that no object can be told from a secret */
    bool has_cycle;

    /* Private. */
    uint32_t class_count, request_count;
    class_id classes[FINDINGS_CLASS_CELLS];
    struct request requests[FINDINGS_MAX_REQUESTS];

    size_t size;
    uint8_t bytes[FINDINGS_MAX_BYTES]; /* as the visitor likes */
};

/* These call no malloc, and the rules of access.h hold. */

/* The findings are of no use without the layout of this class. */
void findings_note_lack(struct findings *findings, class_id id);
/* Notes the types of an object and of the nearest that it leads to, `count` objects in all. Without
 * that, each level of a value would take a pause of its own. */
void findings_survey(struct findings *findings, uintptr_t object, bool trusted, uint32_t count);
/* In a copy, at its end: takes what the value reader has asked for. */
void findings_take_requests(struct findings *findings);

/* Once the app runs again, with the modules still pinned: has them built. It gives up once an
 * unload has waited for `max_pause_ms`. */
void findings_await_layouts(const struct findings *findings, const _Atomic bool *is_cancelled,
                            uint32_t max_pause_ms);
