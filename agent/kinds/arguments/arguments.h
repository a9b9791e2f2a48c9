/* The `arguments` kind: an event for each call of the chosen methods, with its values. */
#pragma once

#include "agent/kinds/arguments/call_event.h"
#include "agent/kinds/arguments/call_request.h"
#include "agent/kinds/arguments/callers.h"
#include "agent/locals/watches.h"

extern const struct kind arguments_kind;

/* The kind's state. */
struct arguments {
    const json_t *values;
    struct recording *recording;
    uint64_t calls_to_settle; /* before the capture ends by itself */
    struct probed_methods methods;
    bool has_reply, all_refused, is_over_budget;
    struct writer early_changes; /* RECORD_METHOD_STATE that came before the reply, as blocks */
    struct joiner joiner;
    struct callers callers;
    struct watches watches; /* of the last rows: one for each line, or for a method's exits */
    struct VECTOR(struct method_ref) watch_rows; /* all rows, where there are watches of exits */
    struct writer event, type_ids, entry_parts, exit_parts; /* scratch */

    /* Optional, for a kind that builds on this one and sets them before `prepare`. */
    /* Sets `all` to the struct method_refs to probe: those that were chosen, and then more. */
    bool (*add_methods)(void *state, struct catalog *catalog, const struct selected_methods *chosen,
                        struct reader *all, struct error *err);
    /* Takes the status of a method that was added so. `index` counts from the first of those. */
    void (*set_added_status)(void *state, uint32_t index, struct method_status status);
    /* Runs before a call is stored. False if its parts are malformed. */
    bool (*accept_outcome)(void *state, const struct call_outcome *outcome);
};

/* Stores the call whose entry is held under this id, if any. False if its parts are malformed. */
bool arguments_end_call(struct arguments *self, uint64_t call_id,
                        const struct call_outcome *outcome);

/* As in arguments_kind. */
bool arguments_armed(void *state, struct reader reply, struct error *err);
enum end_reason arguments_progress(void *state, struct error *err);
void arguments_finish(void *state, int64_t end_ns);
json_t *arguments_stats(void *state);
void arguments_note_late(void *state);
#define ARGUMENTS_EMPTY_STATS                                                                      \
    "{\"calls\": 0, \"matched\": 0, \"recorded\": 0, \"skipped\": 0, \"dropped\": 0, "             \
    "\"undecided\": 0, \"overhead_ns\": 0}"

/* For a kind that finds its own targets. */
void arguments_begin(struct arguments *self, const json_t *values, struct recording *recording);
MUST_USE bool arguments_write_request(struct arguments *self, struct catalog *catalog,
                                      const struct call_targets *targets, struct writer *request,
                                      struct error *err);
/* Once the catalog has been returned. */
MUST_USE bool arguments_open_callers(struct arguments *self, struct error *err);

/* The kind's `prepare` is these two. Another kind's own request goes between them. */
MUST_USE bool arguments_prepare(void *state, const json_t *values, struct recording *recording,
                                struct writer *request, struct error *err);
void arguments_end_request(const struct arguments *self, struct writer *request);
