#include "tests/support/limits.h"

#include "tests/support/child.h"
#include "tests/support/fixture.h"

/* The files lie at the top of each mount that version 1 or 2 would have. */
const char *const *limits_wrapper(long memory_bytes, int millicores)
{
    const char *script = textf("set -e; mount -t tmpfs limits /sys/fs/cgroup\n"
                               "for part in . memory cpu cpu,cpuacct; do (\n"
                               "  mkdir -p /sys/fs/cgroup/$part; cd /sys/fs/cgroup/$part\n"
                               "  echo %ld | tee memory.max >memory.limit_in_bytes\n"
                               "  echo %d >cpu.cfs_quota_us; echo 1000 >cpu.cfs_period_us\n"
                               "  echo %d 1000 >cpu.max\n"
                               "  printf 'throttled_usec 0\\nthrottled_time 0\\n' >cpu.stat\n"
                               ") done; exec \"$@\"",
                               memory_bytes, millicores, millicores);
    return list_join(LIST("unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh"), NULL);
}
