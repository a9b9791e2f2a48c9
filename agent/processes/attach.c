#include "agent/processes/attach.h"

#include "agent/processes/architecture.h"
#include "agent/processes/diagnosis.h"
#include "agent/processes/ipc.h"
#include "agent/processes/port.h"
#include "agent/processes/socket_folders.h"
#include "agent/support/file.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/wire/attach.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define MODULE_NOT_FOUND UINT32_C(0x8007007e)
#define NOT_PAUSED UINT32_C(0x80070057)
#define NOT_SUPPORTED UINT32_C(0x80131515)
#define PROFILER_ALREADY_ACTIVE UINT32_C(0x8013136a)
#define PROFILER_DETACHING UINT32_C(0x80131367)
#define DECLINED_SHORT_DATA (ATTACH_ERRNO_HRESULT | EINVAL)

struct attempt {
    const struct dotnet_process *process;
    int64_t deadline_ns;
    int cancel_fd;
    bool rehearsal; /* sends too little client data for the profiler to start */
    bool waits_on_port;
    struct attach_data data;
    char path[PATH_MAX], path_in_app[PATH_MAX]; /* of the library */
};

static const struct refusal {
    uint32_t hresult;
    const char *explanation;
} refusals[] = {
    {PROFILER_DETACHING, "another profiler is still unloading; try again in a few seconds"},
    {0x80131371, "its runtime has not finished starting; try again in a moment, and check that "
                 "DOTNET_DiagnosticPorts does not keep it suspended"},
    {0x8013135b, "its runtime has not finished starting; try again in a moment"},
    {0x8007007f, "the runtime found no profiler in our library; reinstall clrprobe"},
    {0x8007000e, "the app is out of memory; raise its limit"},
    {0x800705b4, "its runtime timed out, probably in a long garbage collection; try again"},
};

bool attach_check(const struct runtime_info *info, struct error *err)
{
    if (runtime_major_version(info) < OLDEST_MAJOR_VERSION)
        return diagnosis_old_runtime(info, err);
    if (strcmp(info->architecture, RUNTIME_ARCHITECTURE) != 0)
        return diagnosis_other_architecture(info, err);
    return true;
}

/* The caller ends `call`, whatever the result. */
static bool ask(const struct attempt *attempt, enum ipc_command command,
                const struct writer *arguments, struct ipc_call *call, struct error *err)
{
    const struct dotnet_process *process = attempt->process;
    ipc_start(call, process->folder, process->socket_name, command, arguments);
    ipc_wait(call, 1, attempt->deadline_ns, attempt->cancel_fd);
    return call->state == IPC_ANSWERED ||
           ipc_explain(call, process->folder, process->socket_name, err);
}

/* `ports` is like "/diag/port,nosuspend;/other". Ours is known by its file name. */
static void find_our_port(char *ports, struct attempt *attempt)
{
    for (char *options; (options = strsep(&ports, ";"));) {
        char *path = strsep(&options, ",");
        char *slash = strrchr(path, '/');
        if (!slash || strcmp(slash + 1, basename(port_path())) != 0)
            continue;
        snprintf(attempt->data.socket_dir, sizeof attempt->data.socket_dir, "%.*s",
                 (int)MAX_OF(slash - path, 1), path);
        attempt->waits_on_port = !options || !strcasestr(options, "nosuspend");
    }
}

/* In another container the same folder has another path. The reply holds the app's whole
 * environment, so nothing else of it may be kept or shown. */
static bool learn_folder_in_app(struct attempt *attempt, struct error *err)
{
    struct ipc_call call;
    char tmpdir[PATH_MAX];
    bool ok = ask(attempt, IPC_PROCESS_ENVIRONMENT, NULL, &call, err);
    if (ok &&
        (call.reply.hresult != 0 || !ipc_parse_variable(call.reply.payload, "TMPDIR", tmpdir)))
        ok = ipc_explain(&call, attempt->process->folder, attempt->process->socket_name, err);
    if (ok)
        snprintf(attempt->data.socket_dir, sizeof attempt->data.socket_dir, "%s",
                 socket_folder_for(tmpdir));
    char ports[PATH_MAX];
    if (ok && port_owns(attempt->process->socket_name) &&
        ipc_parse_variable(call.reply.payload, "DOTNET_DiagnosticPorts", ports))
        find_our_port(ports, attempt);
    ipc_end(&call);
    return ok;
}

/* The name is new each time: a loaded library must never be overwritten, and a loader that has
 * seen a name before would hand back the old code. */
