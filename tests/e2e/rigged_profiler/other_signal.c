/* With RIG_WITHOUT="activation signal", the CPU sampler uses SIGPROF, as most samplers do. */
#include "profiler/kinds/cpu/own_stack.h"
#include "tests/e2e/rigged_profiler/rig.h"

#include <signal.h>
#include <stdatomic.h>

const char *real_prepare(void) REAL(timer_signal_prepare);
const char *rigged_prepare(void) WRAPS(timer_signal_prepare);
int real_signal(void) REAL(__libc_current_sigrtmin);
int rigged_signal(void) WRAPS(__libc_current_sigrtmin);
struct stack_copy real_stack(uintptr_t stack_pointer) REAL(own_stack_from);
struct stack_copy rigged_stack(uintptr_t stack_pointer) WRAPS(own_stack_from);

static _Atomic bool uses_other_signal;

const char *rigged_prepare(void)
{
    struct sigaction action;
    const char *obstacle = real_prepare();
    uses_other_signal = rig_is_without("activation signal") &&
                        sigaction(real_signal(), NULL, &action) == 0 &&
                        sigaction(SIGPROF, &action, NULL) == 0;
    return obstacle;
}

int rigged_signal(void)
{
    return uses_other_signal ? SIGPROF : real_signal();
}

/* A signal's frame overflows the alternate stack only on a processor with large registers, such as
 * those of AVX-512. This makes it fatal on any. */
struct stack_copy rigged_stack(uintptr_t stack_pointer)
{
    stack_t alternate;
    if (sigaltstack(NULL, &alternate) == 0 && alternate.ss_flags & SS_ONSTACK)
        raise(SIGKILL);
    return real_stack(stack_pointer);
}
