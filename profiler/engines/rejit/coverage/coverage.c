#include "profiler/engines/rejit/coverage/coverage.h"

#include "profiler/engines/rejit/coverage/compilations.h"
#include "profiler/engines/rejit/coverage/reasons.h"
#include "profiler/engines/rejit/coverage/search.h"
#include "profiler/engines/rejit/coverage/suspended_calls.h"
#include "profiler/engines/rejit/inliners/inliners.h"
#include "profiler/engines/rejit/probes/probed_method.h"
#include "profiler/engines/rejit/reconciler/patches.h"
#include "profiler/engines/rejit/reconciler/rejit.h"
#include "profiler/runtime/event_mask.h"
#include "profiler/runtime/internals/self_checks.h"
#include "profiler/runtime/modules.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/base/vector.h"

#include <stdlib.h>

enum {
    BUCKET_COUNT = 1024,
    SEARCH_POLL_MS = 1,
    WATCH_INTERVAL_MS = 500,
    WATCH_REST_FACTOR = 1000, /* so that many methods take at most 0.1% of the time */
    MAX_SEARCHES = 3,
    FIRST_RUNTIME_ASYNC_VERSION = 11,
};

struct old_version {
    function_id inliner;
    uintptr_t version;
};

/* What the captures of one method share, for as long as its probes stay in. */
struct shared {
    struct shared *next;
    const void *method;
    uint32_t user_count;
    uint32_t epoch; /* 0 until it is installed */
    bool is_fully_seen;
    struct VECTOR(struct old_version) old_versions; /* as they were when it was installed */
    uintptr_t last_version_before;                  /* of any method */
};

struct row {
    struct shared *shared; /* NULL for a method that was refused */
    bool is_partial;
};

struct coverage {
    coverage_listener *listener;
    void *context;
    struct VECTOR(struct probed_body) bodies;
    struct search *search;
    uint32_t search_count, late_count;
    bool holds_mask, is_settled;
    int64_t watch_due_ns;
    uint32_t row_count;
    struct row rows[];
};

static struct shared *buckets[BUCKET_COUNT];
static uint32_t coverage_count;

static struct shared **link_of(const void *method)
{
    struct shared **link = &buckets[(uintptr_t)method / 64 % BUCKET_COUNT];
    while (*link && (*link)->method != method)
        link = &(*link)->next;
    return link;
}

static struct shared *share(const void *method)
{
    struct shared **link = link_of(method);
    if (!*link)
        *link = calloc(1, sizeof **link);
    if (*link && (*link)->user_count++ == 0) {
        (*link)->method = method;
        (*link)->last_version_before = compilations_newest_version();
    }
    return *link;
}

static void unshare_method(struct shared *shared)
{
    if (!shared || --shared->user_count > 0)
        return;
    *link_of(shared->method) = shared->next;
    vector_free(&shared->old_versions);
    free(shared);
}

static void add_bodies(struct coverage *coverage, const struct probed_method *method, uint32_t row)
{
    for (size_t i = 0; i < probed_method_body_count(method); i++) {
        struct method_def body = probed_method_body(method, i);
        vector_add(&coverage->bodies, (struct probed_body){body.module, body.token, row});
    }
}

struct coverage *coverage_create(struct probed_method *const *methods, uint32_t count,
                                 coverage_listener *listener, void *context)
{
    struct coverage *coverage = calloc(1, sizeof *coverage + count * sizeof coverage->rows[0]);
    if (!coverage)
        return NULL;
    coverage_count++;
    coverage->listener = listener;
    coverage->context = context;
    coverage->row_count = count;
    coverage->late_count = compilations_late_count();
    struct error ignored;
    coverage->holds_mask = event_mask_acquire(MASK_JIT_COMPILATION, &ignored);
    bool is_whole = coverage->holds_mask;
    for (uint32_t row = 0; is_whole && row < count; row++) {
        struct shared *shared = methods[row] ? share(methods[row]) : NULL;
        coverage->rows[row].shared = shared;
        is_whole = shared || !methods[row];
        if (shared)
            add_bodies(coverage, methods[row], row);
    }
    if (is_whole && !coverage->bodies.failed)
        return coverage;
    coverage_destroy(coverage);
    return NULL;
}

static void report(struct coverage *coverage, uint32_t row, const char *reason)
{
    coverage->rows[row].shared->is_fully_seen = false;
    if (!coverage->rows[row].is_partial)
        coverage->listener(coverage->context, row, reason);
    coverage->rows[row].is_partial = true;
}

