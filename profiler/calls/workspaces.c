#include "profiler/calls/workspaces.h"

#include "profiler/os/pages.h"

enum {
    WORKSPACE_COUNT = 128
};

static struct workspace *workspaces;
static uint32_t user_count;

bool workspaces_acquire(void)
{
    if (user_count == 0)
        workspaces = pages_map(WORKSPACE_COUNT * sizeof *workspaces);
    user_count += workspaces != NULL;
    return workspaces;
}

void workspaces_release(void)
{
    if (--user_count == 0)
        pages_unmap(workspaces, WORKSPACE_COUNT * sizeof *workspaces);
}

/* A thread moves on only when it meets another, so few workspaces are ever touched. */
struct workspace *workspace_take(struct app_thread *thread)
{
    for (uint32_t i = 0; i < WORKSPACE_COUNT; i++) {
        uint32_t index = (thread->last_workspace + i) % WORKSPACE_COUNT;
        if (!atomic_exchange_explicit(&workspaces[index].taken, true, memory_order_acquire)) {
            thread->last_workspace = index;
            return &workspaces[index];
        }
    }
    return NULL;
}

void workspace_give(struct workspace *workspace)
{
    if (workspace)
        atomic_store_explicit(&workspace->taken, false, memory_order_release);
}

void workspace_begin_fingerprints(struct workspace *workspace, struct writer *list,
                                  struct frame *frame, struct writer *record)
{
    *list = writer_fixed(workspace->fingerprints, sizeof workspace->fingerprints);
    frame->fingerprints = list;
    record->capacity -= PART_HEAD_BYTES + list->capacity;
}

void workspace_end_fingerprints(struct frame *frame, struct writer *record)
{
    const struct writer *list = frame->fingerprints;
    frame->fingerprints = NULL;
    record->capacity += PART_HEAD_BYTES + list->capacity;
    if (list->size == 0)
        return;
    size_t part = part_begin(record, PART_FINGERPRINTS, 0);
    writer_bytes(record, list->data, list->size);
    writer_block_end(record, part);
}
