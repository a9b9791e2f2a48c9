/* How the catch clauses in a method's IL relate to those in its source, for each compiler. */
#pragma once

#include "profiler/shared/image/il.h"
#include "profiler/shared/image/metadata.h"

enum catcher_form {
    FORM_PLAIN,
    FORM_STATE_MACHINE, /* of C# or Visual Basic */
    FORM_RUNTIME_ASYNC,
    FORM_FSHARP_TASK,
};

struct catcher {
    const struct metadata *md;
    struct il_body body;
    enum catcher_form form;
};

enum catcher_form handler_form_of(const struct metadata *md, uint32_t method);

/* Whether the compiler made the clause to pass exceptions on. */
bool handler_is_made_up(const struct catcher *catcher, const struct il_clause *clause);

/* Whether the source's catch may throw the same exception again. */
bool handler_may_throw_on(const struct catcher *catcher, const struct il_clause *clause);

/* An IL offset that has the line of the source's catch, or FRAME_NO_OFFSET. */
uint32_t handler_source_offset(const struct catcher *catcher, const struct il_clause *clause);
