/* A growing array of one type. A zeroed one is empty. Failure sticks, as in a writer. utarray would
 * not do, since it calls exit when memory runs out.
 *
 *     struct spans VECTOR(struct span);
 *     struct VECTOR(uint32_t) ids = {0};
 */
#pragma once

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-macro-parentheses, bugprone-sizeof-expression): the arguments are types and
 * names, and items may be pointers. */
#define VECTOR(type)                                                                               \
    {                                                                                              \
        type *at;                                                                                  \
        size_t count, capacity;                                                                    \
        bool failed;                                                                               \
    }

#define vector_add(vector, ...)                                                                    \
    do {                                                                                           \
        if ((vector)->count == (vector)->capacity)                                                 \
            (vector)->at = vector_grow((vector)->at, sizeof *(vector)->at, &(vector)->capacity,    \
                                       &(vector)->failed);                                         \
        if (!(vector)->failed)                                                                     \
            (vector)->at[(vector)->count++] = (__VA_ARGS__);                                       \
    } while (0)

/* Keeps the first `kept` items, and forgets a failure. */
#define vector_cut(vector, kept) ((void)((vector)->count = (kept), (vector)->failed = false))
#define vector_free(vector) (free((vector)->at), (void)memset(vector, 0, sizeof *(vector)))
#define vector_sort(vector, compare)                                                               \
    ((vector)->count > 0 ? qsort((vector)->at, (vector)->count, sizeof *(vector)->at, compare)     \
                         : (void)0)

/* Declares `item`, which points at each in turn. Nothing may be added meanwhile. */
#define FOR_EACH(item, vector)                                                                     \
    for (__typeof__((vector)->at + 0) item = (vector)->at;                                         \
         item && item < (vector)->at + (vector)->count; item++)
/* NOLINTEND(bugprone-macro-parentheses, bugprone-sizeof-expression) */

static inline void *vector_grow(void *items, size_t item_bytes, size_t *capacity, bool *failed)
{
    size_t wanted = *capacity > 0 ? 2 * *capacity : 8;
    void *grown = realloc(items, wanted * item_bytes);
    *failed |= !grown;
    *capacity = grown ? wanted : *capacity;
    return grown ? grown : items;
}
