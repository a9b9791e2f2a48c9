#include "agent/captures/merging.h"

#include "agent/captures/summary.h"
#include "agent/render/members.h"
#include "agent/render/times.h"
#include "agent/support/document.h"
#include "profiler/shared/base/clock.h"

bool merging_begin(struct merging *merging, const struct kind *kind,
                   const struct merge_request *request, struct error *err)
{
    const struct merger *merger = kind->merger;
    *merging = (struct merging){merger, calloc(1, merger->state_bytes)};
    return (merging->state && (!merger->begin || merger->begin(merging->state, request))) ||
           error_out_of_memory(err);
}

void merging_free(struct merging *merging)
{
    if (merging->state && merging->merger->release)
        merging->merger->release(merging->state);
    free(merging->state);
}

static bool add_events(struct merging *merging, struct stored_capture *stored,
                       struct definitions *definitions, struct period part, struct error *err)
{
    struct writer row = {0};
    uint64_t seq = 0;
    bool is_read;
    while ((is_read = store_reader_events(stored->reader, seq, &row, err) &&
                      stored_capture_load_definitions(stored, definitions, err)) &&
           row.size > 0) {
        for (struct reader events = writer_contents(&row); events.left > 0 && !events.failed; seq++)
            merging->merger->add_event(merging->state, reader_block(&events), definitions, part);
    }
    writer_free(&row);
    return is_read;
}

bool merging_add(struct merging *merging, struct stored_capture *stored, struct period part,
                 struct error *err)
{
    const struct merger *merger = merging->merger;
    struct definitions definitions = {0};
    bool is_added =
        stored_capture_load_definitions(stored, &definitions, err) &&
        (!merger->add_amounts || merger->add_amounts(merging->state, &definitions, part) ||
         error_out_of_memory(err)) &&
        (!merger->add_event || add_events(merging, stored, &definitions, part, err));
    definitions_free(&definitions);
    return is_added;
}

json_t *merging_report(struct merging *merging, struct error *err)
{
    return document_checked(merging->merger->report(merging->state), err);
}

struct period merging_period_of(const json_t *capture)
{
    int64_t from_ns = MAX_OF(times_read_rfc3339(member_text(capture, "started")), 0);
    int64_t to_ns = summary_is_running(capture) ? clock_wall_ns()
                                                : times_read_rfc3339(member_text(capture, "ended"));
    return (struct period){from_ns, MAX_OF(from_ns, to_ns)};
}
