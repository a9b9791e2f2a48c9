/* One kind's report over a stretch of history. */
#pragma once

#include "agent/history/kept.h"

struct stretch_request {
    const struct kind *kind;
    uint32_t rule_index; /* of the kind among the captures of history's rule */
    struct period period;
    uint32_t points;
    enum output_format format;
};

/* For all processes in `kept`, which never ran at the same time. */
MUST_USE bool stretch_write_report(struct registry *registry, const struct kept *kept,
                                   const struct stretch_request *request, struct writer *out,
                                   struct error *err);
