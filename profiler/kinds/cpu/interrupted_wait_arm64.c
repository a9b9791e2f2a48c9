#include "profiler/kinds/cpu/interrupted_wait.h"

/* The call's result has replaced its first argument in x0, so it cannot be made again. */
void interrupted_wait_restart(ucontext_t *context)
{
    (void)context;
}
