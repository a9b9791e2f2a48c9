/* The layouts that probes have asked for and the layout thread has yet to build. */
#pragma once

#include "profiler/values/reading/access.h"

enum {
    REQUEST_MAX_TYPE_ARGUMENTS = 32
};

enum request_kind {
    REQUEST_CLASS = 1,
    REQUEST_TYPE_NAME,
    REQUEST_FRAME,
    REQUEST_PREFETCH,     /* a frame, and the types that it declares */
    REQUEST_CANCELLATION, /* what awaiting a cancelled task throws; no object stands for it */
    REQUEST_STATIC,       /* how a static field of a class is stored */
};

struct request {
    enum request_kind kind;
    uint64_t key; /* under which the answer is to be published */
    uintptr_t class_id;
    const struct shape *shape;
    const uintptr_t *type_arguments;
    uint32_t type_argument_count;
    uint32_t field;
};

/* In a probe. Copies the request, and returns what stands in for the answer meanwhile. */
const struct layout *layout_requests_ask(struct reading *reading, const struct request *request);

/* Set by a request whose maker will not wait, and so will not wake the layout thread by that. */
extern _Atomic bool layout_requests_are_unannounced;

/* While unloads are held back. Hands each to `serve`, which may be NULL, and then forgets it. */
void layout_requests_drain(void (*serve)(const struct request *request));
