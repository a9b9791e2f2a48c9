/* `objects`: the live objects of some types, with their values and what holds them. */
#include "profiler/kinds/heap/census_records.h"
#include "profiler/kinds/heap/secret_holders.h"
#include "profiler/kinds/heap/secret_paths.h"
#include "profiler/kinds/heap/wanted_classes.h"
#include "profiler/values/reading/items.h"

enum {
    OBJECT_MAX_BYTES = 256 << 10,
    SURVEYED_OBJECTS = 512,
    MAX_LATE_SURVEYS = 64,
};

/* The findings' bytes have, for each event, its u32 node and a block of parts. */
struct search {
    struct heap_job *job;
    uint32_t pause; /* that the rest is of */
    uint32_t event_count, late_surveys;
};

/* Stands for a collection, and has only its name and its length. */
struct bare_collection {
    struct layout layout;
    uint32_t count;
};

static bool next_hidden(struct reading *reading, struct items *items, struct value *key,
                        struct value *item)
{
    (void)key;
    *item = value_of(&layout_redacted);
    return reading_fail(reading, items->count > 0 ? &layout_redacted : NULL);
}

static bool hidden_items(struct reading *reading, struct value collection, struct items *out)
{
    (void)reading;
    out->count = ((const struct bare_collection *)collection.layout)->count;
    out->next = next_hidden;
    return true;
}

static bool is_text(struct reading *reading, struct value value)
{
    if (value.layout->kind == LAYOUT_LIST && !value.layout->is_bytes)
        value = value_element(reading, value, 0);
    return value.layout->kind == LAYOUT_TEXT || value.layout == &layout_char ||
           value.layout->is_bytes;
}

/* As a Lazy<string> or a Task<byte[]> does. What stands beside a key is judged by that. */
static bool wraps_text(struct reading *reading, struct value object)
{
    const struct layout *layout = object.layout;
    for (uint32_t i = 0; layout->kind == LAYOUT_OBJECT && i < layout->field_count; i++) {
        const struct member *field = &layout->fields[i];
        if (field->is_unnamed && !field->is_label && field->secrecy == SECRET_NEVER &&
            is_text(reading, value_member(reading, object, field)))
            return true;
    }
    return false;
}

/* Nothing names what a bare text or a collection holds, so nothing could say that it is a secret.
 */
static struct value value_of_object(struct reading *reading, const struct live_object *object,
                                    struct bare_collection *bare)
{
    static const struct view hidden = {.items = hidden_items};
    struct value value =
        value_resolve(reading, resolve_object(reading, object->address, object->is_sure));
    struct items items;
    if (value.layout->kind == LAYOUT_TEXT || wraps_text(reading, value))
        return value_of(&layout_redacted);
    if (value.layout->kind != LAYOUT_LIST && value.layout->kind != LAYOUT_MAP)
        return value;
    if (!value_items(reading, value, &items))
        return value_of(reading->failure);
    *bare = (struct bare_collection){{LAYOUT_LIST, .name = value.layout->name, .view = &hidden},
                                     items.count};
    return (struct value){&bare->layout, value.address, value.trusted};
}

static enum verdict judge(const struct heap_job *job, struct value value)
{
    if (!job->condition)
        return VERDICT_YES;
    uint8_t storage[CONDITION_MEMO_MAX_BYTES];
    struct writer memo = writer_fixed(storage, sizeof storage);
    struct frame frame = job->frame;
    frame.subject = &value;
    return condition_judge_entry(job->condition, 0, &frame, &memo);
}

/* False if layouts are lacking. */
static bool record(struct search *search, const struct live_object *object, struct value value)
{
    struct heap_job *job = search->job;
    struct findings *findings = &job->snapshot.census->findings;
    if (search->event_count == job->snapshot.request.max_events)
        return true;
    findings->ran_out_of_room = findings->size + OBJECT_MAX_BYTES > FINDINGS_MAX_BYTES;
    if (findings->ran_out_of_room)
        return true;
    struct writer out = writer_fixed(findings->bytes + findings->size, OBJECT_MAX_BYTES);
    writer_u32(&out, object->node);
    size_t parts = writer_block_begin(&out);
    bool is_whole = heap_job_write_value(job, value, &out);
    writer_block_end(&out, parts);
    findings->size += out.size;
    search->event_count++;
    return is_whole;
}

