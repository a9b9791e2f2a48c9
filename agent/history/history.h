/* The recent past of every process: one built-in `always` rule, whose captures are merged on
 * reading. Any thread may call. */
#pragma once

#include "agent/render/output_format.h"
#include "profiler/shared/base/error.h"
#include "profiler/shared/base/writer.h"

#include <jansson.h>

struct registry;
struct rules;

enum {
    HISTORY_LEAST_MS = 10 * 1000,
    HISTORY_MOST_MS = 24 * 3600 * 1000,
    HISTORY_DEFAULT_POINTS = 15,
    HISTORY_MAX_POINTS = 2000,
};

/* The names of its kinds. NULL ends it. */
extern const char *const history_kinds[];

MUST_USE bool history_start(struct rules *rules, int64_t length_ms, struct error *err);

/* {length_ns, processes}. `length_ms` is 0 if this agent records none. */
json_t *history_list(struct registry *registry, int64_t length_ms, struct error *err);

struct history_query {
    const char *process, *kind;
    const char *from, *to; /* as moment_parse takes them; NULL for all that is kept */
    uint32_t points;
    enum output_format format;
};

/* Refuses what is wrong with it in any agent. */
MUST_USE bool history_check_query(const struct history_query *query, struct error *err);
MUST_USE bool history_write_report(struct registry *registry, int64_t length_ms,
                                   const struct history_query *query, struct writer *out,
                                   struct error *err);
