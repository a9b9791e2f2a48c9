#include "profiler/control/commands.h"

#include "profiler/capture/outbox.h"
#include "profiler/control/capture_slots.h"
#include "profiler/control/module_access.h"
#include "profiler/control/switches.h"
#include "profiler/events/event_pipe.h"
#include "profiler/os/vitals.h"
#include "profiler/runtime/event_mask.h"
#include "profiler/runtime/load_mode.h"
#include "profiler/runtime/modules.h"
#include "profiler/runtime/runtime.h"
#include "profiler/stacks/native_files.h"
#include "profiler/values/values.h"

static void stop_tracking_modules(void)
{
    modules_lock();
    modules_forget_collectible();
    modules_unlock();
    event_mask_release(MASK_MODULE_LOADS);
}

bool commands_controller_arrived(const struct message *request, struct error *err)
{
    struct reader payload = writer_contents(&request->payload);
    struct redaction_words words;
    if (!redaction_words_read(&payload, &words))
        return error_set(err, ERR_INVALID, "the request for control is malformed");
    if (!runtime_has_started())
        return error_set(err, ERR_UNSUPPORTED,
                         "its runtime has not finished starting; try again in a moment");
    if (!outbox_open(request->fd, err))
        return false;
    outbox_capabilities = reader_u64(&payload);
    /* Unloads must be reported from before we first look at a module. */
    if (event_mask_acquire(MASK_MODULE_LOADS, err)) {
        modules_lock();
        modules_refresh();
        modules_unlock();
        if (values_start(&words, err))
            return true;
        stop_tracking_modules();
    }
    outbox_close();
    return false;
}

void commands_controller_left(void)
{
    capture_slots_end_all();
    switches_reset();
    values_stop();
    stop_tracking_modules();
    outbox_close();
}

static bool detach(struct error *err)
{
    enum {
        LONGEST_CALLBACK_MS = 300
    };
    if (load_mode_pinned_by())
        return error_set(err, ERR_UNSUPPORTED,
                         "the profiler can't be detached, because %s. It is idle while no capture "
                         "runs, and goes when the app restarts",
                         load_mode_pinned_by());
    capture_slots_end_all();
    switches_reset();
    if (!event_pipe_finish_changes(err))
        return error_wrap(err, "the profiler can't be detached yet");
    hresult result = RUNTIME_CALL(RequestProfilerDetach, LONGEST_CALLBACK_MS);
    return hr_succeeded(result) ||
           error_set(err, ERR_UNSUPPORTED,
                     "the runtime refused to detach the profiler (0x%08x); another may be "
                     "detaching, so try again",
                     (unsigned)result);
}

bool commands_run(const struct message *request, struct message *reply, struct error *err)
{
    struct reader payload = writer_contents(&request->payload);
    switch (request->type) {
    case MESSAGE_LIST_MODULES:
        module_access_list(&reply->payload);
        return true;
    case MESSAGE_OPEN_MODULE:
        return module_access_open(payload, &reply->fd, err);
    case MESSAGE_READ_MODULE:
        return module_access_read(payload, &reply->payload, err);
    case MESSAGE_OPEN_PDB:
        return module_access_open_pdb(payload, &reply->fd, err);
    case MESSAGE_OPEN_NATIVE_FILE:
        return native_files_open(payload, &reply->payload, &reply->fd, err);
    case MESSAGE_START_CAPTURE:
        return capture_slots_start(payload, request->fd, &reply->payload, err);
    case MESSAGE_STOP_CAPTURE:
        return capture_slots_stop(payload, err);
    case MESSAGE_CHANGE_FEATURES:
        return switches_change(payload, &reply->payload, err);
    case MESSAGE_READ_VITALS: {
        const struct vitals vitals = vitals_read("");
        writer_block(&reply->payload, reader_of(&vitals, sizeof vitals));
        return true;
    }
    case MESSAGE_READ_TOTALS:
        switches_read_totals(&reply->payload);
        return true;
    case MESSAGE_DETACH:
        return detach(err);
    default:
        return error_set(err, ERR_UNSUPPORTED,
                         "the profiler in this process is too old for request %u; "
                         "restart the app to get the current one",
                         request->type);
    }
}
