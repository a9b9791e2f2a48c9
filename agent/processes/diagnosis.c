#include "agent/processes/diagnosis.h"

#include "agent/processes/architecture.h"

#include <errno.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define FIX DIAGNOSIS_FIX
#define ALSO DIAGNOSIS_ALSO

#define SHARE_A_VOLUME                                                                             \
    "in containers, mount one volume at /tmp in both (Kubernetes: `volumes: [{name: tmp, "         \
    "emptyDir: {}}]` and `volumeMounts: [{name: tmp, mountPath: /tmp}]`; compose: `volumes: "      \
    "[\"tmp:/tmp\"]`)"

static bool append_run_as(uid_t uid, gid_t gid, struct error *err)
{
    return error_append(err,
                        FIX "run clrprobe as the app's user" ALSO
                            "Kubernetes: `securityContext: {runAsUser: %u, runAsGroup: %u}`" ALSO
                            "compose: `user: \"%u:%u\"`" ALSO
                            "a host: `sudo -u '#%u' -g '#%u' clrprobe serve`",
                        uid, gid, uid, gid, uid, gid);
}

/* For a file that we were refused. */
static bool append_owner(const char *path, struct error *err)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return error_append(err, FIX "run clrprobe (now uid %u) as the app's user", geteuid());
    error_append(err, ": it has owner uid %u, gid %u and mode %04o, and clrprobe runs as uid %u%s",
                 status.st_uid, status.st_gid, status.st_mode & 07777, geteuid(),
                 geteuid() == 0 ? " without CAP_DAC_OVERRIDE" : "");
    return append_run_as(status.st_uid, status.st_gid, err);
}

static bool has_mount_flag(const char *folder, unsigned long flag)
{
    struct statvfs mount;
    return statvfs(folder, &mount) == 0 && (mount.f_flag & flag);
}

bool diagnosis_unreadable_folder(const char *folder, int cause, struct error *err)
{
    error_set(err, ERR_UNSUPPORTED, "cannot list %.300s (%s)", folder, strerror(cause));
    if (cause == EACCES)
        return append_owner(folder, err);
    return error_append(err, FIX "give --socket-dir the folder that is the app's TMPDIR, or its "
                                 "/tmp" ALSO SHARE_A_VOLUME);
}

bool diagnosis_foreign_socket(const char *path, struct error *err)
{
    error_set(err, ERR_UNSUPPORTED, "may not use the socket %.300s", path);
    return append_owner(path, err);
}

bool diagnosis_foreign_process(const char *app, uid_t uid, gid_t gid, struct error *err)
{
    error_set(err, ERR_UNSUPPORTED,
              "%s runs as uid %u, gid %u, so its files are closed to clrprobe, which runs as uid "
              "%u, gid %u",
              app, uid, gid, geteuid(), getegid());
    if (uid != geteuid() || gid != getegid())
        return append_run_as(uid, gid, err);
    return error_append(err, FIX "give clrprobe the capabilities that the app has, or need none "
                                 "by sharing a folder" ALSO SHARE_A_VOLUME);
}

bool diagnosis_diagnostics_off(const char *app, const char *variable, struct error *err)
{
    return error_set(err, ERR_UNSUPPORTED,
                     "%s has diagnostics off, by `%s=0`" FIX
                     "restart the app without that variable, or with `%s=1`",
                     app, variable, variable);
}

bool diagnosis_long_tmpdir(const char *app, size_t length, struct error *err)
{
    return error_set(err, ERR_UNSUPPORTED,
                     "%s has a TMPDIR of %zu bytes, which leaves no room for its socket's name" FIX
                     "restart the app with one of under 60 bytes, such as `TMPDIR=/tmp`",
                     app, length);
}

bool diagnosis_long_folder(const char *folder, struct error *err)
{
    return error_set(err, ERR_UNSUPPORTED,
                     "there is no diagnostics socket in %.300s, and a TMPDIR of %zu bytes is too "
                     "long for a socket's name" FIX
                     "restart the app with one of under 60 bytes, such as `TMPDIR=/tmp`" ALSO
                     "if the app sees that folder by a shorter path, start it, or turn its "
                     "diagnostics on",
                     folder, strlen(folder));
}

bool diagnosis_missing_socket(const char *app, const char *folder, struct error *err)
{
    error_set(err, ERR_UNSUPPORTED, "%s has no diagnostics socket in %.300s", app, folder);
    bool missing = access(folder, F_OK) != 0;
    if (missing || has_mount_flag(folder, ST_RDONLY))
        return error_append(err,
                            ", which %s" FIX "restart the app with a TMPDIR, or a /tmp, that it "
                            "can write to" ALSO SHARE_A_VOLUME,
                            missing ? "does not exist" : "is read-only");
    return error_append(err,
                        FIX "if it has only just started, try again" ALSO
                            "if a cleaner of old files removed the socket, restart the app" ALSO
                            "let the app write to that folder");
}

bool diagnosis_pipes_only(const char *folder, const char *pipe_name, struct error *err)
{
    return error_set(err, ERR_UNSUPPORTED,
                     "a .NET process has left its debugger pipe %.100s in %.300s, but no "
                     "diagnostics socket" FIX
                     "restart the app without `DOTNET_EnableDiagnostics_IPC=0`" ALSO
                     "if a cleaner of old files removed the socket, restart the app",
                     pipe_name, folder);
}

