/* `requests`: a capture of calls and one of exceptions, in one slot. */
#include "profiler/kinds/arguments/arguments.h"
#include "profiler/kinds/exceptions/exceptions.h"

/* A zeroed one is not running. */
static struct capture of_exceptions[CAPTURE_SLOT_COUNT];

static bool start(struct capture *capture, struct reader request, struct writer *reply,
                  struct error *err)
{
    if (!arguments_start_with_rules(capture, request, reply, err))
        return false;
    struct capture *exceptions = &of_exceptions[capture->slot];
    *exceptions = (struct capture){
        .slot = capture->slot, .counters = capture->counters, .row = capture->counters.rows - 1};
    struct error obstacle = {0};
    if (!exceptions_start_for_requests(exceptions, &obstacle))
        *exceptions = (struct capture){0};
    capture->features |= exceptions->features;
    writer_string(reply, exceptions->state ? "" : obstacle.detail);
    return true;
}

static void stop(struct capture *capture)
{
    struct capture *exceptions = &of_exceptions[capture->slot];
    arguments_stop(capture);
    if (exceptions->state)
        exceptions_stop(exceptions);
    *exceptions = (struct capture){0};
}

const struct kind requests_capture_kind = {.start = start, .stop = stop, .tick = arguments_tick};
const struct kind more_requests_capture_kind = {
    .start = arguments_start_with_rules, .stop = arguments_stop, .tick = arguments_tick};
