/* One step of a request that is still open. It is kept as the profiler sent it, since most requests
 * are never recorded, and is spelled out and redacted only if its request is. */
#pragma once

#include "agent/kinds/requests/echoes.h"
#include "agent/kinds/requests/library_probes.h"
#include "agent/kinds/requests/log_templates.h"
#include "agent/kinds/requests/request_event.h"
#include "profiler/shared/secrets/secret_names.h"

struct step {
    struct step_figures figures;
    uint32_t thread_id;
    int64_t time_ns;                   /* of its start, on the app's clock */
    const struct library_probe *probe; /* NULL for an exception */
    /* Of its call's entry and exit. An exception has two blocks: its causes and its details. */
    struct writer parts;
};

/* Appends the normal form of a command's text, or of all the texts of a batch. */
void step_write_normal_sql(struct writer *out, const struct library_probe *probe,
                           const struct call_data *data, const struct type_table *types);

/* Sorts them by their starts, and gives each exception its start in the request. */
void steps_arrange(struct step *steps, size_t count, const struct request_figures *request);

/* Adds the values that their SQL gives to a secret's column, or their logs a secret's shape. */
void steps_find_secrets(struct echoes *found, const struct step *steps, size_t count,
                        struct recording *recording, const struct secret_names *rules,
                        struct log_templates *templates);

/* Appends them to an event, and defines the types that they use. */
void steps_encode(struct writer *out, const struct step *steps, size_t count,
                  struct recording *recording, const struct secret_names *rules,
                  struct log_templates *templates, const struct echoes *echoes);
