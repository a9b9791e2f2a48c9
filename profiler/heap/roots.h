/* The roots of the heap that are no handles: static fields, by name, and the threads. */
#pragma once

#include "profiler/os/arch.h"
#include "profiler/runtime/modules.h"
#include "profiler/shared/base/vector.h"
#include "profiler/shared/base/writer.h"
#include "profiler/shared/image/rows.h"

/* What a path starts at. A static field has ROOT_FIRST_FIELD plus its index. */
enum root_label {
    ROOT_STRONG_HANDLE,
    ROOT_PINNED_HANDLE,
    ROOT_FROZEN,
    ROOT_THREAD_STATIC,
    ROOT_STACK,
    ROOT_TOO_DEEP, /* stands for any path that had no room */
    ROOT_FIRST_FIELD,
};

enum {
    ROOTS_MAX_FROZEN_RANGES = 32 /* each is twice as large as the last */
};

struct static_field {
    const struct module *module;
    class_id owner;
    uint32_t token;
    bool is_struct, is_per_thread, is_secret;
    uintptr_t slot; /* where its reference stays, or 0 if that has to be asked in the pause */
};

struct root {
    uintptr_t object;
    uint32_t label;
};

/* Those of its innermost managed frame. */
struct thread_registers {
    uintptr_t at[ARCH_REGISTER_COUNT];
};

/* A zeroed one is empty. The modules must stay pinned for as long as it is used. */
struct roots {
    struct VECTOR(struct static_field) fields;
    uintptr_t domain;
    uintptr_t heap_address;    /* some address in the collected heap */
    struct token_range idling; /* the methods of the semaphore at which the pool waits for work */

    struct non_gc_range frozen[ROOTS_MAX_FROZEN_RANGES];
    uint32_t frozen_count;

    struct VECTOR(struct root) objects;
    struct VECTOR(struct thread_registers) threads;
    bool lacks_thread_statics, lacks_stacks;
};

/* Before the pause. False if the runtime's structures are not as expected, or memory has run out.
 */
MUST_USE bool roots_prepare(struct roots *roots);
/* Also before it, for a visitor that reads values: sets each field's `is_secret`. */
void roots_judge_secrets(struct roots *roots);
static inline bool roots_is_secret(const struct roots *roots, uint32_t label)
{
    return label >= ROOT_FIRST_FIELD && roots->fields.at[label - ROOT_FIRST_FIELD].is_secret;
}
/* In the pause, with MASK_STACK_SNAPSHOT. False when out of memory. */
MUST_USE bool roots_take(struct roots *roots);

/* Appends what users read: "static Shop.Cache.Entries". */
void roots_write_label(struct writer *out, const struct roots *roots, uint32_t label);
void roots_free(struct roots *roots);
