/* A pool of pipes that do not block. They do the work of system calls that the runtime never makes,
 * such as process_vm_readv and eventfd: the app may install a seccomp filter at any time that
 * answers those by killing it, and there is no way to ask.
 *
 * The app may also close our descriptors, and open files of its own under the same numbers. So a
 * pipe is checked before each use. Nothing here takes a lock or allocates, and all may set errno.
 */
#pragma once

#include <stdbool.h>

struct pipe {
    int out, in; /* the ends for reading and for writing */

    /* The pool's own. */
    _Atomic bool is_taken, is_open;
    int out_flags, in_flags;
};

/* Any thread. NULL if none can be had. A pipe must be empty when it is given back. */
struct pipe *pipes_take(void);
void pipes_give_back(struct pipe *pipe); /* accepts NULL */

/* For a pipe that is kept for long: whether the descriptors are still ours. */
bool pipe_is_intact(const struct pipe *pipe);

/* Closes those that are not taken. */
void pipes_close_all(void);
