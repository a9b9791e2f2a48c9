#include "agent/kinds/stacks/thread_groups.h"

#include "agent/support/document.h"
#include "profiler/shared/base/unicode.h"

#include <stdlib.h>

/* Tells the threads of the runtime and of ASP.NET Core that are waiting for work from all others.
 */

/* The loops in which those threads wait, by the start of their names. */
static const char *const loops[] = {
    "System.Threading.PortableThreadPool.WorkerThread.WorkerThreadStart",
    "System.Threading.PortableThreadPool.GateThread.GateThreadStart",
    "System.Threading.PortableThreadPool.WaitThread.WaitThreadStart",
    "System.Threading.TimerQueue.TimerThread",
    "System.Net.Sockets.SocketAsyncEngine.EventLoop",
    "System.Net.TimerThread.ThreadProc",
    "System.Diagnostics.Tracing.CounterGroup.PollForValues",
    "System.IO.FileSystemWatcher.RunningInstance.TryReadEvent",
    "System.IO.FileSystemWatcher.INotify.TryReadEvent",
    "Microsoft.AspNetCore.Server.Kestrel.Core.Internal.Infrastructure.Heartbeat.TimerLoop",
    "Microsoft.Extensions.Logging.Console.ConsoleLoggerProcessor.TryDequeue",
    /* The main thread, while its host runs. */
    "Microsoft.Extensions.Hosting.HostingAbstractionsHostExtensions.Run",
    "Microsoft.Extensions.Hosting.HostingAbstractionsHostExtensions.WaitForShutdown",
    "Microsoft.AspNetCore.Builder.WebApplication.Run",
};

/* What a loop calls in order to wait. */
static const char *const waits[] = {
    "Interop.",
    "System.Runtime.CompilerServices.TaskAwaiter.",
    "System.Threading.Backoff.",
    "System.Threading.Condition.Wait",
    "System.Threading.LowLevel",
    "System.Threading.ManualResetEventSlim.Wait",
    "System.Threading.Monitor.Wait",
    "System.Threading.Monitor.ObjWait",
    "System.Threading.Tasks.Task.InternalWait",
    "System.Threading.Tasks.Task.SpinThenBlockingWait",
    "System.Threading.Thread.Sleep",
    "System.Threading.Thread.Spin",
    "System.Threading.Thread.Yield",
    "System.Threading.Thread.UninterruptibleSleep",
    "System.Threading.WaitHandle.",
    "System.Threading.WaitSubsystem.",
};

static bool starts_with_any(const char *method, const char *const *starts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (starts_with(method, starts[i]))
            return true;
    return false;
}

/* A thread with no managed frames, such as the finalizer's at rest, is in the runtime. An async
 * Main runs on other threads, so the one that waits for it says nothing about the app. */
static bool stack_is_idle(const struct frame_table *frames, struct stack stack)
{
    for (size_t i = 0; i < stack.count; i++) {
        struct frame frame = frame_table_get(frames, stack.frames[i]);
        if (!frame.framework)
            return frame.awaits_main;
        if (!starts_with_any(frame.method, waits, COUNT_OF(waits)))
            return starts_with_any(frame.method, loops, COUNT_OF(loops));
    }
    return stack.count == 0;
}

/* These bound the report, which is read back whole. */
enum {
    MAX_FRAMES = 100000,
    MAX_MEMBERS = 50000,
    MAX_NAME_BYTES = 800,
};

/* One thread in one group. */
struct member_key {
    uint32_t group, thread_id;
};

/* The lock that some threads waited for, each time that they were seen. */
struct waiting {
    uint64_t samples;  /* in which one did */
    uint32_t type;     /* a name's number, or NUMBERING_NONE if it was not always the same */
    uint32_t owner_id; /* likewise 0 */
};

struct member {
    struct waiting waiting;
    uint32_t samples;
    uint32_t unbroken_until; /* it was there in every sample up to this one */
    uint32_t name;
};

struct group {
    uint32_t *example; /* the first stack that was seen, with its IL offsets */
    uint32_t last_sample, in_last_sample, most_at_once, seen_in;
};

struct group_sums {
    uint32_t number, count, unchanged;
    uint64_t samples;
    bool idle;
    struct waiting waiting;
    json_t *threads;
};

void thread_groups_init(struct thread_groups *groups, struct frame_table *frames)
{
    *groups = (struct thread_groups){.frames = frames,
                                     .groups.value_bytes = sizeof(struct group),
                                     .members.value_bytes = sizeof(struct member),
                                     .threads.value_bytes = sizeof(uint32_t) /* its name */};
}

static struct group *group_at(const struct thread_groups *groups, uint32_t group)
{
    return numbering_value(&groups->groups, group);
}

