/* Read-only access to the app's values, for the walker and for conditions. All of it runs in a
 * probe, between app_thread_enter and app_thread_leave, and a value is good until the probe leaves.
 *
 * What cannot be had is a value too: null, redacted, unreadable, too costly or pending. A member of
 * such a value is that same value, so a path needs just one check, at its end. References, byrefs,
 * boxes, Nullable<T> and wrappers such as Uri are seen through. */
#pragma once

#include "profiler/os/time_limit.h"
#include "profiler/runtime/internals/clr_private.h"
#include "profiler/runtime/lookup.h"
#include "profiler/shared/wire/arguments.h"
#include "profiler/values/reading/frame.h"
#include "profiler/values/reading/layout.h"

#include <string.h>

struct safe_cache;

/* One piece of work, such as judging a condition or writing an argument. */
struct reading {
    bool last_try;            /* as in struct frame: nothing is pending, but unreadable instead */
    bool asked;               /* something was pending, so values_wait is worth calling */
    bool is_inside_secret;    /* for hidden_values.h */
    bool names_no_types;      /* a System.Type is given without its name, which needs no wait */
    uint32_t steps_left;      /* for passing over entries and following chains */
    uint32_t safe_reads_left; /* each is a system call */
    const struct layout *failure;  /* why the last function that returned false did */
    struct safe_cache *cache;      /* may be NULL */
    struct time_limit *time_limit; /* likewise */
    struct writer *fingerprints;   /* as in struct frame */

    /* For properties.h. */
    struct value wrapper, unwrapped; /* the last wrapper that was seen through, and what it held */
    uint32_t getter_depth;
    int64_t length; /* what the last Length or Count gave */
};

static inline void reading_begin(struct reading *reading, const struct frame *frame)
{
    reading->last_try = frame->last_try;
    reading->asked = false;
    reading->steps_left = 100000;
    reading->safe_reads_left = 1000;
    reading->failure = NULL;
    reading->cache = NULL;
    reading->time_limit = frame->time_limit;
    reading->fingerprints = frame->fingerprints;
    reading->is_inside_secret = false;
    reading->names_no_types = false;
    reading->wrapper.layout = NULL;
    reading->getter_depth = 0;
}

static inline struct reading reading_of(const struct frame *frame)
{
    struct reading reading;
    reading_begin(&reading, frame);
    return reading;
}

/* False, with a failure, once the steps or the time are used up. */
static inline bool reading_step(struct reading *reading)
{
    if (reading->steps_left % TIME_LIMIT_STRIDE == 1 &&
        !time_limit_spend(reading->time_limit, TIME_LIMIT_STRIDE))
        reading->steps_left = 0;
    if (reading->steps_left == 0) {
        reading->failure = &layout_too_costly;
        return false;
    }
    reading->steps_left--;
    return true;
}

static inline struct value value_of(const struct layout *layout)
{
    return (struct value){.layout = layout};
}

/* A value that lies at an address that the app supplied. One too large to keep is no address, and
 * becomes another that cannot be read. */
static inline struct value value_untrusted(const struct layout *layout, uintptr_t address)
{
    return (struct value){layout, MIN_OF(address, (uintptr_t)1 << 62), false};
}

static inline struct value value_of_literal(const struct literal *literal)
{
    return (struct value){&layout_string, (uintptr_t)literal, true};
}

/* Whether it is null, redacted, unreadable, too costly or pending. */
static inline bool value_is_absent(struct value value)
{
    return value.layout->kind <= LAYOUT_PENDING;
}

/* Bytes */

/* Of a trusted value. */
static inline const void *value_memory(struct value value, size_t offset)
{
    return (const void *)((uintptr_t)value.address + offset);
}

/* Other threads may be writing. So the compiler must not read again in place of a copy, and the
 * processor must not let a later read pass this one: a task's result is read after its state, and a
 * Lazy's value after its own. On x86-64 this is no instruction. */
static inline void value_end_read(void)
{
    atomic_thread_fence(memory_order_acquire);
}

