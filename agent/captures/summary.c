#include "agent/captures/summary.h"

#include "agent/render/members.h"
#include "agent/render/times.h"

static const char *const end_reasons[] = {
    [END_DURATION] = "duration",
    [END_MAX_EVENTS] = "max_events",
    [END_COMPLETE] = "complete",
    [END_STOPPED] = "stopped",
    [END_PROCESS_EXITED] = "process_exited",
    [END_STORE_FULL] = "store_full",
    [END_OVERHEAD] = "overhead",
    [END_AGENT_RESTARTED] = "agent_restarted",
    [END_ERROR] = "error",
};

static const char *state_of(enum end_reason reason)
{
    if (reason == END_NONE)
        return "running";
    return reason >= END_AGENT_RESTARTED ? "failed" : "done";
}

json_t *summary_to_json(const struct summary *summary)
{
    const struct dotnet_process *process = summary->process;
    const char *rule = summary->request->owner.rule;
    return json_pack(
        "{s:s, s:s, s:{s:s, s:I, s:s}, s:O, s:s, s:o, s:o, s:s?, s:s?, s:O, s:O, s:s*, s:O*}", "id",
        summary->id->text, "kind", summary->request->kind->name, "process", "id", process->id,
        "pid", (json_int_t)process->info.pid, "name", process->info.name, "request",
        summary->request->given, "state", state_of(summary->end_reason), "started",
        times_to_json(summary->started_ns), "ended", times_to_json(summary->updated_ns),
        "end_reason", end_reasons[summary->end_reason], "error", summary->error, "stats",
        summary->stats, "warnings", summary->warnings, "rule", *rule ? rule : NULL, "trigger",
        summary->request->trigger);
}

/* Calls that were under way, or still in the ring, went with the agent. */
static void count_missing_as_dropped(json_t *stats)
{
    uint64_t matched = member_count(stats, "matched");
    uint64_t known = member_count(stats, "recorded") + member_count(stats, "skipped");
    if (json_object_get(stats, "dropped") && matched >= known)
        json_object_set_new(stats, "dropped", json_integer((json_int_t)(matched - known)));
}

void summary_present(json_t *stored, bool is_live)
{
    if (!summary_is_running(stored))
        return;
    if (is_live) {
        json_object_set_new(stored, "ended", json_null());
        return;
    }
    json_object_set_new(stored, "state", json_string(state_of(END_AGENT_RESTARTED)));
    json_object_set_new(stored, "end_reason", json_string(end_reasons[END_AGENT_RESTARTED]));
    json_object_set_new(stored, "error",
                        json_string("the agent died while this capture ran; its probes were "
                                    "removed, and what had been stored is kept"));
    count_missing_as_dropped(json_object_get(stored, "stats"));
}

bool summary_is_running(const json_t *capture)
{
    return strcmp(member_text(capture, "state"), state_of(END_NONE)) == 0;
}
