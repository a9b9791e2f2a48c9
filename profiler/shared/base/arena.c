#include "profiler/shared/base/arena.h"

#include <stdlib.h>

struct arena_block {
    struct arena_block *next;
    max_align_t contents[];
};

void *arena_allocate(struct arena *arena, size_t count, size_t size)
{
    struct arena_block *block = calloc(1, sizeof *block + count * size);
    if (!block) {
        arena->failed = true;
        return NULL;
    }
    block->next = arena->blocks;
    arena->blocks = block;
    return block->contents;
}

char *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    char *copy = arena_allocate(arena, size + 1, 1);
    return copy && size > 0 ? memcpy(copy, bytes, size) : copy;
}

const char *arena_copy_text(struct arena *arena, const char *text)
{
    const char *copy = arena_copy(arena, text, strlen(text));
    return copy ? copy : "";
}

const char *arena_take_text(struct arena *arena, struct writer *text)
{
    const char *copy = arena_copy_text(arena, writer_as_text(text));
    arena->failed |= text->failed;
    writer_free(text);
    return copy;
}

void arena_move(struct arena *to, struct arena *from)
{
    while (from->blocks) {
        struct arena_block *block = from->blocks;
        from->blocks = block->next;
        block->next = to->blocks;
        to->blocks = block;
    }
}

void arena_free(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *block = arena->blocks;
        arena->blocks = block->next;
        free(block);
    }
}
