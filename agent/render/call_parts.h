/* Finds a call's parts by role, and their names, for both formats. */
#pragma once

#include "agent/render/call.h"
#include "profiler/shared/wire/records.h"

/* Consumes `parts` up to the next one of this role. */
bool call_parts_next(struct reader *parts, enum part_role role, struct part *part);
/* The first of this role. */
bool call_parts_find(struct reader parts, enum part_role role, struct part *part);

struct source_place {
    const char *file;
    uint32_t line; /* 0 if unknown */
};

/* Where the locals among these parts were read. False if none were. */
bool call_parts_place(struct reader parts, struct source_place *out);

struct part_name {
    char storage[sizeof "arg65535"];
};

/* The variable's name or the selected path. One that has none is called "argN", in `made`. The
 * part is left with just its value. */
const char *call_parts_name(const struct call *call, struct part *part, struct part_name *made);

/* What a finished call's duration needs said about it. */
struct call_timing {
    bool is_until_awaited, end_is_unseen;
    int64_t least_ns, most_ns; /* 0 unless our own delays leave it in doubt */
};

struct call_timing call_parts_timing(const struct call *call);