static void report_copy(struct coverage *coverage, const struct copy *copy)
{
    if (copy->obstacle == OBSTACLE_NONE || coverage->rows[copy->row].is_partial)
        return;
    struct writer reason = {0};
    reasons_write_partial(&reason, copy);
    report(coverage, copy->row, writer_as_text(&reason));
    writer_free(&reason);
}

static void report_all(struct coverage *coverage, enum obstacle obstacle)
{
    for (uint32_t row = 0; row < coverage->row_count; row++)
        if (coverage->rows[row].shared)
            report_copy(coverage, &(struct copy){.row = row, .obstacle = obstacle});
}

static struct copies list_copies(struct coverage *coverage, bool also_fully_seen)
{
    struct probed_body *bodies = coverage->bodies.at;
    size_t wanted = 0;
    for (size_t i = 0; i < coverage->bodies.count; i++) {
        const struct probed_body body = bodies[i];
        if (also_fully_seen || !coverage->rows[body.row].shared->is_fully_seen) {
            bodies[i] = bodies[wanted];
            bodies[wanted++] = body;
        }
    }
    struct copies copies = {0};
    inliners_list(bodies, wanted, &copies);
    if (copies.failed)
        report_all(coverage, OBSTACLE_NO_RESOURCES);
    return copies;
}

/* A task-returning method has a second, async variant there. The runtime does not look for the
 * inliners of that one, but they are in the same map. */
static void recompile_inliners(struct coverage *coverage, struct copies copies)
{
    if (self_checks_major_version() < FIRST_RUNTIME_ASYNC_VERSION)
        return;
    struct error ignored;
    bool requested = true;
    for (const struct copy *copy = copies.at; copy < copies.at + copies.count; copy++)
        if (copy->function && copy->token && coverage->rows[copy->row].shared->epoch == 0)
            requested &= rejit_add_inliner(copy->module, copy->token);
    if (!rejit_reconcile(&ignored) || !requested)
        report_all(coverage, OBSTACLE_NO_RESOURCES);
}

/* An inliner's versions since then have no copy, though other probes may have made them. */
static uintptr_t last_old_version(struct shared *shared, const struct copy *copy)
{
    for (size_t i = 0; shared->epoch != 0 && i < shared->old_versions.count; i++)
        if (shared->old_versions.at[i].inliner == copy->function)
            return shared->old_versions.at[i].version;
    const struct old_version found = {copy->function, inliners_newest_version(copy)};
    vector_add(&shared->old_versions, found);
    return found.version;
}

static void start_search(struct coverage *coverage, struct copies copies)
{
    coverage->search_count++;
    coverage->search = copies.count > 0 ? search_start(copies) : NULL;
    if (coverage->search)
        return;
    for (size_t i = 0; i < copies.count; i++)
        report_copy(coverage,
                    &(struct copy){.row = copies.at[i].row, .obstacle = OBSTACLE_NO_RESOURCES});
    free(copies.at);
}

static void report_patched(struct coverage *coverage, const char *reason)
{
    struct patches patches = {0};
    const struct probed_body *bodies = coverage->bodies.at;
    for (size_t i = 0; i < coverage->bodies.count; i++)
        if (!coverage->rows[bodies[i].row].is_partial &&
            patches_cover(&patches, bodies[i].module, bodies[i].token))
            report(coverage, bodies[i].row, reason);
    patches_free(&patches);
}

/* A call that is under way would pass its line unseen, as a worker's loop does for ever. */
static void add_own_old_code(const struct coverage *coverage, struct copies *copies)
{
    for (size_t i = 0; i < coverage->bodies.count; i++) {
        const struct probed_body *body = &coverage->bodies.at[i];
        const struct shared *shared = coverage->rows[body->row].shared;
        if (!probed_method_is_line(shared->method) || shared->is_fully_seen)
            continue;
        struct copy copy = {.row = body->row,
                            .module = body->module,
                            .token = body->token,
                            .is_original = true,
                            .last_old_version = shared->last_version_before};
        suspended_calls_prepare(&copy);
        vector_add(copies, copy);
    }
}

