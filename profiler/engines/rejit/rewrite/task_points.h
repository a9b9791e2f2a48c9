/* Adds points to the methods of CoreLib that start, run and complete tasks. Every task of the app
 * passes them, so they are small. They add no local, and use two signatures that CoreLib has
 * already, because opening its metadata would slow its reflection for good. */
#pragma once

#include "profiler/engines/rejit/rewrite/rewrite.h"

/* It gets the address of an argument, and is called like a managed method, so objects stay still
 * and it must not block. It returns null or that argument. */
typedef const void *task_probe(const void *const *argument);

/* The method returns nothing, and becomes the following, less the parts whose probe is NULL:
 *
 *     if (m_taskId != 0 && filter[m_taskId % TASK_FILTER_SIZE] != 0)
 *         while (completed(&this) != null)
 *             try { } finally { wait(0); }
 *     while (scheduled(&this) != null)
 *         _ = Id;
 *     scope_begins(&argument);
 *     try { the original } finally { scope_ends(&argument); }
 */
struct task_points_request {
    const struct metadata *metadata;
    uint32_t method;
    struct reader body;
    struct token_source *tokens;

    task_probe *completed, *scheduled, *scope_begins, *scope_ends;
    int32_t (*wait)(intptr_t zero); /* an ordinary unmanaged call, which may block */
    const void *filter;             /* 16-bit counts */
    uint32_t argument;              /* counting `this` */
};

/* As rewrite_method. */
MUST_USE bool task_points_rewrite(const struct task_points_request *request, struct rewritten *out,
                                  struct error *err);
