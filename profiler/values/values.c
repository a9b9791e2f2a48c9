/* The layout thread, and the app threads that wait for it. */
#include "profiler/values/values.h"

#include "profiler/os/safe_memory.h"
#include "profiler/os/worker.h"
#include "profiler/runtime/modules.h"
#include "profiler/runtime/runtime.h"
#include "profiler/shared/base/clock.h"
#include "profiler/values/layouts/builder.h"
#include "profiler/values/layouts/catalog.h"
#include "profiler/values/layouts/prefetch.h"
#include "profiler/values/layouts/shape.h"
#include "profiler/values/reading/layout_requests.h"
#include "profiler/values/reading/method_table.h"
#include "profiler/values/reading/redaction.h"
#include "profiler/values/views/exception_views.h"
#include "profiler/values/views/views.h"

static struct worker worker = WORKER_INITIALIZER;
static bool thread_may_load_types;

static void serve(const struct request *request)
{
    if (!thread_may_load_types)
        thread_may_load_types = runtime_prepare_thread_for_loading();
    if (!thread_may_load_types)
        return;
    method_table_calibrate();

    struct builder builder = {.views = view_lists};
    if (request->kind == REQUEST_FRAME)
        shape_build_slots(&builder, request);
    else if (request->kind == REQUEST_PREFETCH)
        prefetch_layouts(&builder, request);
    else if (request->kind == REQUEST_CANCELLATION)
        builder_add_copy(&builder, request->key, &exception_of_cancelled_task);
    else if (request->kind == REQUEST_STATIC)
        builder_add_static(&builder, request->key, request->class_id, request->field);
    else if (request->kind == REQUEST_TYPE_NAME)
        builder_add_type_name(&builder, request->key, request->class_id);
    else
        builder_add_class(&builder, request->class_id);
    arena_free(&builder.scratch);
}

static void run(void)
{
    while (worker_begin_pass(&worker, WORKER_NEVER)) {
        modules_pin();
        layout_requests_drain(serve);
        modules_unpin();
        worker_end_pass(&worker);
    }
}

bool values_wait(int timeout_ms)
{
    return worker_await_unless_overdue(&worker, clock_deadline_ns(timeout_ms));
}

/* If the worker's lock is taken, the next call tries again. */
void values_hurry(void)
{
    if (!atomic_load_explicit(&layout_requests_are_unannounced, memory_order_relaxed))
        return;
    layout_requests_are_unannounced = false;
    if (!worker_try_wake(&worker))
        layout_requests_are_unannounced = true;
}

bool values_start(const struct redaction_words *words, struct error *err)
{
    if (!redaction_start(words))
        return error_out_of_memory(err);
    safe_read_start();
    thread_may_load_types = false;
    if (worker_start(&worker, "clrprobe-layout", run, err))
        return true;
    safe_read_stop();
    redaction_stop();
    return false;
}

void values_stop(void)
{
    if (!worker_is_running(&worker))
        return;
    worker_stop(&worker);

    modules_lock();
    catalog_clear();
    layout_requests_drain(NULL);
    modules_unlock();
    safe_read_stop();
    redaction_stop();
}

/* A request may name one of the module's types, which is about to be freed. */
void values_module_unloading(void)
{
    modules_await_unpinned();
    layout_requests_drain(NULL);
    catalog_drop_collectible();
}
