/* The collector's tables of handles, which are most of its roots.
 * See TableSegment in the runtime's gc/handletablepriv.h. */
#pragma once

#include "profiler/runtime/corprof.h"

enum handle_type {
    HANDLE_STRONG = 2,
    HANDLE_PINNED = 3,
    HANDLE_DEPENDENT = 6,
    HANDLE_ASYNC_PINNED = 7,
    HANDLE_SIZED = 8,
};

/* Finds the offsets from a handle of our own, and then the tables, of which server GC has one for
 * each core. One thread of ours, outside a pause. It does its work once. */
bool handle_tables_prove(void);
/* The class of System.Object, once that has succeeded. */
class_id handle_tables_object_class(void);

/* `other` is what a dependent handle keeps alive for as long as `object` lives. */
typedef void handle_visitor(void *context, enum handle_type type, uintptr_t object,
                            uintptr_t other);

/* Visits the handles of one type that hold an object. In a pause, or in a copy made in one. */
void handle_tables_visit(enum handle_type type, handle_visitor *visit, void *context);
