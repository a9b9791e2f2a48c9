/* The real profiler, with its safe reads bent as RIG_READS says. `shifted` stands for a runtime
 * whose fields have moved, and `slow` for a heap that is too large to search. */
#include "profiler/os/safe_memory.h"
#include "profiler/shared/base/clock.h"
#include "tests/e2e/rigged_profiler/rig.h"

enum {
    BULK_BYTES = 64 << 10,
    BULK_NAP_MS = 50,
};

enum read_result real_read(uintptr_t address, void *out, size_t size) REAL(safe_read);
enum read_result rigged_read(uintptr_t address, void *out, size_t size) WRAPS(safe_read);

static bool reads_are(const char *how)
{
    const char *setting = getenv("RIG_READS");
    return setting && strcmp(setting, how) == 0;
}

enum read_result rigged_read(uintptr_t address, void *out, size_t size)
{
    if (reads_are("slow") && size >= BULK_BYTES)
        clock_nap(BULK_NAP_MS * NS_PER_MS);
    bool is_shifted = reads_are("shifted") && size > sizeof address;
    return real_read(address + is_shifted * sizeof address, out, size);
}
