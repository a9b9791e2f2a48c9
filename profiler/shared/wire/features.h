/* What the profiler says of a process as a whole: its switches, its vitals and its running totals.
 * What a *_read function gives points into the payload. */
#pragma once

#include "profiler/shared/base/writer.h"

enum feature {
    FEATURE_REJIT,
    FEATURE_ELT,
    FEATURE_GC,
    FEATURE_EXCEPTIONS,
    FEATURE_COUNT
};

enum feature_setting {
    SETTING_AUTO, /* on while a capture needs it */
    SETTING_ON,
    SETTING_OFF,
    SETTING_UNCHANGED, /* in a request */
};

/* As the API spells them. */
extern const char *const feature_names[FEATURE_COUNT];

struct feature_state {
    uint8_t setting; /* enum feature_setting */
    bool enabled;
    const char *obstacle;  /* "" where it is available */
    struct reader used_by; /* the labels of captures, as strings */
};

void feature_state_write(struct writer *out, const struct feature_state *state);
MUST_USE bool feature_state_read(struct reader *in, struct feature_state *state);

/* In place of a limit, where the cgroup cannot be found. */
#define VITALS_UNKNOWN_LIMIT (-2)

/* As the app's own container sees them. -1 where there is no limit, or a figure can't be read. */
struct vitals {
    int64_t threads, rss_bytes, memory_limit_bytes;
    int64_t cpu_limit_millicores, throttled_ns;
    int64_t cpu_ns; /* that the process has used; an older profiler leaves it out */
};

enum heap_part {
    HEAP_GEN0,
    HEAP_GEN1,
    HEAP_GEN2,
    HEAP_LARGE_OBJECTS,
    HEAP_PINNED_OBJECTS,
    HEAP_NON_GC,
    HEAP_PART_COUNT
};

extern const char *const heap_part_names[HEAP_PART_COUNT];

enum {
    GC_GENERATION_COUNT = 3
};

enum gc_cause {
    GC_CAUSE_UNKNOWN,
    GC_CAUSE_RUNTIME,
    GC_CAUSE_INDUCED,
};

/* The payload of RECORD_COLLECTION. Stored captures hold it too. */
struct gc_collection {
    int64_t start_ns, pause_ns, duration_ns;
    uint64_t heap_bytes[HEAP_PART_COUNT]; /* after it */
    uint16_t generation, background;
    uint32_t cause; /* enum gc_cause */
};

/* Of the collections that were seen since the profiler was loaded. */
struct gc_totals {
    uint64_t collections[GC_GENERATION_COUNT], pause_ns[GC_GENERATION_COUNT];
    uint64_t heap_bytes[HEAP_PART_COUNT]; /* after the latest; zeros before the first */
};

enum {
    EXCEPTION_TOTALS_MAX_TYPES = 100
};

/* Takes a block into one of the structs above. A newer writer may have made it longer. */
static inline bool wire_struct_read(struct reader *in, void *out, size_t size)
{
    struct reader block = reader_block(in);
    reader_copy(&block, out, size);
    return !block.failed;
}