bool diagnosis_no_process(const char *folders, struct error *err)
{
    return error_set(
        err, ERR_NOT_FOUND,
        "found no .NET process; looked for diagnostics sockets in %s" FIX
        "start the app, if it is not running" ALSO SHARE_A_VOLUME ALSO
        "if the app has another TMPDIR or a private /tmp, pass that folder as `--socket-dir`" ALSO
        "remove `DOTNET_EnableDiagnostics=0` and `DOTNET_EnableDiagnostics_IPC=0` from the app" ALSO
        "let the app write to its /tmp, which a read-only root forbids" ALSO
        "publish it without `PublishAot`",
        folders);
}

bool diagnosis_idle_port(const char *port, const char *folders, struct error *err)
{
    return error_set(
        err, ERR_NOT_FOUND,
        "found no .NET process; none is on the diagnostic port, or has a socket in %s" FIX
        "start the app, if it is not running" ALSO
        "give it `DOTNET_DiagnosticPorts=%.200s,nosuspend`, with the folder as it sees it" ALSO
        "mount that folder in the app too, writable for its user" ALSO
        "remove `DOTNET_EnableDiagnostics=0` and `DOTNET_EnableDiagnostics_IPC=0` from the app" ALSO
        "publish it without `PublishAot`",
        folders, port);
}

bool diagnosis_no_agent_for_port(const char *data_folder, const char *cause, struct error *err)
{
    return error_set(err, ERR_NOT_FOUND,
                     "only a running agent sees the apps on its diagnostic port, and none answers "
                     "in %.300s (%.200s)" FIX "start `clrprobe serve` with `--diagnostic-port`" ALSO
                     "run `doctor` as its user, and with its `--data-dir`",
                     data_folder, cause);
}

bool diagnosis_old_runtime(const struct runtime_info *info, struct error *err)
{
    return error_set(err, ERR_UNSUPPORTED,
                     "it runs on .NET %s, and clrprobe needs .NET %d or later" FIX
                     "build the app with `<TargetFramework>net%d.0</TargetFramework>`" ALSO
                     "or run it on a newer runtime with `DOTNET_ROLL_FORWARD=LatestMajor`",
                     info->version, OLDEST_MAJOR_VERSION, OLDEST_MAJOR_VERSION);
}

bool diagnosis_newer_runtime(const struct runtime_info *info, struct error *err)
{
    return error_set(err, ERR_UNSUPPORTED,
                     "%s runs on .NET %s, and this clrprobe has been tested only up to .NET %d. A "
                     "feature that cannot check what it assumes about the runtime is off, and says "
                     "so" FIX "use a newer clrprobe",
                     info->name, info->version, NEWEST_TESTED_MAJOR_VERSION);
}

bool diagnosis_other_architecture(const struct runtime_info *info, struct error *err)
{
    return error_set(
        err, ERR_UNSUPPORTED,
        "its architecture is %s, and this clrprobe works only with " RUNTIME_ARCHITECTURE
        " processes" FIX "use the build of clrprobe for the app's architecture, which must be "
        "x64 or arm64",
        info->architecture);
}

bool diagnosis_native_aot(struct error *err)
{
    return error_set(err, ERR_UNSUPPORTED,
                     "it is compiled with Native AOT, or runs on Mono, and neither can load a .NET "
                     "profiler" FIX "publish the app with `<PublishAot>false</PublishAot>`; "
                     "ReadyToRun, trimmed and single-file apps can load one");
}

bool diagnosis_slot_taken(const struct runtime_info *info, struct error *err)
{
    return error_set(err, ERR_UNSUPPORTED,
                     "another profiler, such as an APM agent, is loaded, and .NET lets only one "
                     "rewrite methods" FIX "restart the app with `%s=0`",
                     dotnet_profiling_switch(runtime_major_version(info)));
}

bool diagnosis_unwritable_folder(const char *folder, int cause, size_t size_bytes,
                                 struct error *err)
{
    error_set(err, ERR_UNSUPPORTED, "cannot put the profiler library in %.300s (%s)", folder,
              strerror(cause));
    if (cause == EACCES)
        return append_owner(folder, err);
    if (cause == EROFS)
        return error_append(err, FIX "mount that volume writable in clrprobe's container" ALSO
                                     "Kubernetes: remove `readOnly: true` from its volumeMount" ALSO
                                     "compose: remove `:ro` from its line under volumes");
    return error_append(err, FIX "make room for %zu bytes there, or raise the volume's `sizeLimit`",
                        size_bytes);
}

/* The runtime has one code for every failure of dlopen. And noexec belongs to a mount, so the app's
 * may have it where ours does not. */
bool diagnosis_library_not_loaded(const char *folder, const char *folder_in_app, struct error *err)
{
    error_set(err, ERR_UNSUPPORTED, "it could not load the profiler library that we put in %.200s",
              folder);
    if (has_mount_flag(folder, ST_NOEXEC))
        error_append(err, ", which is mounted noexec" FIX);
    else
        error_append(err,
                     ": either the app does not see that folder as its %.200s, or its mount there "
                     "is noexec" FIX "share the whole folder, not just the socket" ALSO,
                     folder_in_app);
    return error_append(err, "mount it with `exec` (compose: `driver_opts: {type: tmpfs, device: "
                             "tmpfs, o: exec}`; Kubernetes: `emptyDir: {}`), or restart the app "
                             "with a TMPDIR on such a mount");
}
