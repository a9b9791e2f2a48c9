/* The kinds of capture. Adding one takes a module in this folder and a row in kinds.c. */
#pragma once

#include "profiler/shared/wire/counters.h"
#include "profiler/shared/wire/messages.h"

struct capture {
    uint8_t slot;
    uint32_t features; /* a bit for each that features_use has allowed */
    struct counters counters;
    void *state; /* the kind's own */
};

/* All run on the control thread. */
struct kind {
    /* Appends the kind's reply. After a failure nothing is left to stop. */
    bool (*start)(struct capture *capture, struct reader request, struct writer *reply,
                  struct error *err);
    /* When it returns, nothing writes to the capture's slot or counters any more. */
    void (*stop)(struct capture *capture);
    /* Optional: called often. Returns the latest time for the next call, on the monotonic clock. */
    int64_t (*tick)(struct capture *capture);
};

/* NULL if `number` is no enum capture_kind that we know. */
const struct kind *kinds_find(uint8_t number);
uint64_t kinds_capabilities(void);
