#include "agent/recording/kind.h"

static bool check(const struct kind *kind, const struct target *target, struct error *err)
{
    return target->capabilities & CAPABILITY_OF_KIND(kind->wire_kind) ||
           error_set(err, ERR_VERSION,
                     "the profiler in %s is from an older clrprobe, which has no `%s` "
                     "captures; restart the app to replace it",
                     target->process.info.name, kind->name);
}

static bool start(struct target *target, const struct source_start *capture, struct error *err)
{
    return link_start_capture(target->link, capture, err);
}

const struct record_source profiler_source = {targets_attach, check, start};
