#include "profiler/kinds/cpu/own_stack.h"

#include "profiler/os/arch.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MAX_DEPTH_BYTES = 16 << 20,
    KERNEL_SIGSET_BYTES = 8,
    INVALID_ACTION = -1,
};

static uintptr_t page_bytes, main_stack_top;

/* The kernel reads the set before it rejects the action, and the runtime needs this call itself, so
 * no seccomp filter denies it. */
static bool is_readable(uintptr_t address)
{
    return syscall(SYS_rt_sigprocmask, INVALID_ACTION, address, NULL, KERNEL_SIGSET_BYTES) < 0 &&
           errno == EINVAL;
}

bool own_stack_prepare(void)
{
    page_bytes = (uintptr_t)sysconf(_SC_PAGESIZE);
    /* The kernel puts these bytes just above the main thread's first frame. */
    main_stack_top = getauxval(AT_RANDOM);
    return is_readable(main_stack_top) && !is_readable(KERNEL_SIGSET_BYTES);
}

/* Both glibc and musl keep a thread's control block at the top of its stack, but for the main
 * thread. A stack ends below in a guard page, so all that is joined to the top belongs to it. */
struct stack_copy own_stack_from(uintptr_t stack_pointer)
{
    uintptr_t start = stack_pointer - RED_ZONE_BYTES, top = arch_thread_pointer();
    if (start > top || (start < main_stack_top && main_stack_top < top))
        top = main_stack_top;
    struct stack_copy none = {.address = start};
    if (top - start > MAX_DEPTH_BYTES)
        return none;
    for (uintptr_t page = start - start % page_bytes; page < top; page += page_bytes)
        if (!is_readable(page))
            return none;
    size_t size = MIN_OF(top - start, OWN_STACK_MAX_COPY_BYTES);
    return (struct stack_copy){start, reader_of((const void *)start, size), size == top - start};
}

bool own_stack_has_room(uintptr_t stack_pointer, size_t size_bytes)
{
    uintptr_t lowest = stack_pointer - size_bytes;
    for (uintptr_t page = stack_pointer - stack_pointer % page_bytes; page > lowest;
         page -= page_bytes)
        if (!is_readable(page - page_bytes))
            return false;
    return true;
}
