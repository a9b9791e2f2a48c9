/* `tasks`: the async calls that wait at an `await`, as logical stacks. */
#include "profiler/kinds/heap/task_chains.h"
#include "profiler/runtime/internals/continuations.h"
#include "profiler/runtime/internals/object_model.h"
#include "profiler/runtime/internals/self_checks.h"
#include "profiler/runtime/runtime.h"
#include "profiler/stacks/resolver.h"

enum {
    FIRST_WITH_RUNTIME_ASYNC = 11,
    RESOLVER_WAIT_MS = 2000,
    PLACES_AT_ONCE = 256,
};

/* The addresses in runtime-async code that the agent has been told of, to their numbers plus 1. */
struct places {
    struct lookup numbers;
    uint32_t count;
};

static uint32_t number_place(struct heap_job *job, struct places *places, uintptr_t code)
{
    uint32_t number = (uint32_t)(uintptr_t)lookup_find(&places->numbers, code) - 1;
    if (number != UINT32_MAX)
        return number;
    number = places->count++;
    const uint64_t address = code | ADDRESS_UNCHECKED | ADDRESS_EXACT;
    job->records.failed |=
        !lookup_add(&places->numbers, code, (const void *)(uintptr_t)places->count, false);
    resolver_post(job->capture->slot, RECORD_TASK_PLACE, (struct addresses){&address, 1},
                  reader_of(&number, sizeof number));
    if (places->count % PLACES_AT_ONCE == 0)
        resolver_wait(RESOLVER_WAIT_MS);
    return number;
}

static void write_group(struct heap_job *job, struct places *places, struct reader found)
{
    writer_u64(&job->records, reader_u64(&found));
    while (found.left > 0) {
        struct found_frame frame;
        reader_copy(&found, &frame, sizeof frame);
        modules_lock();
        const struct module *module = frame.module ? modules_from_runtime_id(frame.module) : NULL;
        modules_unlock();
        const struct task_frame sent = {module ? module->id : 0,
                                        module       ? frame.token
                                        : frame.code ? number_place(job, places, frame.code)
                                                     : HEAP_NONE,
                                        frame.state};
        writer_bytes(&job->records, &sent, sizeof sent);
    }
}

static void add_records(struct heap_job *job)
{
    const struct findings *findings = &job->snapshot.census->findings;
    struct places places = {0};
    for (struct reader all = reader_of(findings->bytes, findings->size); all.left > 0;) {
        bool is_group = reader_u8(&all) == RECORD_TASK_GROUP;
        struct reader found = reader_block(&all);
        size_t record =
            is_group ? heap_job_begin_record(job, RECORD_TASK_GROUP) : heap_job_begin_event(job);
        if (is_group)
            write_group(job, &places, found);
        else
            writer_bytes(&job->records, found.next, found.left);
        writer_block_end(&job->records, record);
    }
    if (places.count > 0)
        resolver_wait(RESOLVER_WAIT_MS);
    lookup_clear(&places.numbers);
}

static bool run(struct heap_job *job, struct error *err)
{
    struct task_chains chains;
    task_chains_open(&chains, job);
    bool is_taken = heap_job_take_census(job, &chains.visitor, err);
    task_chains_close(&chains);
    if (is_taken)
        add_records(job);
    return is_taken;
}

static bool prove(struct error *err)
{
    return (self_checks_pass(ASSUMED_TASK_STATES) &&
            (self_checks_major_version() < FIRST_WITH_RUNTIME_ASYNC ||
             (runtime_prepare_thread_for_loading() && object_model_prove() &&
              continuations_prove()))) ||
           error_set(err, ERR_UNSUPPORTED,
                     "this runtime's tasks are not as clrprobe knows them; use a newer clrprobe");
}

static bool start(struct capture *capture, struct reader request, struct writer *reply,
                  struct error *err)
{
    static const struct heap_work work = {run, .reads_values = true, .prove = prove};
    (void)reply;
    if (!resolver_open(capture, &(struct resolver_client){0}, err))
        return false;
    if (heap_job_start(capture, request, &work, err))
        return true;
    resolver_close(capture);
    return false;
}

static void stop(struct capture *capture)
{
    heap_job_stop(capture);
    resolver_close(capture);
}

const struct kind tasks_capture_kind = {.start = start, .stop = stop};
