#include "profiler/capture/outbox.h"

#include "profiler/shared/wire/shared_memory.h"

static struct shared_memory memory;
struct ring *outbox_ring;
uint64_t outbox_capabilities;

bool outbox_open(int ring_fd, struct error *err)
{
    if (!shared_memory_map(&memory, ring_fd, sizeof(struct ring), err))
        return false;
    outbox_ring = memory.base;
    return true;
}

void outbox_close(void)
{
    outbox_ring = NULL;
    shared_memory_unmap(&memory);
}
