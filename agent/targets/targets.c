#include "agent/targets/targets.h"

#include "agent/processes/attach.h"
#include "agent/support/log.h"
#include "agent/targets/lookup.h"
#include "agent/targets/readings.h"

#include <stdlib.h>
#include <strings.h>
#include <unistd.h>
#include <utlist.h>

enum {
    REPLY_TIMEOUT_MS = 10000
};

struct member {
    char id[DISCOVERY_ID_BYTES];
    struct target *target; /* NULL while a thread is attaching */
    struct member *next;
};

struct targets {
    struct targets_options options;
    struct connection_options connection;
    struct monitor monitor; /* guards the members */
    struct member *members;
};

struct targets *targets_open(const struct targets_options *options, struct error *err)
{
    struct targets *targets = malloc(sizeof *targets);
    if (!targets) {
        error_out_of_memory(err);
        return NULL;
    }
    *targets = (struct targets){.options = *options,
                                .connection = {.library = options->library,
                                               .redaction = options->redaction,
                                               .symbols = options->symbols,
                                               .reply_timeout_ms = REPLY_TIMEOUT_MS,
                                               .cancel_fd = doorbell_create(err)},
                                .monitor = MONITOR_INITIALIZER};
    if (targets->connection.cancel_fd < 0) {
        free(targets);
        return NULL;
    }
    return targets;
}

void targets_cancel(struct targets *targets)
{
    doorbell_ring(targets->connection.cancel_fd);
}

static void remove_member(struct member **place)
{
    struct member *member = *place;
    *place = member->next;
    target_release(member->target);
    free(member);
}

void targets_close(struct targets *targets)
{
    if (!targets)
        return;
    while (targets->members)
        remove_member(&targets->members);
    close(targets->connection.cancel_fd);
    free(targets);
}

/* Enters the monitor, with only working targets left in it. */
static void enter(struct targets *targets)
{
    monitor_enter(&targets->monitor);
    for (struct member **place = &targets->members; *place;) {
        const struct member *member = *place;
        if (member->target && link_is_broken(member->target->link))
            remove_member(place);
        else
            place = &(*place)->next;
    }
}

static struct member *find_member(const struct targets *targets, const char *id)
{
    struct member *member = targets->members;
    while (member && strcasecmp(member->id, id) != 0)
        member = member->next;
    return member;
}

struct target *targets_hold(struct targets *targets, const char *id)
{
    enter(targets);
    struct member *member = find_member(targets, id);
    struct target *target = member && member->target ? target_hold(member->target) : NULL;
    monitor_leave(&targets->monitor);
    return target;
}

static bool add_if_missing(struct discovery *found, const struct dotnet_process *process)
{
    size_t place = 0;
    for (size_t i = 0; i < found->count; i++) {
        if (strcmp(found->processes[i].id, process->id) == 0)
            return true;
        place += found->processes[i].info.pid <= process->info.pid;
    }
    struct dotnet_process *all = realloc(found->processes, (found->count + 1) * sizeof *all);
    if (!all)
        return false;
    memmove(all + place + 1, all + place, (found->count - place) * sizeof *all);
    all[place] = *process;
    found->processes = all;
    found->count++;
    return true;
}

bool targets_discover(struct targets *targets, struct discovery *found, struct error *err)
{
    if (!discovery_run(targets->options.folders, targets->options.folder_count, found, err))
        return false;
    bool whole = true;
    enter(targets);
    for (const struct member *member = targets->members; member && whole; member = member->next)
        whole = !member->target || add_if_missing(found, &member->target->process);
    monitor_leave(&targets->monitor);
    return whole || error_out_of_memory(err);
}

bool targets_find(struct targets *targets, const char *wanted, struct dotnet_process *process,
                  struct error *err)
{
    struct target *target = targets_hold(targets, wanted);
    if (target) {
        *process = target->process;
        target_release(target);
        return true;
    }
    struct discovery found;
    const struct dotnet_process *match =
        targets_discover(targets, &found, err) ? lookup_process(&found, wanted, err) : NULL;
    if (match)
        *process = *match;
    discovery_free(&found);
    return match != NULL;
}

struct profiler_presence targets_presence(struct targets *targets,
                                          const struct dotnet_process *process)
{
    struct target *target = targets_hold(targets, process->id);
    struct profiler_presence presence = target ? target->presence : connection_peek(process);
    target_release(target);
    return presence;
}

/* Called inside the monitor, which it leaves while it waits for the process. */
static struct target *add_member(struct targets *targets, const struct dotnet_process *process,
                                 struct error *err)
{
    struct member *member = calloc(1, sizeof *member);
    if (!member) {
        error_out_of_memory(err);
        return NULL;
    }
    memcpy(member->id, process->id, sizeof member->id);
    LL_PREPEND(targets->members, member);

    monitor_leave(&targets->monitor);
    connection_remove_stale_sockets(process->folder);
    struct target *target = target_open(process, &targets->connection, err);
    if (target)
        log_line("attached to %s (pid %llu)", process->info.name,
                 (unsigned long long)process->info.pid);
    if (target && target->presence.chain_failure[0])
        log_line("the chained profiler %s is not running in %s: %s", target->presence.chained,
                 process->info.name, target->presence.chain_failure);
    monitor_enter(&targets->monitor);

    member->target = target;
    if (!target) {
        LL_DELETE(targets->members, member);
        free(member);
    }
    monitor_notify(&targets->monitor);
    return target;
}

struct target *targets_attach(struct targets *targets, const char *wanted, struct error *err)
{
    struct dotnet_process process;
    if (!targets_find(targets, wanted, &process, err) || !attach_check(&process.info, err))
        return NULL;
    enter(targets);
    struct member *member;
    while ((member = find_member(targets, process.id)) && !member->target)
        monitor_wait(&targets->monitor);
    struct target *target = member ? member->target : add_member(targets, &process, err);
    if (target)
        target_hold(target);
    monitor_leave(&targets->monitor);
    return target;
}

struct target *targets_reach(struct targets *targets, const char *wanted, struct error *err)
{
    struct dotnet_process process;
    if (!targets_find(targets, wanted, &process, err) || !attach_check(&process.info, err))
        return NULL;
    struct vitals vitals;
    struct target *target = readings_vitals_in_sight(&process, &vitals)
                                ? NULL
                                : targets_attach(targets, process.id, err);
    return target ? target : target_open_unattached(&process, &targets->connection, err);
}

void targets_visit(struct targets *targets, void (*visit)(struct target *, void *), void *context)
{
    struct writer held = {0};
    enter(targets);
    for (const struct member *member = targets->members; member; member = member->next) {
        if (member->target)
            writer_bytes(&held, &member->target, sizeof member->target);
        if (member->target && !held.failed)
            target_hold(member->target);
    }
    monitor_leave(&targets->monitor);

    for (struct reader list = reader_of(held.data, held.size); list.left > 0;) {
        struct target *target;
        reader_copy(&list, &target, sizeof target);
        visit(target, context);
        target_release(target);
    }
    writer_free(&held);
}
