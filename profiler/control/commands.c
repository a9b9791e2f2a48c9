#include "profiler/control/commands.h"

#include "profiler/capture/outbox.h"
#include "profiler/control/capture_slots.h"
#include "profiler/control/switches.h"
#include "profiler/events/event_pipe.h"
#include "profiler/kinds/loads/loads.h"
#include "profiler/runtime/event_mask.h"
#include "profiler/runtime/load_mode.h"
#include "profiler/runtime/modules.h"
#include "profiler/runtime/runtime.h"
#include "profiler/shared/base/error.h"
#include "profiler/shared/base/writer.h"
#include "profiler/shared/image/pe.h"
#include "profiler/shared/image/rows.h"
#include "profiler/shared/os/vitals.h"
#include "profiler/shared/wire/messages.h"
#include "profiler/stacks/native_files.h"
#include "profiler/values/values.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <strings.h>
#include <unistd.h>

/* Hands the app's assemblies to the agent, which cannot see the app's files.
 * Each function serves the message of its name; see profiler/shared/wire/messages.h. */

static void module_access_list(struct writer *reply)
{
    modules_lock();
    for (const struct module *module = modules_refresh(); module; module = module->next) {
        struct module_info info = {.id = module->id,
                                   .flags = (module->mapped ? MODULE_MAPPED : 0) |
                                            (module->collectible ? MODULE_COLLECTIBLE : 0),
                                   .name = module->name};
        memcpy(info.mvid, metadata_mvid(module->metadata), sizeof info.mvid);
        module_info_write(reply, &info);
    }
    modules_unlock();
}

static bool unloaded(struct error *err)
{
    return error_set(err, ERR_NOT_FOUND, "the assembly has been unloaded");
}

static size_t read_at(int fd, uint32_t offset, void *out, size_t size)
{
    ssize_t got = lseek(fd, offset, SEEK_SET) < 0 ? -1 : read(fd, out, size);
    return got < 0 ? 0 : (size_t)got;
}

/* A deployment may have replaced the file since it was loaded. The MVID names one build. */
static bool holds_loaded_build(int fd, const struct module *module)
{
    const uint8_t *loaded_mvid = metadata_mvid(module->metadata);
    uint32_t offset = (uint32_t)(loaded_mvid - module->base);
    if (module->mapped) {
        uint8_t headers[PE_HEADERS_BYTES];
        struct pe file;
        struct error ignored;
        if (!pe_parse(&file, headers, read_at(fd, 0, headers, sizeof headers), PE_FLAT, &ignored) ||
            !pe_offset(&file, (struct pe_range){offset, MVID_BYTES}, &offset))
            return false;
    }
    uint8_t mvid[MVID_BYTES];
    return read_at(fd, offset, mvid, sizeof mvid) == sizeof mvid &&
           memcmp(mvid, loaded_mvid, sizeof mvid) == 0;
}

static bool open_file(const struct module *module, int *fd, struct error *err)
{
    *fd = module->path ? open(module->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY) : -1;
    return (*fd >= 0 && holds_loaded_build(*fd, module)) ||
           error_set(err, ERR_UNSUPPORTED, "no file holds the loaded build of %s", module->name);
}

static bool module_access_open(struct reader request, int *fd, struct error *err)
{
    modules_lock();
    const struct module *module = modules_from_id(reader_u32(&request));
    bool opened = module ? open_file(module, fd, err) : unloaded(err);
    modules_unlock();
    return opened;
}

/* How many bytes at `offset` are safe to touch: a mapped image has holes between its sections. */
static uint32_t readable_size(const struct pe *pe, uint32_t offset)
{
    uint32_t headers_end = MIN_OF(pe->size, PE_HEADERS_BYTES);
    uint32_t size = offset < headers_end ? headers_end - offset : 0;
    for (uint32_t i = 0; i < pe->section_count; i++) {
        const struct pe_section *section = &pe->sections[i];
        if (offset >= section->offset && offset - section->offset < section->size)
            size = MAX_OF(size, section->size - (offset - section->offset));
    }
    return size;
}

static bool module_access_read(struct reader request, struct writer *reply, struct error *err)
{
    uint32_t id = reader_u32(&request);
    uint32_t offset = reader_u32(&request);
    uint32_t size = reader_u32(&request);
    if (request.failed || size > MODULE_READ_MAX_BYTES)
        return error_set(err, ERR_INVALID, "the request to read a module is malformed");

    modules_lock();
    const struct module *module = modules_from_id(id);
    if (module)
        writer_bytes(reply, module->base + offset, MIN_OF(size, readable_size(module->pe, offset)));
    modules_unlock();
    return module || unloaded(err);
}

/* The agent gets no file of the app's by this route but a PDB beside its code. */
static bool is_pdb_name(const char *name)
{
    const char *extension = strrchr(name, '.');
    return extension && strcasecmp(extension, ".pdb") == 0 && !strchr(name, '/');
}

static void write_own_path(struct writer *path, uint32_t id)
{
    if (id == PDB_BESIDE_PROGRAM) {
        ssize_t size = readlink("/proc/self/exe", (char *)path->data, path->capacity);
        path->size = size > 0 ? (size_t)size : 0;
        return;
    }
    modules_lock();
    const struct module *module = modules_from_id(id);
    if (module && module->path)
        writer_text(path, module->path);
    modules_unlock();
}

static bool module_access_open_pdb(struct reader request, int *fd, struct error *err)
{
    uint32_t id = reader_u32(&request);
    const char *name = reader_string(&request);
    if (!is_pdb_name(name))
        return error_set(err, ERR_INVALID, "the request to open a PDB is malformed");

    char storage[PATH_MAX];
    struct writer path = writer_fixed(storage, sizeof storage);
    write_own_path(&path, id);
    while (path.size > 0 && storage[path.size - 1] != '/')
        path.size--;
    if (path.size == 0)
        return error_set(err, ERR_UNSUPPORTED, "the assembly has no folder");
    writer_text(&path, name);
    *fd = open(writer_as_text(&path), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    return *fd >= 0 || error_set(err, errno == ENOENT ? ERR_NOT_FOUND : ERR_FORBIDDEN,
                                 "cannot be opened by the app: %s", strerror(errno));
}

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
    loads_let_start();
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
        const struct vitals vitals = vitals_read("/proc/self", "");
        writer_block(&reply->payload, reader_of(&vitals, sizeof vitals));
        return true;
    }
    case MESSAGE_READ_TOTALS:
        switches_read_totals(&reply->payload);
        return true;
    case MESSAGE_LET_START:
        loads_let_start();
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
