/* Stacks on the wire. A stack is a block of u32 frame ids, innermost first. Each id is defined by a
 * RECORD_FRAME in the capture's own slot, before the first record that uses it. */
#pragma once

#include "profiler/shared/base/writer.h"

/* These have no RECORD_FRAME. */
enum {
    FRAME_ID_UNKNOWN = 1, /* an address that could not be placed */
    FRAME_ID_CUT,         /* ends a stack whose outer frames were not recorded */
    FRAME_ID_FIRST_DEFINED,
};

enum {
    STACK_MAX_FRAMES = 16384, /* FRAME_ID_CUT included */
};

#define FRAME_NO_OFFSET UINT32_MAX

enum frame_kind {
    FRAME_MANAGED = 1, /* a module's id, a MethodDef token and an offset in the original IL */
    FRAME_EMITTED,     /* a dynamic method, an IL stub or Reflection.Emit code: only names */
    FRAME_NATIVE,      /* an id for MESSAGE_OPEN_NATIVE_FILE, and an address as in that ELF file */
};

/* RECORD_FRAME */
struct frame_definition {
    uint32_t id;
    uint8_t kind; /* enum frame_kind */
    uint32_t module_id, token, offset;
    /* For what the agent cannot look up, or perhaps not in time; else "". */
    const char *module_name, *method_name;
};

void frame_definition_write(struct writer *out, const struct frame_definition *frame);
MUST_USE bool frame_definition_read(struct reader *in, struct frame_definition *frame);

/* The request of a `stacks` capture. Its reply is empty. */
struct stacks_request {
    uint32_t samples, interval_ms;
};

/* RECORD_THREAD_STACK is a stack, this, and the thread's name as a string, "" if it has none. */
struct thread_stack {
    int64_t time_ns;
    uint32_t sample; /* counts from 1 */
    uint32_t thread_id;
};

/* Appended to that for a thread that waits for a lock, with the name of the locked object's type as
 * a string, "" if that is not known. */
struct thread_wait {
    uint32_t owner_id; /* 0 if it is free just now, or its owner is not known */
    uint32_t has_timeout;
};

/* RECORD_SAMPLE_END follows the stacks of its sample. An appended u64 says whether waits for locks
 * were looked for. */
struct sample_end {
    int64_t pause_ns;
    uint32_t sample;
    uint32_t has_kernel_names; /* the threads' own could not be read */
};