void coverage_start(struct coverage *coverage)
{
    /* A method whose own body is patched has been refused. */
    report_patched(coverage, reasons_move_next_patched);
    struct copies copies = list_copies(coverage, false);
    for (struct copy *copy = copies.at; copy < copies.at + copies.count; copy++)
        if (copy->function && copy->token) {
            copy->last_old_version = last_old_version(coverage->rows[copy->row].shared, copy);
            suspended_calls_prepare(copy);
        }
    recompile_inliners(coverage, copies);
    add_own_old_code(coverage, &copies);

    uint32_t epoch = compilations_begin_epoch();
    for (uint32_t row = 0; row < coverage->row_count; row++)
        if (coverage->rows[row].shared && coverage->rows[row].shared->epoch == 0)
            coverage->rows[row].shared->epoch = epoch;
    start_search(coverage, copies);
}

/* The dynamic methods that have been compiled since the last look, and began so early that they
 * could inline a probed method. */
static struct copies list_late_copies(struct coverage *coverage)
{
    uint32_t since = coverage->late_count;
    coverage->late_count = compilations_late_count();
    if (coverage->late_count == since)
        return (struct copies){0};
    struct copies all = list_copies(coverage, true),
                  late = {.at = all.at, .capacity = all.capacity};
    for (const struct copy *copy = all.at; copy < all.at + all.count; copy++)
        if (copy->is_generated &&
            compilations_was_late(copy->function, since, coverage->rows[copy->row].shared->epoch))
            late.at[late.count++] = *copy;
    return late;
}

static void report_late(struct coverage *coverage, struct copies late)
{
    for (size_t i = 0; i < late.count; i++) {
        late.at[i].obstacle = OBSTACLE_NOT_RESET;
        report_copy(coverage, &late.at[i]);
    }
    free(late.at);
}

static void settle(struct coverage *coverage)
{
    const struct copies *searched = coverage->search ? search_result(coverage->search) : NULL;
    if (coverage->search && !searched)
        return;
    for (size_t i = 0; searched && i < searched->count; i++)
        report_copy(coverage, &searched->at[i]);
    search_release(coverage->search);
    coverage->search = NULL;

    struct copies late = list_late_copies(coverage);
    if (late.count > 0 && coverage->search_count < MAX_SEARCHES) {
        start_search(coverage, late);
        return;
    }
    report_late(coverage, late);
    for (uint32_t row = 0; row < coverage->row_count; row++)
        if (coverage->rows[row].shared && !coverage->rows[row].is_partial)
            coverage->rows[row].shared->is_fully_seen = true;
    coverage->is_settled = true;
    coverage->watch_due_ns = clock_deadline_ns(WATCH_INTERVAL_MS);
}

/* Looks for what can put calls out of reach later. */
static void watch(struct coverage *coverage)
{
    int64_t begin_ns = clock_monotonic_ns();
    report_late(coverage, list_late_copies(coverage));
    report_patched(coverage, reasons_patched_meanwhile);
    int64_t rest_ns = (clock_monotonic_ns() - begin_ns) * WATCH_REST_FACTOR;
    coverage->watch_due_ns = begin_ns + MAX_OF(rest_ns, WATCH_INTERVAL_MS * NS_PER_MS);
}

static void report_bypassed(struct coverage *coverage)
{
    for (uint32_t row = 0; row < coverage->row_count; row++) {
        const struct shared *shared = coverage->rows[row].shared;
        const char *reason = shared ? probed_method_bypass_reason(shared->method) : NULL;
        if (reason)
            report(coverage, row, reason);
    }
}

int64_t coverage_tick(struct coverage *coverage)
{
    rejit_revert_asked();
    report_bypassed(coverage);
    if (!coverage->is_settled)
        settle(coverage);
    else if (clock_monotonic_ns() >= coverage->watch_due_ns)
        watch(coverage);
    return coverage->is_settled ? coverage->watch_due_ns : clock_deadline_ns(SEARCH_POLL_MS);
}

bool coverage_is_settled(const struct coverage *coverage)
{
    return coverage->is_settled;
}

void coverage_destroy(struct coverage *coverage)
{
    if (!coverage)
        return;
    if (coverage->is_settled) {
        report_bypassed(coverage);
        watch(coverage);
    }
    search_release(coverage->search);
    for (uint32_t row = 0; row < coverage->row_count; row++)
        unshare_method(coverage->rows[row].shared);
    if (coverage->holds_mask)
        event_mask_release(MASK_JIT_COMPILATION);
    vector_free(&coverage->bodies);
    free(coverage);
    if (--coverage_count == 0)
        search_stop_all();
}
