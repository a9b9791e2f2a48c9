/* The values of one call, as an engine finds them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The names and declared types of one method's values. Never freed, as old code may still run. */
struct shape;
struct time_limit;
struct writer;
struct value;

/* What the `result` or the `exception` of a frame is the address of. */
enum outcome_place {
    OUTCOME_HERE,         /* the value */
    OUTCOME_IN_TASK,      /* a reference to a task that has ended with it */
    OUTCOME_FROM_SOURCE,  /* for a result, the frame of the GetResult that returns it */
    OUTCOME_IN_NULL_TASK, /* nothing: the method returned null in place of a task */
    OUTCOME_FORGOTTEN,    /* nothing: too many exceptions were in flight to keep it */
};

/* What a call's arguments said on entry about its result and its out parameters. */
enum naming {
    NAMING_SECRET,      /* a Key or Name is a secret's, or nothing is known */
    NAMING_SECRET_TEXT, /* another argument is a secret's name, which hides text and bytes */
    NAMING_HARMLESS,
};

/* What a probe was handed: addresses, as profiler/calls/probe_abi.h describes them. Whatever the
 * point does not pass is NULL. */
struct frame {
    const struct shape *shape;
    const uintptr_t *type_arguments;
    const void *thread; /* of a reference to the managed Thread, which may be null */
    const void *self;
    const struct value *subject;   /* `this` where there is no call, and so no shape */
    const void *const *parameters; /* on entry all of them; on return just the byref ones */
    const uint8_t *presences;      /* of a watch's variables, at the site that was reached */
    const void *result;
    const void *exception;
    struct time_limit *time_limit;
    struct writer *fingerprints; /* gets those of the values that are redacted, unless it is NULL */
    uint8_t outcome_place;       /* enum outcome_place */
    uint8_t result_secrecy;      /* enum secrecy, of one that is not OUTCOME_HERE */
    bool result_is_handed_on;    /* a tail call will produce it, so there is no `result` */
    uint8_t naming;              /* on return: what values_naming said on entry */
    bool last_try;               /* no more waiting: a value that lacks its layout is unreadable */
};
