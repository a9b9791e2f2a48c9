#include "profiler/kinds/heap/heap_job.h"

#include "profiler/capture/features.h"
#include "profiler/capture/outbox.h"
#include "profiler/os/memory_room.h"
#include "profiler/os/own_thread.h"
#include "profiler/runtime/event_mask.h"
#include "profiler/values/frame_values.h"

enum {
    MAX_CENSUSES = 4,
    MAX_FAULTS = 3, /* of copies, which do not count as censuses */
    ROOM_SHARE = 8, /* they are found, copied, and moved as their buffer grows */
    TURN_WAIT_MS = 5000,
    SHUTDOWN_WAIT_MS = 1000,
    FULL_RING_NAP_MS = 2,
};

static struct heap_job *_Atomic starting;
/* The job whose turn it is. */
static struct heap_job *_Atomic working;
static pthread_mutex_t working_lock = PTHREAD_MUTEX_INITIALIZER; /* keeps it from being freed */
static _Atomic bool is_shut_down;

static bool send_record(struct heap_job *job, enum record_type type, struct reader payload)
{
    while (!job->snapshot.is_cancelled) {
        if (outbox_write(RING_OPENING, type, job->capture->slot, payload))
            return true;
        clock_nap(FULL_RING_NAP_MS * NS_PER_MS);
    }
    return false;
}

size_t heap_job_room_for_records(void)
{
    return MIN_OF(FINDINGS_MAX_BYTES, memory_room_measure().free_bytes / ROOM_SHARE);
}

size_t heap_job_begin_record(struct heap_job *job, enum record_type type)
{
    writer_u8(&job->records, (uint8_t)type);
    return writer_block_begin(&job->records);
}

size_t heap_job_begin_event(struct heap_job *job)
{
    size_t start = heap_job_begin_record(job, RECORD_HEAP_EVENT);
    writer_u64(&job->records, (uint64_t)job->snapshot.time_ns);
    return start;
}

bool heap_job_write_value(struct heap_job *job, struct value value, struct writer *out)
{
    const struct value_sink sink = {out, job->snapshot.request.limits, .scratch = job->scratch};
    struct frame frame = job->frame;
    frame.subject = &value;
    return job->selection ? selection_write_entry(job->selection, 0, &frame, false, &sink)
                          : value_write_part(&frame, &sink, PART_THIS, 0, 1, value);
}

static bool take_one_census(struct heap_job *job, const struct census_visitor *visitor,
                            uint32_t *faults, struct error *err)
{
    do {
        if (!heap_snapshot_begin(&job->snapshot, visitor, err))
            return false;
        job->is_armed = job->is_armed || outbox_write(RING_CLOSING, RECORD_ARMED,
                                                      job->capture->slot, reader_of("", 0));
        if (heap_snapshot_finish(&job->snapshot, err))
            return true;
    } while (job->snapshot.copy_has_faulted && ++*faults <= MAX_FAULTS);
    return false;
}

bool heap_job_take_census(struct heap_job *job, const struct census_visitor *visitor,
                          struct error *err)
{
    struct heap_snapshot *snapshot = &job->snapshot;
    const struct findings *findings;
    uint32_t faults = 0;
    bool goes_on;
    do {
        job->frame.last_try = snapshot->pauses - faults + 1 == MAX_CENSUSES;
        if (!take_one_census(job, visitor, &faults, err))
            return false;
        if (visitor && visitor->learn)
            visitor->learn(visitor->context);
        findings = &snapshot->census->findings;
        goes_on = findings->lacks_layouts && !job->frame.last_try;
        if (goes_on)
            findings_await_layouts(findings, &snapshot->is_cancelled,
                                   snapshot->request.max_pause_ms);
    } while (goes_on);
    job->end = (struct heap_end){
        .stack_bytes = snapshot->census->stack_bytes,
        .flags = (snapshot->was_copied ? HEAP_WAS_COPIED : 0) |
                 (snapshot->roots.lacks_thread_statics ? HEAP_LACKS_THREAD_STATICS : 0) |
                 (snapshot->roots.lacks_stacks ? HEAP_LACKS_STACKS : 0) |
                 (findings->ran_out_of_room ? HEAP_RAN_OUT_OF_ROOM : 0) |
                 (snapshot->census->has_left_out ? HEAP_LACKS_OBJECTS : 0) |
                 (findings->lacks_holders ? HEAP_LACKS_HOLDERS : 0) |
                 (findings->has_cycle ? HEAP_HAS_CYCLE : 0),
        .count = findings->count,
        .matched = findings->matched,
        .undecided = findings->undecided,
        .on_stacks = findings->on_stacks};
    return true;
}

static bool take_turn(struct heap_job *job, struct error *err)
{
    for (int waited_ms = 0; waited_ms < TURN_WAIT_MS && !job->snapshot.is_cancelled; waited_ms++) {
        struct heap_job *none = NULL;
        if (atomic_compare_exchange_strong(&working, &none, job)) {
            job->snapshot.is_cancelled |= is_shut_down;
            return true;
        }
        clock_nap(NS_PER_MS);
    }
    return error_set(err, ERR_BUSY, "another capture is reading the heap; try again in a moment");
}