static bool write_library(struct attempt *attempt, struct reader library, struct error *err)
{
    const char *folder = attempt->process->folder;
    if (!file_join(attempt->path, folder, "libclrprobe-XXXXXX.so", err))
        return false;
    int fd = mkostemps(attempt->path, strlen(".so"), O_CLOEXEC);
    bool ok = fd >= 0 && file_write_all(fd, library.next, library.left) && fchmod(fd, 0444) == 0;
    if (!ok)
        diagnosis_unwritable_folder(folder, errno, library.left, err);
    if (fd >= 0) {
        close(fd);
        if (!ok)
            unlink(attempt->path);
    }
    return ok;
}

static bool explain_refusal(const struct attempt *attempt, uint32_t hresult, struct error *err)
{
    const char *folder = attempt->process->folder;
    if (hresult == MODULE_NOT_FOUND)
        return diagnosis_library_not_loaded(folder, attempt->data.socket_dir, err);
    if (hresult == PROFILER_ALREADY_ACTIVE)
        return diagnosis_slot_taken(&attempt->process->info, err);
    if (hresult == NOT_SUPPORTED || hresult == IPC_UNKNOWN_COMMAND)
        return diagnosis_native_aot(err);
    if ((hresult & 0xffff0000) == ATTACH_ERRNO_HRESULT)
        return error_set(err, ERR_UNSUPPORTED,
                         "the profiler could not start: %s; the app needs a thread and a few "
                         "descriptors to spare, and the right to make a socket in %s",
                         strerror((int)(hresult & 0xffff)), folder);
    for (size_t i = 0; i < COUNT_OF(refusals); i++)
        if (refusals[i].hresult == hresult)
            return error_set(err, ERR_UNSUPPORTED, "%s", refusals[i].explanation);
    return error_set(err, ERR_UNSUPPORTED,
                     "its runtime (.NET %s) refused the profiler for a reason that clrprobe does "
                     "not know (HRESULT 0x%08X); please report this, with both versions",
                     attempt->process->info.version, hresult);
}

/* A refusal comes as an error message, or as the payload of an OK. */
static bool command(const struct attempt *attempt, enum ipc_command name,
                    const struct writer *arguments, uint32_t *hresult, struct error *err)
{
    struct ipc_call call;
    bool ok = ask(attempt, name, arguments, &call, err);
    if (ok) {
        *hresult = call.reply.hresult ? call.reply.hresult : reader_u32(&call.reply.payload);
        if (call.reply.payload.failed)
            ok = ipc_explain(&call, attempt->process->folder, attempt->process->socket_name, err);
    }
    ipc_end(&call);
    return ok;
}

static bool offer_library(const struct attempt *attempt, bool as_observer, uint32_t *hresult,
                          struct error *err)
{
    uint8_t clsid[IPC_GUID_BYTES] = PROFILER_CLSID_BYTES;
    if (as_observer)
        clsid[sizeof clsid - 1] = OBSERVER_CLSID_LAST_BYTE;
    struct writer arguments = {0};
    writer_u32(&arguments, (uint32_t)clock_ms_until(attempt->deadline_ns));
    writer_bytes(&arguments, clsid, sizeof clsid);
    ipc_put_string(&arguments, attempt->path_in_app);
    writer_block(&arguments,
                 reader_of(&attempt->data, attempt->rehearsal ? 1 : sizeof attempt->data));

    bool ok = command(attempt, IPC_ATTACH_PROFILER, &arguments, hresult, err);
    writer_free(&arguments);
    return ok;
}

/* False once the attempt is cancelled or out of time. */
static bool pause_ms(const struct attempt *attempt, int ms)
{
    return poll(&(struct pollfd){.fd = attempt->cancel_fd, .events = POLLIN}, 1, ms) <= 0 &&
           clock_monotonic_ns() < attempt->deadline_ns;
}

/* The slot's holder may be our own library, a moment from listening or from being unloaded. */
static bool offer_again(const struct attempt *attempt, uint32_t *hresult, struct error *err)
{
    pause_ms(attempt, 20);
    if (attach_is_resident(attempt->process)) {
        *hresult = 0;
        return true;
    }
    return offer_library(attempt, false, hresult, err) &&
           (*hresult != PROFILER_ALREADY_ACTIVE || offer_library(attempt, true, hresult, err));
}

static bool load_library(const struct attempt *attempt, struct error *err)
{
    uint32_t hresult;
    if (!offer_library(attempt, false, &hresult, err))
        return false;
    bool slot_taken = hresult == PROFILER_ALREADY_ACTIVE || hresult == PROFILER_DETACHING;
    if (slot_taken && !attempt->rehearsal && !offer_again(attempt, &hresult, err))
        return false;
    return hresult == (attempt->rehearsal ? DECLINED_SHORT_DATA : 0) ||
           explain_refusal(attempt, hresult, err);
}

static struct attempt attempt_on(const struct dotnet_process *process, int cancel_fd)
{
    struct attempt attempt = {.process = process,
                              .deadline_ns = clock_deadline_ns(ATTACH_TIMEOUT_MS),
                              .cancel_fd = cancel_fd,
                              .data.agent_uid = geteuid()};
    memcpy(attempt.data.cookie, process->info.cookie, sizeof attempt.data.cookie);
    return attempt;
}

