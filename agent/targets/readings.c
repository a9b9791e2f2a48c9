#include "agent/targets/readings.h"

#include "profiler/shared/os/vitals.h"

#include <stdio.h>
#include <unistd.h>

enum {
    TIMEOUT_MS = 1000
};

/* The caller clears the answer either way. */
static bool ask(struct target *target, enum message_type type, struct message *answer)
{
    struct error ignored;
    *answer = (struct message){.type = type, .fd = -1};
    return link_call_within(target->link, answer, TIMEOUT_MS, &ignored);
}

bool readings_vitals(struct target *target, struct vitals *vitals)
{
    struct message answer;
    bool answered = ask(target, MESSAGE_READ_VITALS, &answer);
    struct reader payload = writer_contents(&answer.payload);
    struct reader block = reader_block(&payload);
    vitals->cpu_ns = -1;
    reader_copy(&block, vitals,
                block.left < sizeof *vitals ? offsetof(struct vitals, cpu_ns) : sizeof *vitals);
    message_clear(&answer);
    return answered && !block.failed;
}

bool readings_vitals_in_sight(const struct dotnet_process *process, struct vitals *vitals)
{
    char folder[32], root[48];
    snprintf(folder, sizeof folder, "/proc/%d", process->visible_pid);
    snprintf(root, sizeof root, "%s/root", folder);
    if (process->visible_pid <= 0 || access(root, X_OK) != 0)
        return false;
    *vitals = vitals_read(folder, root);
    return vitals->rss_bytes >= 0;
}

static json_t *if_known(int64_t figure)
{
    return figure < 0 ? NULL : json_integer(figure);
}

json_t *readings_vitals_json(const struct vitals *vitals)
{
    int64_t millicores = vitals->cpu_limit_millicores;
    return json_pack("{s:o*, s:o*, s:o*, s:o*, s:o*}", "threads", if_known(vitals->threads),
                     "rss_bytes", if_known(vitals->rss_bytes), "memory_limit_bytes",
                     if_known(vitals->memory_limit_bytes), "cpu_limit",
                     millicores < 0 ? NULL : json_real((double)millicores / 1000), "throttled_ns",
                     if_known(vitals->throttled_ns));
}

bool readings_totals(struct target *target, struct totals *totals)
{
    struct message answer;
    bool answered = ask(target, MESSAGE_READ_TOTALS, &answer);
    struct reader payload = writer_contents(&answer.payload);
    totals->has_gc = answered && wire_struct_read(&payload, &totals->gc, sizeof totals->gc);
    struct reader exceptions = reader_block(&payload);
    totals->exceptions = (struct writer){0};
    writer_bytes(&totals->exceptions, exceptions.next, answered ? exceptions.left : 0);
    message_clear(&answer);
    return answered;
}
