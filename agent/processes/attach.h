/* Loads our profiler into a running process. Any thread may call. */
#pragma once

#include "agent/processes/discovery.h"

enum {
    ATTACH_TIMEOUT_MS = 10000
};

/* False, with the reason, for a runtime that is too old or of another architecture. */
MUST_USE bool attach_check(const struct runtime_info *info, struct error *err);

/* Checks as above, puts `library` beside the process's socket under a new name, has the runtime
 * load it, and removes the file. On success the profiler listens in process->folder, under
 * profiler_socket_name; look for it there first, as a resident one counts as another profiler.
 * `cancel_fd`, unless it is -1, ends the wait by becoming readable. */
MUST_USE bool attach_profiler(const struct dotnet_process *process, struct reader library,
                              int cancel_fd, struct error *err);

/* Tells whether attach_profiler would work, by going through all its steps but the last: the
 * profiler is loaded, declines to start, and is unloaded by the runtime. */
MUST_USE bool attach_rehearse(const struct dotnet_process *process, struct reader library,
                              int cancel_fd, struct error *err);

/* True if our profiler's socket is beside the process's. */
bool attach_is_resident(const struct dotnet_process *process);

/* For a runtime that has just come to the diagnostic port. If it waits there, it is given the
 * profiler and resumed; it is resumed also when that fails. With *waits, it is to wait again for
 * MESSAGE_LET_START, and *waits then says whether it will. */
MUST_USE bool attach_at_startup(const struct dotnet_process *process, struct reader library,
                                int cancel_fd, bool *waits, struct error *err);