static bool attach(const struct dotnet_process *process, struct reader library, int cancel_fd,
                   bool rehearsal, struct error *err)
{
    struct attempt attempt = attempt_on(process, cancel_fd);
    attempt.rehearsal = rehearsal;
    bool ok = attach_check(&process->info, err) && learn_folder_in_app(&attempt, err) &&
              write_library(&attempt, library, err);
    if (ok) {
        ok = file_join(attempt.path_in_app, attempt.data.socket_dir, basename(attempt.path), err) &&
             load_library(&attempt, err);
        unlink(attempt.path);
    }
    return ok || error_wrap(err, "cannot attach to %s (pid %u)", process->info.name,
                            (unsigned)process->info.pid);
}

bool attach_profiler(const struct dotnet_process *process, struct reader library, int cancel_fd,
                     struct error *err)
{
    return attach(process, library, cancel_fd, false, err);
}

bool attach_rehearse(const struct dotnet_process *process, struct reader library, int cancel_fd,
                     struct error *err)
{
    return attach(process, library, cancel_fd, true, err);
}

bool attach_is_resident(const struct dotnet_process *process)
{
    char name[PROFILER_SOCKET_NAME_BYTES], path[PATH_MAX];
    struct error err;
    profiler_socket_name(process->info.cookie, name);
    return file_join(path, process->folder, name, &err) && access(path, F_OK) == 0;
}

/* A runtime connects a moment before it pauses. It refuses alike then and once it is running. */
static bool set_startup_profiler(const struct attempt *attempt, bool *accepted, struct error *err)
{
    enum {
        LONGEST_PAUSE_MS = 256
    };
    static const uint8_t clsid[IPC_GUID_BYTES] = PROFILER_CLSID_BYTES;
    struct writer arguments = {0};
    writer_bytes(&arguments, clsid, sizeof clsid);
    ipc_put_string(&arguments, attempt->path_in_app);
    uint32_t hresult = 0;
    bool ok;
    for (int ms = 1; (ok = command(attempt, IPC_SET_STARTUP_PROFILER, &arguments, &hresult, err)) &&
                     hresult == NOT_PAUSED && ms <= LONGEST_PAUSE_MS && pause_ms(attempt, ms);)
        ms *= 2;
    writer_free(&arguments);
    *accepted = ok && hresult == 0;
    return ok;
}

static bool resume(struct attempt *attempt, struct error *err)
{
    uint32_t hresult;
    attempt->deadline_ns = clock_deadline_ns(ATTACH_TIMEOUT_MS);
    return command(attempt, IPC_RESUME_RUNTIME, NULL, &hresult, err);
}

/* The files must stay until the profiler listens, and only that shows that it was loaded. */
static bool await_profiler(const struct attempt *attempt, struct error *err)
{
    while (!attach_is_resident(attempt->process))
        if (!pause_ms(attempt, 5))
            return error_set(err, ERR_UNSUPPORTED,
                             "it started without the profiler: it has another one, is older than "
                             ".NET 8, or can't run files from and make a socket in %.300s",
                             attempt->data.socket_dir);
    return true;
}

bool attach_at_startup(const struct dotnet_process *process, struct reader library, int cancel_fd,
                       bool *waits, struct error *err)
{
    struct attempt attempt = attempt_on(process, cancel_fd);
    char contents[sizeof attempt.data + 1] = {[sizeof attempt.data] = STARTUP_WAIT_MARK};
    size_t size = sizeof attempt.data + *waits;
    *waits = false;
    char settings[PATH_MAX + sizeof STARTUP_SETTINGS_SUFFIX];
    struct error ignored;
    bool accepted = false, ok = learn_folder_in_app(&attempt, err);
    if (ok && (!attempt.waits_on_port || attach_is_resident(process)))
        return resume(&attempt, err);
    if (!ok || !write_library(&attempt, library, err)) {
        resume(&attempt, &ignored);
        return false;
    }

    snprintf(settings, sizeof settings, "%s%s", attempt.path, STARTUP_SETTINGS_SUFFIX);
    memcpy(contents, &attempt.data, sizeof attempt.data);
    ok = file_write_private(settings, contents, size, err) &&
         file_join(attempt.path_in_app, attempt.data.socket_dir, basename(attempt.path), err);
    chmod(settings, 0444);
    ok = ok && set_startup_profiler(&attempt, &accepted, err);
    ok =
        resume(&attempt, ok ? err : &ignored) && ok && (!accepted || await_profiler(&attempt, err));
    *waits = ok && accepted && size == sizeof contents;
    unlink(settings);
    unlink(attempt.path);
    return ok;
}
