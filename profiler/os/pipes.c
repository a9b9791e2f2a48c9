#include "profiler/os/pipes.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    PIPE_COUNT = 128,
    /* O_APPEND means nothing to a pipe, so the app's own lack it. A file that has it also has
     * O_LARGEFILE, which a pipe does not. */
    MARKED_FLAGS = O_NONBLOCK | O_APPEND,
};

static struct pipe pipes[PIPE_COUNT];

static bool has_flags(int fd, int flags)
{
    return syscall(SYS_fcntl, fd, F_GETFL) == flags;
}

bool pipe_is_intact(const struct pipe *pipe)
{
    return pipe->is_open && has_flags(pipe->out, pipe->out_flags) &&
           has_flags(pipe->in, pipe->in_flags);
}

static void close_ends(struct pipe *pipe)
{
    if (!atomic_exchange(&pipe->is_open, false))
        return;
    if (has_flags(pipe->out, pipe->out_flags))
        syscall(SYS_close, pipe->out);
    if (has_flags(pipe->in, pipe->in_flags))
        syscall(SYS_close, pipe->in);
}

/* An app that has closed its standard streams may still write to their numbers. */
static int move_past_standard_streams(int fd)
{
    if (fd > STDERR_FILENO)
        return fd;
    int moved = (int)syscall(SYS_fcntl, fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    syscall(SYS_close, fd);
    return moved;
}

/* A pipe that the app has closed would otherwise take the new one's ends for its own. */
static void disown_namesakes(const struct pipe *fresh)
{
    for (struct pipe *pipe = pipes; pipe < pipes + PIPE_COUNT; pipe++)
        if (pipe->is_open && (pipe->out == fresh->out || pipe->in == fresh->in))
            pipe->is_open = false;
}

static int mark(int fd)
{
    return syscall(SYS_fcntl, fd, F_SETFL, MARKED_FLAGS) == 0 ? (int)syscall(SYS_fcntl, fd, F_GETFL)
                                                              : -1;
}

static bool open_ends(struct pipe *pipe)
{
    int ends[2];
    if (syscall(SYS_pipe2, ends, O_CLOEXEC) != 0)
        return false;
    pipe->out = move_past_standard_streams(ends[0]);
    pipe->in = move_past_standard_streams(ends[1]);
    disown_namesakes(pipe);
    pipe->out_flags = mark(pipe->out);
    pipe->in_flags = mark(pipe->in);
    pipe->is_open = pipe->out_flags >= 0 && pipe->in_flags >= 0;
    if (pipe->is_open)
        return true;
    syscall(SYS_close, pipe->out);
    syscall(SYS_close, pipe->in);
    return false;
}

struct pipe *pipes_take(void)
{
    for (struct pipe *pipe = pipes; pipe < pipes + PIPE_COUNT; pipe++) {
        if (pipe->is_taken || atomic_exchange(&pipe->is_taken, true))
            continue;
        if (pipe_is_intact(pipe))
            return pipe;
        close_ends(pipe);
        if (open_ends(pipe))
            return pipe;
        pipes_give_back(pipe);
        break;
    }
    return NULL;
}

void pipes_give_back(struct pipe *pipe)
{
    if (pipe)
        atomic_store_explicit(&pipe->is_taken, false, memory_order_release);
}

void pipes_close_all(void)
{
    for (struct pipe *pipe = pipes; pipe < pipes + PIPE_COUNT; pipe++) {
        if (atomic_exchange(&pipe->is_taken, true))
            continue;
        close_ends(pipe);
        pipes_give_back(pipe);
    }
}