static void take(struct search *search, const struct live_object *object, bool is_secret)
{
    struct heap_job *job = search->job;
    struct findings *findings = &job->snapshot.census->findings;
    struct reading reading = reading_of(&job->frame);
    struct bare_collection bare;
    struct value value =
        is_secret ? value_of(&layout_redacted) : value_of_object(&reading, object, &bare);
    enum verdict verdict = reading.asked ? VERDICT_WAIT : judge(job, value);
    findings->matched += verdict == VERDICT_YES;
    findings->undecided += verdict == VERDICT_UNDECIDED;
    if (verdict != VERDICT_WAIT && (verdict != VERDICT_YES || record(search, object, value)))
        return;
    findings->lacks_layouts = true;
    if (search->late_surveys++ < MAX_LATE_SURVEYS)
        findings_survey(findings, object->address, object->is_sure, SURVEYED_OBJECTS);
}

static void visit(void *context, const struct live_object *object)
{
    struct search *search = context;
    struct heap_job *job = search->job;
    struct census *census = job->snapshot.census;
    if (search->pause != job->snapshot.pauses)
        *search = (struct search){job, .pause = job->snapshot.pauses};
    app_thread_enter(job->self);
    bool is_admitted =
        !object->type->is_ignored && wanted_classes_admit(job, object, SURVEYED_OBJECTS);
    secret_holders_search(job, object);
    /* The holders' layouts are asked for in the same pause as the object's own. */
    enum verdict secrecy =
        object->type->is_ignored ? VERDICT_WAIT : secret_paths_judge(census, object->node);
    census->findings.count += is_admitted;
    census->findings.on_stacks += is_admitted && !object->is_sure;
    if (is_admitted && secrecy == VERDICT_WAIT)
        census->findings.undecided++;
    else if (is_admitted)
        take(search, object, secrecy == VERDICT_YES);
    app_thread_leave(job->self);
}

static void learn(void *context)
{
    struct heap_job *job = ((const struct search *)context)->job;
    struct findings *findings = &job->snapshot.census->findings;
    app_thread_enter(job->self);
    if (!secret_paths_judge_folds(job->snapshot.census)) {
        findings->undecided = MAX_OF(findings->undecided, findings->count);
        findings->matched = findings->size = 0;
        findings->ran_out_of_room = false;
        findings->lacks_holders = true;
    }
    app_thread_leave(job->self);
    secret_holders_learn(&job->snapshot);
}

static bool run(struct heap_job *job, struct error *err)
{
    struct search search = {.job = job};
    const struct census_visitor visitor = {visit, .learn = learn, .context = &search,
                                           .needs_secret_roots = true};
    if (!heap_job_take_census(job, &visitor, err))
        return false;
    const struct findings *findings = &job->snapshot.census->findings;
    const size_t room = heap_job_room_for_records();
    struct class_names names = {0};
    for (struct reader found = reader_of(findings->bytes, findings->size); found.left > 0;) {
        if (job->records.size > room) {
            job->end.flags |= HEAP_RAN_OUT_OF_ROOM;
            break;
        }
        size_t event = heap_job_begin_event(job), path = writer_block_begin(&job->records);
        census_records_write_path(job, &names, reader_u32(&found));
        writer_block_end(&job->records, path);
        struct reader parts = reader_block(&found);
        writer_bytes(&job->records, parts.next, parts.left);
        writer_block_end(&job->records, event);
    }
    class_names_free(&names);
    return true;
}

static bool start(struct capture *capture, struct reader request, struct writer *reply,
                  struct error *err)
{
    static const struct heap_work work = {run, .reads_values = true};
    (void)reply;
    return heap_job_start(capture, request, &work, err);
}

const struct kind objects_capture_kind = {.start = start, .stop = heap_job_stop};
