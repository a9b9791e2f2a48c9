/* A watch names variables of one method body, and the places in its IL at which they are read. Only
 * the agent has the PDB, so it describes the watch, and the profiler checks what it is told. */
#pragma once

#include "profiler/shared/base/error.h"
#include "profiler/shared/base/writer.h"

struct metadata;

enum {
    WATCH_MAX_VARIABLES = 72,
    VARIABLE_MAX_FIELDS = 6,
};

/* These go over the wire, so only append to them. */
enum watch_purpose {
    WATCH_LINE,   /* one site, at which each pass is an event */
    WATCH_EXITS,  /* keeps the values at a return or a throw, for the event of the call */
    WATCH_THROWS, /* sends them while the search for an exception's handler passes */
};

enum variable_flag {
    VARIABLE_IS_THIS = 1, /* only the first may be */
    VARIABLE_IS_PARAMETER = 2,
    VARIABLE_IS_SECRET = 4, /* for a reason that its name does not give */
    VARIABLE_STARTS_AT_LOCAL = 8,
};

enum presence {
    PRESENCE_NONE,
    PRESENCE_IF_SET, /* it starts as zeros and may not have been assigned, so zeros say nothing */
    PRESENCE_SURE,
};

/* One that a lambda has captured, or that outlives an `await`, is a field of an object that the
 * compiler made. The way to it starts at an argument or a local of the IL, its root. */
struct variable {
    const char *name;
    uint8_t flags; /* enum variable_flag */
    uint8_t field_count;
    uint16_t root;
    uint32_t fields[VARIABLE_MAX_FIELDS]; /* Field tokens */

    /* watch_read fills in the rest. A type has failed where it is that of the IL's `this`. */
    struct reader type, root_type;
    uint32_t declaration; /* its Param or Field, or 0 */
    /* The IL reads its one field by itself. `root_type` is then the field's, and conditions reject
     * as quickly as on a plain local. */
    bool is_fetched;
};

/* In WATCH_LINE, and with `is_return`, the values are read before this instruction. Any other site
 * stands for a throw by an instruction from here up to the next such site. */
struct watch_site {
    uint32_t il_offset;
    bool is_return;
    const uint8_t *presences; /* an enum presence for each variable */
};

struct watch {
    enum watch_purpose purpose;
    uint32_t variable_count, site_count;
    const struct variable *variables;
    const struct watch_site *sites; /* by offset */
    struct reader bytes;            /* as watch_write gave them */
};

static inline bool watch_has_this(const struct watch *watch)
{
    return watch->variable_count > 0 && watch->variables[0].flags & VARIABLE_IS_THIS;
}

/* How many fields a probe has to follow from the address that it is given. */
static inline uint32_t variable_steps(const struct variable *variable)
{
    return variable->is_fetched ? 0 : variable->field_count;
}

void watch_write(struct writer *out, const struct watch *watch);

/* The result is one allocation with a copy of the bytes. Its types point into `md`. */
MUST_USE struct watch *watch_read(struct reader bytes, const struct metadata *md, uint32_t method,
                                  struct error *err);
