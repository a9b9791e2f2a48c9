/* Copies a call's values into records, without running any of the app's code.
 *
 * A value's layout is built on the layout thread, the first time that its type is met. A probe that
 * lacks one asks for it and gets false; it then waits in values_wait, and tries again. */
#pragma once

#include "profiler/shared/base/error.h"
#include "profiler/shared/wire/arguments.h"
#include "profiler/values/reading/frame.h"

/* Control thread. Start when a controller arrives; `words` are copied. Stop when it has left and no
 * probe is armed: that frees every layout, since the next controller has seen no definition. */
MUST_USE bool values_start(const struct redaction_words *words, struct error *err);
void values_stop(void);

/* Forgets all that depends on any collectible module. Call it for one that modules.h does not know,
 * too: a probe may have just met its types. The caller holds modules_lock. */
void values_module_unloading(void);

enum {
    VALUES_SCRATCH_BYTES = 64 << 10
};

/* Where and how much to write. `out` is fixed, and is never left failed: what does not fit is cut.
 */
struct value_sink {
    struct writer *out;
    struct value_limits limits;
    void *scratch;            /* VALUES_SCRATCH_BYTES, 16-byte aligned, holding anything */
    bool abridges_exceptions; /* a part that is one is written as PART_EXCEPTION is */
};

/* These run in a probe, between app_thread_enter and app_thread_leave: they take no lock, allocate
 * nothing, use little stack and leave errno alone. Each appends parts
 * (profiler/shared/wire/records.h). False means that layouts were asked for and the output is to be
 * thrown away. */

/* The thread's name and the current Activity's trace id, where there are any. */
bool values_write_context(const struct frame *frame, const struct value_sink *sink);
/* The newest tag in the thread's execution context, or 0; see profiler/shared/wire/requests.h. It
 * appends nothing, and is false for lack of a layout even on the last try. */
bool values_read_request_tag(const struct frame *frame, uint64_t *tag);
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

/* For hooks, which cannot wait. Each `prefetch` asks for layouts ahead of need, and is false if
 * values_wait is then worth calling. */

/* Those of the method's declared types. In a probe, or on the control thread. */
bool values_prefetch(const struct frame *frame);
/* That of an exception, given the address of a reference to it. In a probe. */
bool values_prefetch_exception(const void *exception);
/* Has the layouts built that were lacking on a last try. It never blocks. */
void values_hurry(void);