static struct stack stack_of(const struct thread_groups *groups, uint32_t group)
{
    const uint32_t *frames = group_at(groups, group)->example;
    return (struct stack){frames,
                          frames ? numbering_key(&groups->groups, group).left / sizeof *frames : 0};
}

void thread_groups_free(struct thread_groups *groups)
{
    for (uint32_t group = 0; group < groups->groups.count; group++)
        free(group_at(groups, group)->example);
    numbering_free(&groups->groups);
    numbering_free(&groups->members);
    numbering_free(&groups->names);
    numbering_free(&groups->threads);
    writer_free(&groups->lines);
    lock_graph_free(&groups->locks);
}

static uint32_t group_of(struct thread_groups *groups, struct stack stack)
{
    writer_rewind(&groups->lines, 0);
    for (size_t i = 0; i < stack.count; i++)
        writer_u32(&groups->lines, frame_table_line_of(groups->frames, stack.frames[i]));
    struct reader key = writer_contents(&groups->lines);
    uint32_t group = numbering_find(&groups->groups, key);
    if (group != NUMBERING_NONE || groups->frame_count + stack.count > MAX_FRAMES ||
        groups->members.count == MAX_MEMBERS)
        return group;

    uint32_t *example = calloc(stack.count + 1, sizeof *example);
    group = example ? numbering_add(&groups->groups, key) : NUMBERING_NONE;
    if (group == NUMBERING_NONE) {
        free(example);
        return group;
    }
    for (size_t i = 0; i < stack.count; i++)
        example[i] = stack.frames[i];
    group_at(groups, group)->example = example;
    groups->frame_count += stack.count;
    return group;
}

static uint32_t number_name(struct thread_groups *groups, const char *name)
{
    char clean[MAX_NAME_BYTES];
    snprintf(clean, sizeof clean, "%s", name);
    utf8_repair(clean);
    return numbering_add(&groups->names, reader_of(clean, strlen(clean) + 1));
}

static void count_in_sample(struct group *group, uint32_t sample)
{
    bool is_new = group->last_sample != sample;
    group->last_sample = sample;
    group->seen_in += is_new;
    group->in_last_sample = is_new ? 1 : group->in_last_sample + 1;
    group->most_at_once = MAX_OF(group->most_at_once, group->in_last_sample);
}

static void add_waiting(struct waiting *sum, struct waiting more)
{
    if (more.samples == 0)
        return;
    sum->type = sum->samples == 0 || sum->type == more.type ? more.type : NUMBERING_NONE;
    sum->owner_id = sum->samples == 0 || sum->owner_id == more.owner_id ? more.owner_id : 0;
    sum->samples += more.samples;
}

/* A wait with a timeout ends by itself, so it makes no deadlock. */
static void take_wait(struct thread_groups *groups, struct member *member, struct member_key key,
                      struct reader record)
{
    struct thread_wait wait;
    reader_copy(&record, &wait, sizeof wait);
    const char *name = reader_string(&record);
    if (record.failed)
        return;
    uint32_t type = *name ? number_name(groups, name) : NUMBERING_NONE;
    add_waiting(&member->waiting, (struct waiting){1, type, wait.owner_id});
    if (!wait.has_timeout && groups->locks.edges.count < MAX_MEMBERS)
        vector_add(&groups->locks.edges,
                   (struct lock_edge){key.thread_id, wait.owner_id, type, .group = key.group});
}

void thread_groups_end_sample(struct thread_groups *groups)
{
    lock_graph_end_sample(&groups->locks);
}

bool thread_groups_add(struct thread_groups *groups, struct stack stack,
                       const struct thread_stack *thread, const char *name, struct reader wait)
{
    const struct member_key key = {group_of(groups, stack), thread->thread_id};
    if (key.group == NUMBERING_NONE)
        return false;
    uint32_t count = groups->members.count;
    uint32_t number =
        numbering_add_within(&groups->members, reader_of(&key, sizeof key), MAX_MEMBERS);
    if (number == NUMBERING_NONE)
        return false;
    struct member *member = numbering_value(&groups->members, number);
    if (number == count)
        member->name = number_name(groups, name);
    member->samples++;
    count_in_sample(group_at(groups, key.group), thread->sample);
    member->unbroken_until += member->unbroken_until + 1 == thread->sample;
    take_wait(groups, member, key, wait);
    number = numbering_add(&groups->threads, reader_of(&key.thread_id, sizeof key.thread_id));
    if (number != NUMBERING_NONE)
        *(uint32_t *)numbering_value(&groups->threads, number) = member->name;
    return true;
}

uint32_t thread_groups_thread_count(const struct thread_groups *groups)
{
    return groups->threads.count;
}

