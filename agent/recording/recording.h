/* What a kind works with while its capture runs: the process, the counters, and the way into the
 * store. Only the thread that is running the kind may use it. Running out of memory fails the
 * capture's next commit. */
#pragma once

#include "agent/recording/definitions.h"
#include "agent/recording/tally.h"
#include "agent/recording/timed_amounts.h"
#include "agent/store/store_writer.h"
#include "agent/targets/target.h"
#include "profiler/shared/secrets/secret_names.h"

struct pending_search;

/* For the recording of one batch of a pending capture, which has only its tally to itself. */
struct recording_part {
    struct recording *whole;         /* NULL for a capture's own recording */
    struct pending_search *search;   /* with which `prepare` looks for methods, unless NULL */
    uint32_t first_row, first_frame; /* what stored events add to its numbers of those */
    uint64_t *events_left;           /* for all batches */
};

struct recording {
    struct recording_part part;
    struct target *target;
    struct tally tally;           /* the kind opens it in `prepare`, if it needs any rows */
    struct type_table *types;     /* all that the profiler has defined */
    const json_t *earlier_report; /* see `field_of_earlier`; or NULL */
    bool details_changed;         /* the kind sets it to have `details` called again */
    uint64_t recompiled; /* the kind adds the methods that it has probed, and their inliners */
    bool is_history;     /* it stores timed amounts, and its report is made by the kind's merger */
    bool is_waiting;     /* a pending capture has matched nothing so far */

    /* The capture's own. */
    struct writer amounts; /* that wait for the next commit */
    uint32_t amount_blocks;
    const char *label; /* its id */
    uint32_t duration_ms;
    struct store_writer *writer; /* NULL during `prepare` */
    struct definitions stored;
    struct writer scratch;
    json_t *warnings;
    bool has_new_events;
    bool refuses_events; /* the store has failed, and a later event would follow a gap */
    bool out_of_memory;
};

/* Holds the target. Free it also after a failure. */
MUST_USE bool recording_open(struct recording *recording, struct target *target, struct error *err);
void recording_open_part(struct recording *recording, struct recording_part part);
void recording_free(struct recording *recording); /* accepts a zeroed one */

/* Every event passes here on its way to the store, and is counted in its row of the tally. */
void recording_add_event(struct recording *recording, uint32_t row, struct reader event);

/* Stores what the next event refers to. Defining a thing again does nothing. */
void recording_define(struct recording *recording, enum definition_type type, uint32_t id,
                      struct reader body);
/* The same for what the kind defines only once. It is not kept in memory. */
void recording_define_once(struct recording *recording, enum definition_type type, uint32_t id,
                           struct reader body);
/* The same for each of the u32 ids of `types`, as call_check_parts lists them. */
void recording_define_types(struct recording *recording, struct reader type_ids);

/* Does nothing unless the capture is for history. */
void recording_add_amount(struct recording *recording, struct timed_amount amount);
/* For the capture's thread, before a commit. */
void recording_store_amounts(struct recording *recording);

/* Adds a sentence to the capture's `warnings`, unless it is there already. */
PRINTF_LIKE(2, 3) void recording_warn(struct recording *recording, const char *format, ...);
/* The same for each zero-ended sentence. */
void recording_warn_all(struct recording *recording, struct reader sentences);

/* For a kind that is about to plan watches. Refuses a profiler that has none, and loads the rules
 * by which constants are redacted. */
MUST_USE bool recording_check_locals(const struct recording *recording, struct secret_names *rules,
                                     struct error *err);

/* For a kind that records the app's values. */
void recording_warn_of_old_redaction(struct recording *recording);
