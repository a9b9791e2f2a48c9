/* Decides which exceptions become events, and counts the rest by group. One thread at a time. */
#pragma once

#include "profiler/capture/admission.h"
#include "profiler/capture/capture.h"
#include "profiler/runtime/lookup.h"
#include "profiler/shared/wire/events.h"

/* An exception that has been thrown. Its frames have been announced. */
struct thrown_exception {
    uint64_t type_hash;
    uint32_t caught_in; /* a frame id, or 0 */
    bool is_unhandled;
    uint64_t callers; /* the ids of the frames that may be the app's nearest, mixed */
    struct exception_head head;
    struct writer frames;  /* u32 ids; at least one */
    struct writer details; /* what follows the head in RECORD_EXCEPTION */
};

struct exception_groups {
    struct capture *capture;
    struct admission admission;
    bool keep_counting;
    struct lookup by_key; /* to an element of `unsent` */
    uint32_t last_number;
    uint64_t unsent[EXCEPTION_MAX_GROUPS + 1]; /* counts that the agent has yet to hear of */
    struct writer record;
};

/* `groups` is zeroed. */
void groups_init(struct exception_groups *groups, struct capture *capture,
                 const struct exceptions_request *request);
void groups_free(struct exception_groups *groups);

void groups_add(struct exception_groups *groups, const struct thrown_exception *exception);
void groups_send_counts(struct exception_groups *groups);
