/* What the kinds that read the heap share: their pause, their refusal and their end. */
#pragma once

#include "agent/recording/kind.h"
#include "profiler/shared/wire/heap.h"

extern const struct field heap_pause_fields[], heap_copy_fields[];

/* The first member of each kind's state. */
struct heap_run {
    struct recording *recording;
    struct heap_end end;
    bool has_ended, has_failed;
    struct error failure;
};

/* Of the fields that the kind has. The condition, the selection and the targets are left empty. */
struct heap_request heap_run_begin(struct heap_run *run, const json_t *values,
                                   struct recording *recording);

/* Takes RECORD_HEAP_FAILED and RECORD_HEAP_END, and all that comes after either. */
bool heap_run_take(struct heap_run *run, uint8_t type, struct reader payload);
/* `what` is the plural of what end.count counts. */
void heap_run_warn_of_stacks(const struct heap_run *run, const char *what);

/* For a struct kind. */
bool heap_run_armed(void *state, struct reader reply, struct error *err);
enum end_reason heap_run_progress(void *state, struct error *err);
json_t *heap_run_stats(void *state);
void heap_run_finish(void *state, int64_t end_ns);

/* Takes the members of a report, and adds those about the pause. Until the end it gives an empty
 * object in their place, since a part of the heap would pass for all of it. */
json_t *heap_run_report(const struct heap_run *run, json_t *members);
/* A line of text for those. False, with a sentence in its place, for a report that has none. */
bool heap_run_write_pause(struct writer *out, const json_t *report);