static bool work_in_turn(struct heap_job *job, struct error *err)
{
    modules_pin_for_long();
    modules_lock();
    modules_refresh();
    struct reader targets = job->snapshot.request.targets;
    for (struct heap_target asked; heap_target_read(&targets, &asked);)
        vector_add(&job->targets, (struct job_target){asked, modules_from_id(asked.module_id)});
    modules_unlock();
    job->self = app_thread_current_or_new();
    bool is_done =
        job->self && !job->targets.failed ? job->work->run(job, err) : error_out_of_memory(err);
    heap_snapshot_free(&job->snapshot);
    modules_unpin_after_long();
    pthread_mutex_lock(&working_lock);
    working = NULL;
    pthread_mutex_unlock(&working_lock);
    return is_done && (!job->records.failed || error_out_of_memory(err));
}

/* An event is counted as it is sent, so the stats add up however the capture ends. */
static void send_results(struct heap_job *job)
{
    struct counters *counters = &job->capture->counters;
    uint64_t sent = 0;
    for (struct reader records = writer_contents(&job->records); records.left > 0;) {
        uint8_t type = reader_u8(&records);
        if (!send_record(job, type, reader_block(&records)))
            return;
        sent += type == RECORD_HEAP_EVENT;
        counters_add(counters, 0, 0, COUNTER_MATCHED, type == RECORD_HEAP_EVENT);
    }
    counters_add(counters, 0, 0, COUNTER_MATCHED, (int64_t)(job->end.matched - sent));
    counters_add(counters, 0, 0, COUNTER_SKIPPED, (int64_t)(job->end.matched - sent));
    counters_add(counters, 0, 0, COUNTER_UNDECIDED, (int64_t)job->end.undecided);
    job->end.pause_ns = job->snapshot.longest_pause_ns;
    job->end.pauses = job->snapshot.pauses;
    send_record(job, RECORD_HEAP_END, reader_of(&job->end, sizeof job->end));
}

static void run(void)
{
    struct heap_job *job = atomic_exchange(&starting, NULL);
    struct error err;
    bool is_done = take_turn(job, &err) && work_in_turn(job, &err);
    if (!is_done)
        send_record(job, RECORD_HEAP_FAILED, reader_of(err.detail, strlen(err.detail) + 1));
    if (!job->is_armed)
        send_record(job, RECORD_ARMED, reader_of("", 0));
    if (is_done)
        send_results(job);
    writer_free(&job->records);
}

static void free_job(struct heap_job *job)
{
    if (job->has_snapshot_bit)
        event_mask_release(MASK_STACK_SNAPSHOT);
    if (job->has_rejit_bit)
        event_mask_release(MASK_REJIT);
    condition_free(job->condition);
    selection_free(job->selection);
    vector_free(&job->targets);
    writer_free(&job->request);
    free(job);
}

static bool load(struct heap_job *job, struct reader bytes, struct error *err)
{
    struct heap_request *request = &job->snapshot.request;
    writer_bytes(&job->request, bytes.next, bytes.left);
    bytes = writer_contents(&job->request);
    if (!heap_request_read(&bytes, request))
        return error_set(err, ERR_INVALID, "the request for the heap is malformed");
    if (request->condition.left > 0)
        job->condition = condition_load(request->condition, 1, err);
    if (request->condition.left > 0 && !job->condition)
        return false;
    if (request->selection.left > 0)
        job->selection = selection_load(request->selection, 1, err);
    return request->selection.left == 0 || job->selection;
}

static bool switch_on(struct heap_job *job, struct error *err)
{
    job->has_snapshot_bit = event_mask_acquire(MASK_STACK_SNAPSHOT, err);
    if (!job->has_snapshot_bit || !job->work->reads_values)
        return job->has_snapshot_bit;
    job->has_rejit_bit =
        features_use(job->capture, FEATURE_REJIT, err) && event_mask_acquire(MASK_REJIT, err);
    return job->has_rejit_bit && (!job->work->prove || job->work->prove(err));
}

bool heap_job_start(struct capture *capture, struct reader request, const struct heap_work *work,
                    struct error *err)
{
    struct heap_job *job = calloc(1, sizeof *job);
    if (!job)
        return error_out_of_memory(err);
    job->capture = capture;
    job->work = work;
    capture->state = job;
    starting = job;
    if (!load(job, request, err) || !switch_on(job, err) ||
        !own_thread_start(&job->thread, "clrprobe-heap", run, err)) {
        free_job(job);
        return false;
    }
    while (starting)
        clock_nap(NS_PER_MS / 10);
    return true;
}

void heap_job_stop(struct capture *capture)
{
    struct heap_job *job = capture->state;
    job->snapshot.is_cancelled = true;
    pthread_join(job->thread, NULL);
    free_job(job);
}

void heap_job_shut_down(void)
{
    is_shut_down = true;
    pthread_mutex_lock(&working_lock);
    struct heap_job *job = working;
    if (job)
        job->snapshot.is_cancelled = true;
    pthread_mutex_unlock(&working_lock);
    for (int waited_ms = 0; working && waited_ms < SHUTDOWN_WAIT_MS; waited_ms++)
        clock_nap(NS_PER_MS);
}
