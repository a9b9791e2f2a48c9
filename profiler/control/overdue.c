#include "profiler/control/overdue.h"

#include "profiler/engines/rejit/probes/probed_method.h"
#include "profiler/engines/rejit/reconciler/rejit.h"

static void add(void *list, const struct replacement *replacement)
{
    writer_u64(list, (uintptr_t)replacement);
}

static const struct replacement *take(struct reader *list)
{
    return (const struct replacement *)(uintptr_t)reader_u64(list);
}

void overdue_disarm(uint8_t slot)
{
    struct writer wanted = {0};
    rejit_visit_wanted(add, &wanted);
    struct reader list = writer_contents(&wanted);
    /* The points in CoreLib have no owner, and serve only the calls that other points began. */
    for (const struct replacement *replacement; (replacement = take(&list));)
        if (replacement->owner)
            probed_method_disarm(replacement->owner, slot);
    writer_free(&wanted);
}

void overdue_revert_all(void)
{
    struct writer wanted = {0};
    rejit_visit_wanted(add, &wanted);
    struct reader list = writer_contents(&wanted);
    for (const struct replacement *replacement; (replacement = take(&list));)
        rejit_withdraw(replacement);
    writer_free(&wanted);
    struct error ignored;
    rejit_reconcile(&ignored);
}
