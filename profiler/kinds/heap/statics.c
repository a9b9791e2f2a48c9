/* `statics`: the values of static fields. It needs no census, only a pause in which objects stand
 * still. */
#include "profiler/kinds/heap/heap_job.h"
#include "profiler/os/pages.h"
#include "profiler/runtime/internals/handle_tables.h"
#include "profiler/runtime/internals/loaded_classes.h"
#include "profiler/runtime/internals/self_checks.h"
#include "profiler/runtime/runtime.h"
#include "profiler/shared/image/rows.h"
#include "profiler/values/reading/redaction.h"

#define HR_DATA_INCOMPLETE ((hresult)0x80131351)

enum {
    FIELD_MAX_BYTES = 256 << 10,
    MAX_PAUSES = 8,
    SURVEYED_OBJECTS = 512,
};

static const struct layout uninitialised =
    LAYOUT_OF_PROBLEM("its class has not been initialised, or failed to be");
static const struct layout withheld = LAYOUT_OF_PROBLEM("the runtime does not give its address");

struct statics {
    struct heap_job *job;
    uintptr_t domain;
    struct findings *findings; /* its bytes have a block of parts for each target */
};

/* As it is stored. The runtime runs no constructor for this. See roots_prepare for why not a
 * plug-in's. */
static struct value find_field(const struct statics *statics, struct reading *reading,
                               const struct job_target *target)
{
    if (!target->module || target->module->collectible)
        return value_of(&withheld);
    uint32_t field = target->asked.token;
    class_id owner =
        loaded_classes_find(target->module, metadata_owner(target->module->metadata, field));
    uintptr_t address = 0;
    hresult result =
        owner ? RUNTIME_CALL(GetAppDomainStaticAddress, owner, field, statics->domain, &address)
              : HR_DATA_INCOMPLETE;
    if (!hr_succeeded(result) || !address)
        return value_of(result == HR_DATA_INCOMPLETE ? &uninitialised : &withheld);
    const struct request request = {REQUEST_STATIC,
                                    lookup_mix(lookup_mix(REQUEST_STATIC, owner), field), owner,
                                    .field = field};
    const struct layout *storage = lookup_find(&layouts_by_class, request.key);
    return storage ? (struct value){storage->element, address, true}
                   : value_of(layout_requests_ask(reading, &request));
}

static void read_field(const struct statics *statics, const struct job_target *target)
{
    struct heap_job *job = statics->job;
    struct findings *findings = statics->findings;
    struct reading reading = reading_of(&job->frame);
    struct value stored = find_field(statics, &reading, target);
    struct value value =
        stored.address ? value_at(&reading, stored.layout, stored.address, true) : stored;
    bool may_hold_text = value.layout->kind >= LAYOUT_TEXT;
    if (!value_is_absent(stored) && !reading.asked &&
        target->asked.flags & (TARGET_IS_SECRET | (may_hold_text ? TARGET_IS_SECRET_TEXT : 0)))
        value = redaction_apply(&layout_redacted, value);

    struct writer out = writer_fixed(findings->bytes + findings->size, FIELD_MAX_BYTES);
    size_t parts = writer_block_begin(&out);
    bool is_whole = heap_job_write_value(job, value, &out);
    writer_block_end(&out, parts);
    findings->size += out.size;
    findings->lacks_layouts |= !is_whole || reading.asked;
    if (!is_whole && stored.address && stored.layout == &layout_reference)
        findings_survey(findings, *(const uintptr_t *)value_memory(stored, 0), true,
                        SURVEYED_OBJECTS);
}

static bool read_fields(const struct statics *statics, struct error *err)
{
    struct heap_job *job = statics->job;
    struct findings *findings = statics->findings;
    const size_t room = heap_job_room_for_records();
    if (!heap_snapshot_pause(&job->snapshot, err))
        return false;
    size_t done = 0;
    bool is_late = false;
    app_thread_enter(job->self);
    for (; done < job->targets.count && !findings->ran_out_of_room && !is_late; done++) {
        read_field(statics, &job->targets.at[done]);
        findings->ran_out_of_room =
            done + 1 < job->targets.count && findings->size + FIELD_MAX_BYTES > room;
        is_late = done + 1 < job->targets.count &&
                  clock_monotonic_ns() > heap_snapshot_deadline_ns(&job->snapshot);
    }
    app_thread_leave(job->self);
    heap_snapshot_resume(&job->snapshot);
    return !is_late ||
           error_set(err, ERR_UNSUPPORTED,
                     "reading these %zu fields would stop the app for about %.0f ms, and max_pause "
                     "is %u ms; raise that, or ask for fewer fields, levels or items",
                     job->targets.count,
                     (double)job->snapshot.pause_ns / NS_PER_MS * (double)job->targets.count /
                         (double)done,
                     job->snapshot.request.max_pause_ms);
}

static void add_records(struct heap_job *job, const struct findings *findings)
{
    struct reader found = reader_of(findings->bytes, findings->size);
    for (uint32_t index = 0; found.left > 0; index++) {
        struct reader parts = reader_block(&found);
        size_t event = heap_job_begin_event(job);
        writer_u32(&job->records, index);
        writer_bytes(&job->records, parts.next, parts.left);
        writer_block_end(&job->records, event);
    }
    job->end.count = job->end.matched = job->targets.count;
    job->end.flags = findings->ran_out_of_room ? HEAP_RAN_OUT_OF_ROOM : 0;
}

static bool run(struct heap_job *job, struct error *err)
{
    struct statics statics = {job, .domain = runtime_domain()};
    if (!self_checks_pass(ASSUMED_OBJECTS) || !handle_tables_prove() ||
        !loaded_classes_prove(handle_tables_object_class()) || !statics.domain)
        return error_set(
            err, ERR_UNSUPPORTED,
            "this runtime's classes are not as clrprobe knows them; use a newer clrprobe");
    bool is_read, goes_on;
    do {
        job->frame.last_try = job->snapshot.pauses + 1 == MAX_PAUSES;
        statics.findings = pages_map(sizeof *statics.findings);
        is_read = statics.findings ? read_fields(&statics, err) : error_out_of_memory(err);
        goes_on = is_read && statics.findings->lacks_layouts && !job->frame.last_try;
        if (goes_on)
            findings_await_layouts(statics.findings, &job->snapshot.is_cancelled,
                                   job->snapshot.request.max_pause_ms);
        else if (is_read)
            add_records(job, statics.findings);
        pages_unmap(statics.findings, sizeof *statics.findings);
    } while (goes_on);
    return is_read;
}

static bool start(struct capture *capture, struct reader request, struct writer *reply,
                  struct error *err)
{
    static const struct heap_work work = {run, .reads_values = true};
    (void)reply;
    return heap_job_start(capture, request, &work, err);
}

const struct kind statics_capture_kind = {.start = start, .stop = heap_job_stop};