/* NULL for none. */
static const char *name_at(const struct thread_groups *groups, uint32_t number)
{
    const char *name =
        number == NUMBERING_NONE ? "" : (const char *)numbering_key(&groups->names, number).next;
    return *name ? name : NULL;
}

static json_t *thread_json(const struct thread_groups *groups, uint32_t id, uint32_t name_number)
{
    return json_pack("{s:I, s:s?}", "id", (json_int_t)id, "name", name_at(groups, name_number));
}

/* A lock's owner may have ended without leaving it. */
static json_t *thread_by_id(const struct thread_groups *groups, uint32_t id)
{
    uint32_t number = numbering_find(&groups->threads, reader_of(&id, sizeof id));
    return thread_json(
        groups, id,
        number == NUMBERING_NONE ? number : *(uint32_t *)numbering_value(&groups->threads, number));
}

/* Takes `object`, and gives it `waiting_for` if they waited in all their samples. */
static json_t *with_waiting(const struct thread_groups *groups, json_t *object,
                            struct waiting waiting, uint64_t samples)
{
    if (waiting.samples < samples || samples == 0)
        return object;
    return document_set(
        object, "waiting_for",
        json_pack("{s:s*, s:o*}", "type", name_at(groups, waiting.type), "owner",
                  waiting.owner_id ? thread_by_id(groups, waiting.owner_id) : NULL));
}

json_t *thread_groups_deadlocks_json(struct thread_groups *groups)
{
    json_t *cycles = json_array(), *cycle = NULL;
    uint32_t first_id = 0;
    FOR_EACH (edge, &groups->locks.cycles) {
        first_id = cycle ? first_id : edge->thread_id;
        json_t *thread = with_waiting(groups, thread_by_id(groups, edge->thread_id),
                                      (struct waiting){1, edge->type, edge->owner_id}, 1);
        cycle = document_append(
            cycle ? cycle : json_array(),
            document_set(thread, "stack",
                         frame_table_stack_json(groups->frames, stack_of(groups, edge->group))));
        if (edge->owner_id == first_id || !cycle) {
            cycles = document_append(cycles, cycle);
            cycle = NULL;
        }
    }
    json_decref(cycle);
    return cycles;
}

static bool sum_members(const struct thread_groups *groups, struct group_sums *sums,
                        uint32_t samples)
{
    for (uint32_t i = 0; i < groups->members.count; i++) {
        const struct member_key *key = (const void *)numbering_key(&groups->members, i).next;
        const struct member *member = numbering_value(&groups->members, i);
        struct group_sums *group = &sums[key->group];
        group->count++;
        group->samples += member->samples;
        group->unchanged += member->unbroken_until >= samples;
        add_waiting(&group->waiting, member->waiting);
        json_t *thread = thread_json(groups, key->thread_id, member->name);
        if (json_array_append_new(group->threads, with_waiting(groups, thread, member->waiting,
                                                               member->samples)) != 0)
            return false;
    }
    return true;
}

static int compare_groups(const void *a, const void *b)
{
    const struct group_sums *left = a, *right = b;
    if (left->samples != right->samples)
        return left->samples > right->samples ? -1 : 1;
    if (left->idle != right->idle)
        return left->idle - right->idle;
    return left->number < right->number ? -1 : 1;
}

static json_t *group_json(struct thread_groups *groups, const struct group_sums *group,
                          uint32_t samples)
{
    const struct group *seen = group_at(groups, group->number);
    return json_pack("{s:I, s:o*, s:I, s:I, s:I, s:b, s:O, s:o}", "count", (json_int_t)group->count,
                     "unchanged", samples > 1 ? json_integer(group->unchanged) : NULL,
                     "most_at_once", (json_int_t)seen->most_at_once, "seen_in",
                     (json_int_t)seen->seen_in, "samples", (json_int_t)group->samples, "idle",
                     group->idle, "threads", group->threads, "stack",
                     frame_table_stack_json(groups->frames, stack_of(groups, group->number)));
}

json_t *thread_groups_json(struct thread_groups *groups, uint32_t samples)
{
    uint32_t count = groups->groups.count;
    struct group_sums *sums = calloc(count + 1, sizeof *sums);
    if (!sums)
        return NULL;
    for (uint32_t i = 0; i < count; i++)
        sums[i] = (struct group_sums){.number = i,
                                      .idle = stack_is_idle(groups->frames, stack_of(groups, i)),
                                      .threads = json_array()};
    json_t *list = sum_members(groups, sums, samples) ? json_array() : NULL;
    qsort(sums, count, sizeof *sums, compare_groups);
    for (uint32_t i = 0; i < count; i++) {
        list = document_append(list, with_waiting(groups, group_json(groups, &sums[i], samples),
                                                  sums[i].waiting, sums[i].samples));
        json_decref(sums[i].threads);
    }
    free(sums);
    return list;
}
