/* Memory that is freed all at once. A zeroed arena is empty. Failure sticks, even then. */
#pragma once

#include "profiler/shared/base/writer.h"

struct arena {
    struct arena_block *blocks;
    bool failed;
};

/* Zeroed, or NULL. */
void *arena_allocate(struct arena *arena, size_t count, size_t size);

/* Adds a final zero. NULL on failure. */
char *arena_copy(struct arena *arena, const void *bytes, size_t size);

/* These return "" on failure. The second frees the writer. */
const char *arena_copy_text(struct arena *arena, const char *text);
const char *arena_take_text(struct arena *arena, struct writer *text);

/* Leaves `from` empty. */
void arena_move(struct arena *to, struct arena *from);
void arena_free(struct arena *arena);
