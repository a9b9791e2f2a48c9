#include "profiler/os/process_copy.h"

#include "profiler/os/proc_files.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SYSCALL_CLOSE_RANGE = 436, /* on every architecture, since Linux 5.9 */
    MAX_DESCRIPTORS = 1 << 20,
};

static struct span kept_writable;

/* While the copy held a socket, the app could not close it or bind its port again. */
static void close_descriptors(void)
{
    struct rlimit limit = {MAX_DESCRIPTORS, MAX_DESCRIPTORS};
    if (syscall(SYSCALL_CLOSE_RANGE, 0, ~0U, 0) == 0)
        return;
    syscall(SYS_prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
    for (rlim_t fd = 0; fd < MIN_OF(limit.rlim_cur, MAX_DESCRIPTORS); fd++)
        close((int)fd);
}

/* The runtime's code and types lie in shared memory, where a stray write would reach the app. */
static void protect_if_shared(const char *line)
{
    struct mapping mapping;
    if (mappings_parse(line, &mapping) && mapping.is_shared && mapping.is_writable &&
        mapping.span.start != kept_writable.start)
        syscall(SYS_mprotect, mapping.span.start, mapping.span.end - mapping.span.start, PROT_READ);
}

static void be_killed_first(void)
{
    static const char most[] = "1000";
    int fd = open("/proc/self/oom_score_adj", O_WRONLY);
    if (fd >= 0 && write(fd, most, sizeof most - 1) >= 0)
        close(fd);
}

/* The raw call runs no handler of pthread_atfork. With no signal for its end, the copy is hidden
 * from the app's own waits for children. A fault in it must not start the runtime's handler or a
 * dump. */
long process_copy_start(void (*work)(void *context), void *context, struct span results)
{
    const uint64_t all = UINT64_MAX;
    uint64_t before;
    long parent = syscall(SYS_getpid);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof all);
    long id = syscall(SYS_clone, 0, 0, 0, 0, 0);
    if (id != 0) {
        int failure = errno;
        syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof before);
        errno = failure;
        return id;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close_descriptors();
    be_killed_first();
    prctl(PR_SET_DUMPABLE, 0);
    prctl(PR_SET_NAME, "clrprobe-copy");
    kept_writable = results;
    proc_files_each_line("/proc/self/maps", protect_if_shared);
    if (syscall(SYS_getppid) == parent)
        work(context);
    return syscall(SYS_exit_group, 0);
}

static bool reap(long id, int options, int *status)
{
    long reaped;
    do
        reaped = syscall(SYS_wait4, id, status, options | __WALL, NULL);
    while (reaped < 0 && errno == EINTR);
    return reaped != 0;
}

bool process_copy_has_ended(long id, bool *has_faulted)
{
    int status = 0;
    bool has_ended = reap(id, WNOHANG, &status);
    *has_faulted =
        WIFSIGNALED(status) && (WTERMSIG(status) == SIGSEGV || WTERMSIG(status) == SIGBUS);
    return has_ended;
}

void process_copy_end(long id)
{
    syscall(SYS_kill, id, SIGKILL);
    reap(id, 0, NULL);
}
