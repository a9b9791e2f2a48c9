/* The first RIG_FAULTS copies of the app meet memory that they lack. */
#include "profiler/os/process_copy.h"
#include "tests/e2e/rigged_profiler/rig.h"

#include <sys/mman.h>

long real_copy(void (*work)(void *), void *context, struct span results) REAL(process_copy_start);
long rigged_copy(void (*work)(void *), void *context, struct span results)
    WRAPS(process_copy_start);

static void fault(void *context)
{
    (void)context;
    *(volatile char *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 0;
}

long rigged_copy(void (*work)(void *), void *context, struct span results)
{
    static int count;
    const char *faults = getenv("RIG_FAULTS");
    return real_copy(faults && count++ < *faults - '0' ? fault : work, context, results);
}
