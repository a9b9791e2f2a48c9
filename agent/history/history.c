#include "agent/history/history.h"

#include "agent/captures/report.h"
#include "agent/history/moment.h"
#include "agent/history/stretch.h"
#include "agent/kinds/kinds.h"
#include "agent/render/times.h"
#include "agent/rules/rules.h"
#include "agent/support/document.h"
#include "profiler/shared/base/clock.h"

enum {
    CPU_HZ = 20,
    /* History is removed a capture at a time. A long `cpu` capture would fill its tree. */
    CAPTURES_PER_LENGTH = 5,
    LONGEST_CAPTURE_S = 120,
};

/* A capture's index here is stored with it: append only. */
const char *const history_kinds[] = {"cpu", "exceptions", "gc", "counters", NULL};

static const char *const none_is_recorded =
    "no history is kept; start the agent with `clrprobe serve --history 15m`";
static const char *const none_yet =
    "no history is kept yet, as no process has been recorded; `clrprobe doctor` may say why";

bool history_start(struct rules *rules, int64_t length_ms, struct error *err)
{
    json_int_t duration_s = MIN_OF(length_ms / 1000 / CAPTURES_PER_LENGTH, LONGEST_CAPTURE_S);
    json_t *captures = json_array();
    for (const char *const *kind = history_kinds; *kind; kind++) {
        json_t *hz = strcmp(*kind, "cpu") == 0 ? json_integer(CPU_HZ) : NULL;
        captures = document_append(captures, json_pack("{s:s, s:I, s:o*}", "kind", *kind,
                                                       "duration", duration_s, "hz", hz));
    }
    json_t *rule = document_checked(json_pack("{s:s, s:s, s:s, s:o}", "name", HISTORY_RULE, "on",
                                              "always", "cooldown", "1m", "captures", captures),
                                    err);
    bool is_started = rule && rules_add_built_in(rules, rule, length_ms, err);
    json_decref(rule);
    return is_started;
}

static json_t *describe(const struct kept_process *process)
{
    const char *state = process->is_recorded       ? "recording"
                        : kept_has_exited(process) ? "exited"
                                                   : "stopped";
    return document_merge(json_copy(kept_identity(process)),
                          json_pack("{s:s, s:o, s:o}", "state", state, "from",
                                    times_to_json(process->period.from_ns), "to",
                                    times_to_json(process->period.to_ns)));
}

json_t *history_list(struct registry *registry, int64_t length_ms, struct error *err)
{
    struct kept kept = {0};
    json_t *result = NULL;
    if (kept_read(&kept, registry, err)) {
        json_t *processes = json_array();
        for (size_t i = kept.processes.count; i-- > 0;)
            processes = document_append(processes, describe(&kept.processes.at[i]));
        const char *hint = length_ms > 0 ? none_yet : none_is_recorded;
        result = document_checked(json_pack("{s:I, s:o, s:s*}", "length_ns",
                                            (json_int_t)length_ms * NS_PER_MS, "processes",
                                            processes, "hint", kept.processes.count ? NULL : hint),
                                  err);
    }
    kept_free(&kept);
    return result;
}

static bool parse_query(const struct history_query *query, struct stretch_request *request,
                        struct error *err)
{
    int64_t now_ns = clock_wall_ns();
    *request = (struct stretch_request){
        .period = {0, now_ns}, .points = query->points, .format = query->format};
    const char *const *kind = history_kinds;
    while (*kind && strcmp(*kind, query->kind) != 0)
        kind++;
    if (!*kind)
        return error_set(err, ERR_INVALID,
                         "history has cpu, exceptions, gc and counters, and not \"%.60s\"",
                         query->kind);
    request->kind = kinds_find(*kind);
    request->rule_index = (uint32_t)(kind - history_kinds);
    struct period *period = &request->period;
    return report_check_format(request->kind, query->format, err) &&
           (!query->from || moment_parse("from", query->from, now_ns, &period->from_ns, err)) &&
           (!query->to || moment_parse("to", query->to, now_ns, &period->to_ns, err)) &&
           (period->from_ns < period->to_ns ||
            error_set(err, ERR_INVALID, "`from` must be before %s", query->to ? "`to`" : "now"));
}

bool history_check_query(const struct history_query *query, struct error *err)
{
    struct stretch_request request;
    return parse_query(query, &request, err);
}

bool history_write_report(struct registry *registry, int64_t length_ms,
                          const struct history_query *query, struct writer *out, struct error *err)
{
    /* A report of stacks may take tens of megabytes while it is made. */
    static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;
    struct stretch_request request;
    if (!parse_query(query, &request, err))
        return false;
    struct kept kept = {0};
    pthread_mutex_lock(&one_at_a_time);
    bool is_written =
        kept_read(&kept, registry, err) &&
        (kept.processes.count > 0 ||
         error_set(err, ERR_NOT_FOUND, "%s", length_ms > 0 ? none_yet : none_is_recorded)) &&
        kept_choose(&kept, query->process, request.period, err) &&
        stretch_write_report(registry, &kept, &request, out, err);
    pthread_mutex_unlock(&one_at_a_time);
    kept_free(&kept);
    writer_text(out, query->format == FORMAT_JSON ? "\n" : "");
    return is_written;
}
