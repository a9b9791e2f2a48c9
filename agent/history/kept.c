#include "agent/history/kept.h"

#include "agent/captures/merging.h"
#include "agent/render/members.h"
#include "agent/render/times.h"
#include "agent/targets/lookup.h"
#include "profiler/shared/base/clock.h"

#include <stdio.h>

enum {
    MAX_LISTED = 4
};

json_t *kept_identity(const struct kept_process *process)
{
    return json_object_get(process->latest, "process");
}

static const char *name_of(const struct kept_process *process)
{
    return member_text(kept_identity(process), "name");
}

bool kept_has_exited(const struct kept_process *process)
{
    return strcmp(member_text(process->latest, "end_reason"), "process_exited") == 0;
}

static struct kept_process *process_of(struct kept *kept, const char *id)
{
    for (size_t i = kept->processes.count; i-- > 0;)
        if (strcmp(kept->processes.at[i].id, id) == 0)
            return &kept->processes.at[i];
    return NULL;
}

static void note_capture(struct kept *kept, const struct owned_capture *capture)
{
    if (!process_of(kept, capture->owner.process)) {
        struct kept_process added = {.period.from_ns =
                                         capture_id_wall_ms(&capture->id) * NS_PER_MS};
        memcpy(added.id, capture->owner.process, sizeof added.id);
        vector_add(&kept->processes, added);
    }
    struct kept_process *process = process_of(kept, capture->owner.process);
    if (process)
        process->is_recorded |= capture->ended_ms == 0;
}

/* The newest may not have started yet. */
static void read_latest(struct kept *kept, struct registry *registry)
{
    for (size_t i = kept->captures.count; i-- > 0;) {
        struct kept_process *process = process_of(kept, kept->captures.at[i].owner.process);
        struct stored_capture stored;
        struct error ignored;
        if (!process || process->latest)
            continue;
        if (stored_capture_open(&stored, registry, kept->captures.at[i].id.text, &ignored))
            process->latest = stored_capture_describe(&stored, NULL, &ignored);
        stored_capture_close(&stored);
        process->period.to_ns =
            process->is_recorded ? clock_wall_ns() : merging_period_of(process->latest).to_ns;
    }
}

static void keep_if(struct kept *kept,
                    bool (*is_kept)(const struct kept_process *process, const void *context),
                    const void *context)
{
    size_t count = 0;
    FOR_EACH (process, &kept->processes) {
        if (is_kept(process, context))
            kept->processes.at[count++] = *process;
        else
            json_decref(process->latest);
    }
    vector_cut(&kept->processes, count);
}

static bool is_readable(const struct kept_process *process, const void *unused)
{
    (void)unused;
    return process->latest;
}

bool kept_read(struct kept *kept, struct registry *registry, struct error *err)
{
    struct owned_captures all = {0};
    store_list_owned(registry_store(registry), &all);
    FOR_EACH (capture, &all) {
        if (capture->owner.role == ROLE_BUILT_IN &&
            strcmp(capture->owner.rule, HISTORY_RULE) == 0) {
            vector_add(&kept->captures, *capture);
            note_capture(kept, capture);
        }
    }
    bool has_failed = all.failed || kept->captures.failed || kept->processes.failed;
    vector_free(&all);
    read_latest(kept, registry);
    keep_if(kept, is_readable, NULL);
    return !has_failed || error_out_of_memory(err);
}

void kept_free(struct kept *kept)
{
    FOR_EACH (process, &kept->processes)
        json_decref(process->latest);
    vector_free(&kept->processes);
    vector_free(&kept->captures);
}

/* With the newest few. */
static bool refuse(const struct kept *kept, enum error_kind kind, const char *problem,
                   struct error *err)
{
    error_set(err, kind, "%s", problem);
    size_t count = kept->processes.count;
    for (size_t i = count; i-- > 0 && count - i <= MAX_LISTED;) {
        const struct kept_process *process = &kept->processes.at[i];
        char from[40], to[40];
        struct writer first = writer_fixed(from, sizeof from), last = writer_fixed(to, sizeof to);
        times_write_rfc3339(&first, process->period.from_ns);
        times_write_rfc3339(&last, process->period.to_ns);
        error_append(err, "%s %.60s (pid %llu, id %s) from %.19sZ to %.19sZ",
                     i + 1 == count ? "" : ",", name_of(process),
                     (unsigned long long)member_count(kept_identity(process), "pid"), process->id,
                     writer_as_text(&first), writer_as_text(&last));
    }
    return count > MAX_LISTED && error_append(err, " and %zu more", count - MAX_LISTED);
}

static bool is_meant(const struct kept_process *process, const void *wanted)
{
    struct dotnet_process known = {.info.pid = member_count(kept_identity(process), "pid")};
    snprintf(known.id, sizeof known.id, "%s", process->id);
    snprintf(known.info.name, sizeof known.info.name, "%s", name_of(process));
    return lookup_matches(&known, wanted);
}

static bool overlaps(const struct kept_process *process, const void *context)
{
    const struct period *period = context;
    return process->period.from_ns < period->to_ns && period->from_ns < process->period.to_ns;
}

/* False, with all left as it is, if none would be left. */
static bool narrow(struct kept *kept,
                   bool (*is_kept)(const struct kept_process *process, const void *context),
                   const void *context)
{
    bool is_any = false;
    FOR_EACH (process, &kept->processes)
        is_any |= is_kept(process, context);
    if (is_any)
        keep_if(kept, is_kept, context);
    return is_any;
}

/* As everywhere, "default" is the one process that runs. Its earlier runs count too. */
static void prefer_running(struct kept *kept)
{
    char name[sizeof((struct runtime_info){0}).name];
    size_t running = 0;
    FOR_EACH (process, &kept->processes) {
        if (process->is_recorded && running++ == 0)
            snprintf(name, sizeof name, "%s", name_of(process));
    }
    if (running == 1)
        narrow(kept, is_meant, name);
}

bool kept_choose(struct kept *kept, const char *wanted, struct period period, struct error *err)
{
    if (!narrow(kept, is_meant, wanted))
        return refuse(kept, ERR_NOT_FOUND, "no history is kept of that process, but of", err);
    if (!narrow(kept, overlaps, &period))
        return refuse(kept, ERR_NOT_FOUND, "no history is kept of that time, but of", err);
    if (strcmp(wanted, "default") == 0)
        prefer_running(kept);
    for (size_t i = 1; i < kept->processes.count; i++) {
        const struct kept_process *earlier = &kept->processes.at[i - 1], *later = earlier + 1;
        if (strcmp(name_of(earlier), name_of(later)) != 0 || overlaps(earlier, &later->period))
            return refuse(kept, ERR_UNSUPPORTED,
                          "several processes match; choose one by its name, pid or id:", err);
    }
    return true;
}