bool value_read_untrusted(struct reading *reading, uintptr_t address, void *out, size_t size);

static inline bool value_read(struct reading *reading, struct value value, size_t offset, void *out,
                              size_t size)
{
    if (!value.trusted)
        return value_read_untrusted(reading, value.address + offset, out, size);
    memcpy(out, value_memory(value, offset), size);
    value_end_read();
    return true;
}

/* Storage */

extern struct lookup layouts_by_class;

struct value value_resolve(struct reading *reading, struct value stored);

/* The value in a field, element or variable of the given type. */
static inline struct value value_at(struct reading *reading, const struct layout *type,
                                    uintptr_t address, bool trusted)
{
    struct value stored = {type, address, trusted};
    if (type == &layout_reference && trusted) {
        const uintptr_t *object = *(const uintptr_t *const volatile *)address;
        value_end_read();
        if (!object)
            return value_of(&layout_null);
        const struct layout *layout = lookup_find(&layouts_by_class, *object);
        if (layout && !layout->resolve)
            return (struct value){layout, (uintptr_t)object + OBJECT_FIELDS_OFFSET, true};
    }
    return type->resolve ? value_resolve(reading, stored) : stored;
}

/* Members */

/* Remembers where one name was last found. Start it at zero. Threads may share it, and it needs no
 * care when layouts are evicted, since it holds a layout's id and no pointer. */
struct member_cache {
    _Atomic uint64_t found;
};

/* `place` counts from 1, and is 0 for none. */
static inline void member_cache_put(struct member_cache *cache, const struct layout *layout,
                                    uint32_t place)
{
    atomic_store_explicit(&cache->found, (uint64_t)layout->id << 32 | place, memory_order_relaxed);
}

struct value value_guarded_member(struct reading *reading, struct value owner,
                                  const struct member *member);

/* `member` is one of the owner's layout. */
static inline struct value value_member(struct reading *reading, struct value owner,
                                        const struct member *member)
{
    if (member->secrecy != SECRET_NEVER || member->is_indirect || member->compute)
        return value_guarded_member(reading, owner, member);
    return value_at(reading, member->type, owner.address + member->offset, owner.trusted);
}

/* Scalars. Each function is false, with reading->failure set, if the bytes cannot be read. */

/* Each size has a load of its own: a wide read of narrow stores would stall the processor. */
static inline uint64_t value_extend_bits(const struct layout *layout, const void *stored)
{
    uint64_t bits;
    if (layout->size == sizeof(uint32_t)) {
        uint32_t narrow;
        memcpy(&narrow, stored, sizeof narrow);
        return layout->is_signed ? (uint64_t)(int32_t)narrow : narrow;
    }
    if (layout->size == sizeof bits) {
        memcpy(&bits, stored, sizeof bits);
        return bits;
    }
    const uint8_t *bytes = stored;
    bits = layout->size == 1 ? bytes[0] : (uint64_t)(bytes[0] | bytes[1] << 8);
    uint64_t sign = !layout->is_signed ? 0 : layout->size == 1 ? 0x80 : 0x8000;
    return (bits ^ sign) - sign;
}

bool value_untrusted_bits(struct reading *reading, struct value value, uint64_t *out);

/* A bool, char, integer, enum or pointer, sign-extended if layout->is_signed. */
static inline bool value_bits(struct reading *reading, struct value value, uint64_t *out)
{
    if (!value.trusted)
        return value_untrusted_bits(reading, value, out);
    *out = value_extend_bits(value.layout, value_memory(value, 0));
    value_end_read();
    return true;
}

/* The parts are those of the value's encoding, in profiler/shared/wire/values.h. */
struct scalar {
    union {
        uint64_t bits; /* also ticks and days */
        double real;
        uint64_t wide[2]; /* the low half first */
        uint8_t guid[16];
        struct {
            uint32_t flags, high;
            uint64_t low;
        } decimal;
    };
    int16_t offset_minutes; /* of a DateTime or DateTimeOffset */
};

bool value_scalar(struct reading *reading, struct value value, struct scalar *out);
