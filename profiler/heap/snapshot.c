/* A copy of the process stops the app only while the kernel copies its page tables. But each page
 * that the app then changes is there twice, and one compacting collection changes them all. So
 * without room for that, the marker runs in the pause itself. */
#include "profiler/heap/snapshot.h"

#include "profiler/calls/delays.h"
#include "profiler/os/memory_room.h"
#include "profiler/os/process_copy.h"
#include "profiler/runtime/internals/clr_private.h"
#include "profiler/runtime/internals/self_checks.h"
#include "profiler/runtime/runtime.h"
#include "profiler/shared/base/clock.h"

#include <errno.h>
#include <sys/mman.h>

#define MEGABYTE UINT64_C(1000000)

enum {
    SPARE_BYTES = 32 << 20,
    MARKER_SHARE = 4, /* the marker may take one part in this many of the app's own memory */
    COPY_NS_PER_MEGABYTE = 30000, /* measured: 46 ms for 1.7 GB */
    SUSPEND_LIMIT_MS = 3000,
    RETRY_NAP_US = 500,
    WATCH_INTERVAL_MS = 5,
    COPY_LIMIT_MS = 60000,
    RESUMING_SHARE = 10, /* of the longest pause, which is kept for tidying up and resuming */
};

static uint64_t marker_bytes(const struct memory_room *room)
{
    return room->own_bytes / MARKER_SHARE + SPARE_BYTES;
}

static uint64_t copy_bytes(const struct memory_room *room)
{
    return room->own_bytes + marker_bytes(room) + SPARE_BYTES;
}

/* A filter cannot be read, and one that forbids `clone` may kill the process for it. */
static bool may_copy(const struct heap_snapshot *snapshot, const struct memory_room *room,
                     struct error *why)
{
    if (room->has_seccomp && !snapshot->request.copies_under_seccomp)
        return error_set(why, ERR_UNSUPPORTED,
                         "the app has a seccomp filter, which could kill it for being copied; if "
                         "that allows `clone`, as the default of container runtimes does, set "
                         "\"copy_under_seccomp\"");
    if (!room->knows_limits)
        return error_set(
            why, ERR_UNSUPPORTED,
            "the app cannot read its memory limit in /sys/fs/cgroup, so it is not copied");
    return room->free_bytes >= copy_bytes(room) ||
           error_set(why, ERR_UNSUPPORTED,
                     "a copy of the app needs up to %llu MB and %llu MB are free; with a higher "
                     "memory limit the pause would be short",
                     (unsigned long long)(copy_bytes(room) / MEGABYTE),
                     (unsigned long long)(room->free_bytes / MEGABYTE));
}

/* An unload runs on the finalizer's thread, so while it waits for the pins, no finalizer runs. */
static bool may_keep_pins(const struct heap_snapshot *snapshot, struct error *err)
{
    return !modules_unload_has_waited(snapshot->request.max_pause_ms) ||
           error_set(err, ERR_UNSUPPORTED,
                     "the app is unloading a plug-in, and its finalizers would wait for longer "
                     "than max_pause, %u ms; try again, or raise that",
                     snapshot->request.max_pause_ms);
}

bool heap_snapshot_pause(struct heap_snapshot *snapshot, struct error *err)
{
    for (int64_t deadline_ns = clock_deadline_ns(SUSPEND_LIMIT_MS);;
         clock_nap(RETRY_NAP_US * NS_PER_US)) {
        snapshot->time_ns = clock_monotonic_ns();
        if (snapshot->is_cancelled || snapshot->time_ns > deadline_ns)
            return error_set(err, ERR_UNSUPPORTED,
                             "the app was in garbage collections for %d s on end; try again",
                             SUSPEND_LIMIT_MS / 1000);
        if (!may_keep_pins(snapshot, err))
            return false;
        if (runtime_suspend())
            break;
    }
    delay_begin();
    return true;
}

void heap_snapshot_resume(struct heap_snapshot *snapshot)
{
    delay_end();
    runtime_resume();
    snapshot->pause_ns = clock_monotonic_ns() - snapshot->time_ns;
    snapshot->longest_pause_ns = MAX_OF(snapshot->longest_pause_ns, snapshot->pause_ns);
    snapshot->pauses++;
}

int64_t heap_snapshot_deadline_ns(const struct heap_snapshot *snapshot)
{
    const int64_t most_ns = snapshot->request.max_pause_ms * NS_PER_MS;
    return snapshot->time_ns + most_ns - most_ns / RESUMING_SHARE;
}

static void mark_in_copy(void *marking)
{
    marker_run(marking);
}

static bool explain(const struct heap_snapshot *snapshot, struct error *err)
{
    switch (snapshot->census->end) {
    case CENSUS_DONE:
        return true;
    case CENSUS_OUT_OF_ROOM:
        return error_set(
            err, ERR_UNSUPPORTED,
            "the app has too little memory to spare for counting its objects; raise its "
            "memory limit");
    case CENSUS_HAS_SEGMENTS:
        return error_set(
            err, ERR_UNSUPPORTED,
            "the app uses the collector of libclrgc.so, whose heap clrprobe cannot read; "
            "start it without GCName");
    case CENSUS_HAS_NO_MAPS:
        return error_set(err, ERR_UNSUPPORTED,
                         "the app cannot read /proc/self/maps; it may have run out of file "
                         "descriptors, so raise its limit, or try again");
    case CENSUS_UNFAMILIAR:
        return error_set(err, ERR_UNSUPPORTED,
                         "a self-check failed: a reference in the heap led to no object");
    default:
        return error_set(err, ERR_UNSUPPORTED,
                         "the copy of the app ended before it had counted its objects; try again");
    }
}

