/* What the kinds that read the heap share. Each capture has a thread of its own, and they take
 * turns. The modules are pinned while a kind works, which holds up the app's unloads. So records
 * are only collected then, and are sent afterwards. */
#pragma once

#include "profiler/capture/capture.h"
#include "profiler/conditions/condition.h"
#include "profiler/conditions/selection.h"
#include "profiler/heap/snapshot.h"
#include "profiler/runtime/app_threads.h"
#include "profiler/shared/wire/records.h"
#include "profiler/values/reading/access.h"

struct job_target {
    struct heap_target asked;
    const struct module *module; /* NULL if it has been unloaded */
};

struct heap_job;

struct heap_work {
    bool (*run)(struct heap_job *job, struct error *err); /* on the job's thread */
    /* It needs layouts, and so the ReJIT mask bit, as calls do. */
    bool reads_values;
    /* Optional: on the control thread, once that bit is held. */
    bool (*prove)(struct error *err);
};

struct heap_job {
    _Alignas(16) uint8_t scratch[VALUES_SCRATCH_BYTES];
    struct capture *capture;
    struct heap_snapshot snapshot;
    struct VECTOR(struct job_target) targets;
    struct condition *condition;
    struct selection *selection;
    struct app_thread *self; /* for app_thread_enter, around each use of layouts */
    struct frame frame;      /* `last_try` says whether there will be another pause */
    struct heap_end end;     /* the kind fills in the counts */
    struct writer records;

    /* Private. */
    const struct heap_work *work;
    struct writer request;
    pthread_t thread;
    bool is_armed, has_snapshot_bit, has_rejit_bit;
};

/* For a struct kind. */
MUST_USE bool heap_job_start(struct capture *capture, struct reader request,
                             const struct heap_work *work, struct error *err);
void heap_job_stop(struct capture *capture);
/* The runtime's Shutdown. It ends the work, and waits briefly for that. */
void heap_job_shut_down(void);

/* The rest is for `run`. */

/* Takes a census, and a few more while the visitor lacks layouts. What it still lacks them for in
 * the last, it counts as undecided. */
MUST_USE bool heap_job_take_census(struct heap_job *job, const struct census_visitor *visitor,
                                   struct error *err);

/* How many bytes of records the app can spare now. */
size_t heap_job_room_for_records(void);
/* Write the payload to job->records, and pass the result to writer_block_end. */
size_t heap_job_begin_record(struct heap_job *job, enum record_type type);
/* The same for a RECORD_HEAP_EVENT, whose time it writes. */
size_t heap_job_begin_event(struct heap_job *job);

/* Appends the selected paths of a value, or else the whole of it. False if layouts are lacking. */
bool heap_job_write_value(struct heap_job *job, struct value value, struct writer *out);
