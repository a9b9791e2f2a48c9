/* Turns a place in the app's code into what people read: the method's name in the source, its file
 * and its line. A namer belongs to one capture, and to the thread of its catalog. */
#pragma once

#include "agent/methods/catalog.h"
#include "agent/methods/inlined.h"
#include "profiler/shared/wire/stacks.h"

#include <jansson.h>

#define FRAME_UNKNOWN_METHOD "[unknown]"

/* The strings are valid UTF-8, and live until the namer's next call. An unknown one is NULL. */
struct frame {
    const char *method; /* never NULL; an async method or iterator for its MoveNext */
    const char *signature, *module, *file;
    uint32_t line;      /* 0 if unknown */
    uint32_t il_offset; /* or FRAME_NO_OFFSET */
    bool framework;
    bool inlined;     /* it had no frame of its own, and was found in its caller's IL */
    bool awaits_main; /* the compiler's entry point, which only waits for an async Main */
};

/* One that has only a name, such as "[all]". */
static inline struct frame frame_named(const char *method)
{
    return (struct frame){.method = method, .il_offset = FRAME_NO_OFFSET};
}

struct frame_namer;

/* NULL when out of memory. The catalog must outlive it. */
MUST_USE struct frame_namer *frame_namer_open(struct catalog *catalog);
void frame_namer_close(struct frame_namer *namer); /* accepts NULL */

/* `il_offset` is in the original IL; without one the frame has a file but no line. Always fills
 * `out`, with FRAME_UNKNOWN_METHOD and false if the module is gone or has no such method.
 * It refreshes the catalog on meeting a newer module, and loads metadata and PDBs, which stay until
 * the first catalog_trim after frame_namer_close. It takes microseconds, so keep the result for
 * frames that recur. */
bool frame_namer_describe(struct frame_namer *namer, uint32_t module_id, uint32_t method,
                          uint32_t il_offset, struct frame *out);

/* The next warning for the capture, or NULL: one for each module met that has no lines, and why.
 * Framework modules, which ship without PDBs, get none for that. It lives until the next call. */
const char *frame_namer_next_warning(struct frame_namer *namer);

/* {method, signature, module, file, line, il_offset}, without the unknown parts. NULL when out of
 * memory. */
json_t *frame_json(const struct frame *frame);

/* Of two frames that it has described. */
struct inlined_calls frame_namer_between(struct frame_namer *namer, struct call_place caller,
                                         struct method_ref callee);