/* Not all of the app's memory is live objects, so the estimate is an upper bound. */
static bool explain_long_pause(const struct heap_snapshot *snapshot, const struct memory_room *room,
                               const struct error *why, struct error *err)
{
    uint64_t counted = MAX_OF(snapshot->census->bytes, MEGABYTE);
    double share = (double)counted / (double)MAX_OF(room->own_bytes, counted);
    return error_set(
        err, ERR_UNSUPPORTED,
        "counting the objects would stop the app for longer than max_pause, %u ms, and "
        "for up to %.0f ms: in that time it got through %llu of at most %llu MB. Raise "
        "max_pause. Also, %s",
        snapshot->request.max_pause_ms, (double)snapshot->pause_ns / NS_PER_MS / share,
        (unsigned long long)(snapshot->census->bytes / MEGABYTE),
        (unsigned long long)(room->own_bytes / MEGABYTE), why->detail);
}

static bool prepare(struct heap_snapshot *snapshot, struct error *err)
{
    heap_snapshot_free(snapshot);
    if (!self_checks_pass(ASSUMED_OBJECTS) || !self_checks_pass(ASSUMED_ROOTS) ||
        !roots_prepare(&snapshot->roots))
        return error_set(
            err, ERR_UNSUPPORTED,
            "this runtime's heap is not one that clrprobe knows, or the app has run out of file "
            "descriptors; try again, or use a newer clrprobe");
    void *census = mmap(NULL, sizeof *snapshot->census, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    snapshot->census = census == MAP_FAILED ? NULL : census;
    return snapshot->census || error_out_of_memory(err);
}

static bool start_copy(struct heap_snapshot *snapshot, struct marking marking, struct error *why)
{
    const uintptr_t census = (uintptr_t)snapshot->census;
    marking.is_in_copy = true;
    marking.deadline_ns = INT64_MAX;
    long id = process_copy_start(mark_in_copy, &marking,
                                 (struct span){census, census + sizeof *snapshot->census});
    snapshot->was_copied = id > 0;
    snapshot->copy = MAX_OF(id, 0);
    return id > 0 ||
           error_set(why, ERR_UNSUPPORTED, "the app could not be copied: %s", strerror(errno));
}

bool heap_snapshot_begin(struct heap_snapshot *snapshot, const struct census_visitor *visitor,
                         struct error *err)
{
    if (!may_keep_pins(snapshot, err) || !prepare(snapshot, err))
        return false;
    if (visitor && visitor->needs_secret_roots)
        roots_judge_secrets(&snapshot->roots);
    struct error why;
    const struct memory_room room = memory_room_measure();
    const int64_t most_ns = snapshot->request.max_pause_ms * NS_PER_MS;
    const int64_t copying_ns = (int64_t)(room.own_bytes / MEGABYTE) * COPY_NS_PER_MEGABYTE;
    bool copies = may_copy(snapshot, &room, &why);
    if (copies && copying_ns > most_ns)
        return error_set(
            err, ERR_UNSUPPORTED,
            "even copying the app would stop it for about %lld ms, and max_pause is %u "
            "ms; raise that",
            (long long)(copying_ns / NS_PER_MS + 1), snapshot->request.max_pause_ms);
    if (!heap_snapshot_pause(snapshot, err))
        return false;
    const struct marking marking = {
        visitor,
        &snapshot->roots,
        snapshot->census,
        .collectible_flag = METHOD_TABLE_IS_COLLECTIBLE(self_checks_major_version()),
        .deadline_ns = heap_snapshot_deadline_ns(snapshot),
        .max_bytes = MIN_OF(room.free_bytes / 2, 2 * marker_bytes(&room)),
        .is_cancelled = &snapshot->is_cancelled};
    if (!roots_take(&snapshot->roots))
        snapshot->census->end = CENSUS_OUT_OF_ROOM;
    else if (!copies || !start_copy(snapshot, marking, &why))
        marker_run(&marking);
    heap_snapshot_resume(snapshot);
    if (snapshot->was_copied)
        return true;
    return snapshot->census->end == CENSUS_OUT_OF_TIME
               ? explain_long_pause(snapshot, &room, &why, err)
               : explain(snapshot, err);
}

/* There was room for the worst, but the app or its neighbours may have grown since. */
bool heap_snapshot_finish(struct heap_snapshot *snapshot, struct error *err)
{
    for (int64_t deadline_ns = clock_deadline_ns(COPY_LIMIT_MS); snapshot->copy;
         clock_nap(WATCH_INTERVAL_MS * NS_PER_MS)) {
        if (process_copy_has_ended(snapshot->copy, &snapshot->copy_has_faulted))
            break;
        if (!may_keep_pins(snapshot, err))
            return false;
        const struct memory_room room = memory_room_measure();
        if (room.free_bytes < SPARE_BYTES + room.own_bytes / MARKER_SHARE / 2)
            return error_set(err, ERR_UNSUPPORTED,
                             "the copy of the app was ended, since only %llu MB were left; try "
                             "again, or raise the memory limit",
                             (unsigned long long)(room.free_bytes / MEGABYTE));
        if (snapshot->is_cancelled || clock_monotonic_ns() > deadline_ns)
            return error_set(err, ERR_UNSUPPORTED,
                             "the copy of the app had not counted its objects after %d s",
                             COPY_LIMIT_MS / 1000);
    }
    snapshot->copy = 0;
    return explain(snapshot, err);
}

void heap_snapshot_free(struct heap_snapshot *snapshot)
{
    if (snapshot->copy)
        process_copy_end(snapshot->copy);
    if (snapshot->census)
        munmap(snapshot->census, sizeof *snapshot->census);
    roots_free(&snapshot->roots);
    snapshot->copy = 0;
    snapshot->census = NULL;
    snapshot->was_copied = snapshot->copy_has_faulted = false;
}
