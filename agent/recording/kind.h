/* The agent's half of a capture kind: one module that fills in a struct kind, and a row in kinds.c.
 *
 * A running capture has a thread of its own, so a kind needs no lock, and may borrow the target's
 * catalog at any time. It adds events to its recording, sums up in memory what its report needs,
 * or both. Readers see only what is stored: the events, the definitions, and the JSON that `stats`,
 * `details` and `report` last returned. */
#pragma once

#include "agent/recording/fields.h"
#include "agent/recording/merger.h"
#include "agent/recording/recording.h"
#include "agent/recording/report_sum.h"
#include "agent/render/output_format.h"
#include "agent/targets/targets.h"

enum end_reason {
    END_NONE,
    END_DURATION,
    END_MAX_EVENTS,
    END_COMPLETE,
    END_STOPPED,
    END_PROCESS_EXITED,
    END_STORE_FULL,
    END_OVERHEAD,
    END_AGENT_RESTARTED, /* this one and the next make a capture `failed` */
    END_ERROR,
};

enum {
    KIND_MAX_TABLES = 4
};

struct profile;
struct weight;

struct stored_event {
    uint64_t seq;
    struct reader body; /* as given to recording_add_event, unless the file is damaged */
    const struct definitions *definitions;
    struct writer *scratch; /* empty, for the kind to use */
    bool with_types;        /* the client asked for the types of captured values */
};

/* Appends a JSON object with no newline, or whole lines of text. False if the event is damaged. */
typedef bool event_writer(struct writer *out, const struct stored_event *event,
                          enum output_format format);

/* Appends a report as text, below the capture's heading. Running out of memory fails `out`. */
typedef void report_writer(struct writer *out, const json_t *capture, const json_t *report);
/* Passes each of a report's stacks to profile_add. False when out of memory. */
typedef bool stack_lister(struct profile *profile, const json_t *report);

struct kind;

/* Where a kind's records come from. */
struct record_source {
    /* Finds the process, as targets_attach does. */
    struct target *(*reach)(struct targets *targets, const char *wanted, struct error *err);
    /* Optional: refuses a process in which it cannot serve this kind. */
    bool (*check)(const struct kind *kind, const struct target *target, struct error *err);
    /* True once it has taken the capture on. The feed then hears the rest, a refusal included. */
    bool (*start)(struct target *target, const struct source_start *start, struct error *err);
};

/* The profiler in the app. */
extern const struct record_source profiler_source;
/* An EventPipe session that the agent reads by itself: see agent/sources/eventpipe/session.h. */
extern const struct record_source eventpipe_source;

/* How a kind with the field `pending` is run in batches. Its `prepare` looks for methods with the
 * search of its recording's part. */
struct pending_form {
    const char *patterns_field;                             /* optional */
    const char *empty_stats, *empty_details, *empty_report; /* JSON, for a capture with no batch */
    /* After `armed`: the app may have called the batch's methods before that. */
    void (*note_late)(void *state);
    const char *warning_of_load; /* optional: for when more of the app's own code loads */

    /* Optional, together, for a kind whose records must be taken in one order. In place of further
     * batches, the first grows by slots of this kind, which share its counters. The two functions
     * are as `prepare` and `armed`. */
    enum capture_kind extension_kind;
    bool (*extend)(void *state, struct writer *request, struct error *err);
    bool (*extended)(void *state, struct reader reply, struct error *err);
};

/* What is marked optional may be NULL. */
struct kind {
    const char *name;
    const char *about, *example; /* a sentence and a request in JSON, for its schema */
    const struct record_source *source;
    enum capture_kind wire_kind;
    uint32_t default_duration_s;
    bool is_unhurried;      /* its records come at a steady rate, and nobody waits for any one */
    bool leads_with_events; /* its command prints those as they come, and not the report */
    const char *flag_of_events; /* optional: a field with which it does so, as only they show it */
    /* Optional: a field that names a capture of this kind and process, whose report it is given. */
    const char *field_of_earlier;
    const struct field
        *fields[KIND_MAX_TABLES]; /* tables, so that kinds can share some; the rest is NULL */

    /* Optional: refuses what the tables let through, before anything is attached. */
    bool (*check)(const json_t *values, struct error *err);

    const struct pending_form *pending; /* optional */

    /* For a running capture. `state` points to this many bytes, zeroed at first. */
    size_t state_bytes;
    /* Writes the kind's request to its source. `values`, from fields_check, and `recording`
     * outlive the state. Nothing can be stored yet. */
    bool (*prepare)(void *state, const json_t *values, struct recording *recording,
                    struct writer *request, struct error *err);
    /* Optional; also called after `prepare` has failed. */
    void (*release)(void *state);
    /* Optional: takes the kind's reply. A failure is the request's, and no capture remains. */
    bool (*armed)(void *state, struct reader reply, struct error *err);
    /* Records may come before `armed`. False for one that is unknown or malformed. */
    bool (*record)(void *state, uint8_t type, struct reader payload);
    /* Optional, called often once armed: a reason ends the capture. END_ERROR fills err. */
    enum end_reason (*progress)(void *state, struct error *err);
    /* Optional: no record will follow. `end_ns` is on the app's clock, or 0 if that is unknown.
     * The tally is up to date. */
    void (*finish)(void *state, int64_t end_ns);
    /* Optional, for a kind with tallies beside its recording's: as tally_note_commit, and as
     * tally_close. The second returns how many events they have dropped. */
    void (*committed)(void *state, bool is_stored);
    uint64_t (*close_tallies)(void *state);
    /* These return a new object, or NULL when out of memory. The tally is up to date. */
    json_t *(*stats)(void *state);   /* optional: the tally's by default. Stored with every batch */
    json_t *(*details)(void *state); /* optional: more members for the capture */
    json_t *(*report)(void *state);  /* without `capture`; nested at most 2,000 levels deep */

    /* For reading, on any thread. The JSON comes from a file, so expect any shape. */
    event_writer *write_event; /* optional */
    report_writer *write_report;
    /* Optional, together: they give the report the formats pprof and folded. */
    const struct weight *weights;
    stack_lister *list_stacks;
    const struct sum_rule *sum_rules; /* optional: how the reports of several processes add up */
    const struct merger *merger;      /* optional: with it, history can keep this kind */
    /* Optional: lines of text about `details`, for the top of a followed stream. */
    void (*write_details)(struct writer *out, const json_t *capture);
};
