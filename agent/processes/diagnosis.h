/* The reasons why a process can't be found or attached to, in one wording for `doctor` and the API.
 * Each says what was seen, then DIAGNOSIS_FIX and what to change. Each sets `err` and returns
 * false. None may quote the app's environment, but for the folder that TMPDIR names. */
#pragma once

#include "agent/processes/ipc_message.h"
#include "profiler/shared/base/dotnet_versions.h"

#include <sys/types.h>

#define DIAGNOSIS_FIX ". Fix: "
#define DIAGNOSIS_ALSO " | " /* between the lines of a fix */

/* Of finding a process. `app` is like "Shop (pid 7)". */
bool diagnosis_unreadable_folder(const char *folder, int cause, struct error *err);
bool diagnosis_foreign_socket(const char *path, struct error *err);
bool diagnosis_foreign_process(const char *app, uid_t uid, gid_t gid, struct error *err);
bool diagnosis_diagnostics_off(const char *app, const char *variable, struct error *err);
bool diagnosis_long_tmpdir(const char *app, size_t length, struct error *err);
bool diagnosis_long_folder(const char *folder, struct error *err);
bool diagnosis_missing_socket(const char *app, const char *folder, struct error *err);
bool diagnosis_pipes_only(const char *folder, const char *pipe_name, struct error *err);
bool diagnosis_no_agent_for_port(const char *data_folder, const char *cause, struct error *err);
/* These two are for when nothing more is known. */
bool diagnosis_no_process(const char *folders, struct error *err);
bool diagnosis_idle_port(const char *port, const char *folders, struct error *err);

/* Of attaching. */
bool diagnosis_old_runtime(const struct runtime_info *info, struct error *err);
bool diagnosis_other_architecture(const struct runtime_info *info, struct error *err);
bool diagnosis_native_aot(struct error *err);
bool diagnosis_slot_taken(const struct runtime_info *info, struct error *err);
bool diagnosis_unwritable_folder(const char *folder, int cause, size_t size_bytes,
                                 struct error *err);
bool diagnosis_library_not_loaded(const char *folder, const char *folder_in_app, struct error *err);

/* This one is only a warning. */
bool diagnosis_newer_runtime(const struct runtime_info *info, struct error *err);
