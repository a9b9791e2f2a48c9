/* `heap`: the live objects, by type and by what holds them. */
#include "profiler/kinds/heap/census_records.h"

static bool run(struct heap_job *job, struct error *err)
{
    if (!heap_job_take_census(job, NULL, err))
        return false;
    census_records_add_all(job);
    return true;
}

static bool start(struct capture *capture, struct reader request, struct writer *reply,
                  struct error *err)
{
    static const struct heap_work work = {.run = run};
    (void)reply;
    return heap_job_start(capture, request, &work, err);
}

const struct kind heap_capture_kind = {.start = start, .stop = heap_job_stop};
