/* Names what was null in a NullReferenceException. The IL says which values a stretch of a method
 * uses as objects, and where each came from. The values at the throw then tell which it was. */
#pragma once

#include "agent/locals/body.h"
#include "agent/render/type_table.h"
#include "profiler/shared/image/watch.h"

struct null_finder;

/* It lives in the body's arena. NULL when out of memory. */
struct null_finder *null_finder_open(struct body *body, const struct watch *watch);
/* Appends the dereferences of the next stretch, which ends before this instruction. */
void null_finder_write(struct null_finder *finder, struct writer *out, uint32_t end);

/* `parts` are as the profiler sent them for that stretch. The result points into `dereferences`,
 * and is "" unless it is certain. */
const char *null_cause_of(struct reader dereferences, const struct watch *watch,
                          struct reader parts, const struct type_table *types);

/* What the first two write, and the last reads: a u8 that says whether anything else in the stretch
 * may have thrown it; and then for each dereference its text, and a block with its path. That is
 * empty, or a u8 variable and steps. */
enum path_step {
    PATH_MEMBER,         /* a string */
    PATH_INDEX,          /* a u32 */
    PATH_INDEX_VARIABLE, /* a u8 */
};
