/* Copies a call's values into records, without running any of the app's code.
 *
 * A value's layout is built on the layout thread, the first time that its type is met. A probe that
 * lacks one asks for it and gets false; it then waits in values_wait, and tries again. */
#pragma once

#include "profiler/shared/base/error.h"
#include "profiler/shared/wire/arguments.h"

struct module;
struct time_limit;

/* Control thread. Start when a controller arrives; `words` are copied. Stop when it has left and no
 * probe is armed: that frees every layout, since the next controller has seen no definition. */
MUST_USE bool values_start(const struct redaction_words *words, struct error *err);
void values_stop(void);

/* Forgets all that depends on any collectible module. Call it for one that modules.h does not know,
 * too: a probe may have just met its types. The caller holds modules_lock. */
void values_module_unloading(void);

/* The names and declared types of one method's values. Never freed, as old code may still run. */
struct shape;

/* Control thread. With `awaited`, the result is the T of the Task<T> or ValueTask<T> that the
 * method returns, or none. */
MUST_USE struct shape *shape_create(struct module *module, uint32_t method, bool awaited,
                                    struct error *err);

/* Whether some value's layout depends on the generic arguments of the method or of its type. */
bool shape_needs_type_arguments(const struct shape *shape);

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
    const void *const *parameters; /* on entry all of them; on return just the byref ones */
    const void *result;
    const void *exception;
    struct time_limit *time_limit;
    uint8_t outcome_place;    /* enum outcome_place */
    uint8_t result_secrecy;   /* enum secrecy, of one that is not OUTCOME_HERE */
    bool result_is_handed_on; /* a tail call will produce it, so there is no `result` */
    uint8_t naming;           /* on return: what values_naming said on entry */
    bool last_try;            /* no more waiting: a value that lacks its layout is unreadable */
};

enum {
    VALUES_SCRATCH_BYTES = 64 << 10
};

/* Where and how much to write. `out` is fixed, and is never left failed: what does not fit is cut.
 */
struct value_sink {
    struct writer *out;
    struct value_limits limits;
    void *scratch; /* VALUES_SCRATCH_BYTES, 16-byte aligned, holding anything */
};

/* These run in a probe, between app_thread_enter and app_thread_leave: they take no lock, allocate
 * nothing, use little stack and leave errno alone. Each appends parts
 * (profiler/shared/wire/records.h). False means that layouts were asked for and the output is to be
 * thrown away. */

/* The thread's name and the current Activity's trace id, where there are any. */
bool values_write_context(const struct frame *frame, const struct value_sink *sink);
/* The arguments, and the receiver if asked for. */
bool values_write_entry(const struct frame *frame, bool with_this, const struct value_sink *sink);
/* The exception; or else the result, and the ref and out parameters. */
bool values_write_exit(const struct frame *frame, const struct value_sink *sink);

/* What a method whose shape is `awaited` has returned. */
struct returned_task {
    const void *object; /* a Task or the source of a ValueTask, or NULL */
    uint16_t token;     /* for that source */
    const void *result; /* the address of the T in a ValueTask<T>, or NULL */
    uint8_t result_secrecy;
};

/* False if the layouts that the next function needs were asked for. */
bool values_are_laid_out(const struct frame *frame);
/* `task` is the address of the Task or ValueTask. False if it cannot be read, or not yet. */
bool values_read_returned_task(const struct frame *frame, const void *task,
                               struct returned_task *out);

/* On entry, since the arguments may be gone on return. */
enum naming values_naming(const struct frame *frame);

/* Blocks an app thread, outside a probe, until the layouts asked for so far are built. False if the
 * time ran out, and at once while an earlier wait's layouts are still overdue. */
bool values_wait(int timeout_ms);

/* For hooks, which cannot wait. Each `foresee` asks for layouts ahead of need, and is false if
 * values_wait is then worth calling. */

/* Those of the method's declared types. In a probe, or on the control thread. */
bool values_foresee(const struct frame *frame);
/* That of an exception, given the address of a reference to it. In a probe. */
bool values_foresee_exception(const void *exception);
/* Has the layouts built that were lacking on a last try. It never blocks. */
void values_hurry(void);
