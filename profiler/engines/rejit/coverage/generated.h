/* Dynamic methods that we have had compiled again. The runtime cannot ReJIT them, but it compiles
 * one that has no code at its next call. All is for the search thread, or for the control thread
 * while that is stopped. */
#pragma once

#include "profiler/engines/rejit/coverage/pause.h"
#include "profiler/engines/rejit/inliners/inlined_copy.h"
#include "profiler/runtime/internals/dynamic_method.h"

enum {
    GENERATED_NAME_BYTES = 96
};

/* It is kept alive for good, since the runtime would free only the last of its codes, and crash on
 * the others later. */
struct generated {
    struct generated *next;
    struct dynamic_method method;
    const void *const *resolver; /* a strong handle */
    char name[GENERATED_NAME_BYTES];
    struct code_range *old_codes; /* the original first; delegates may hold any of them */
    uint32_t old_count;

    /* What the current search has found. */
    uint32_t search_number, reset_number;
    bool has_caller; /* a delegate, or another dynamic method */
};

/* Forgets which methods have callers. */
void generated_begin_search(void);

/* Takes the code from each live dynamic method among the inliners, and sets `generated` or
 * `obstacle`. Both stay empty where the method is gone or has never run. One that was reset
 * earlier in the search is reset again, as its new code may call what has been reset since. */
void generated_reset(struct copies copies, const struct budget *budget);

/* Waits until those that are being compiled have their code, which may call code that was taken
 * meanwhile. False if the budget ran out. */
bool generated_await_compilations(const struct budget *budget);

/* False if a thread that was entering it has put old code back. */
bool generated_is_renewed(const struct generated *generated);
bool generated_holds(const struct generated *generated, uintptr_t address);

/* Gives each its original code back. Delegates go on calling through the precode. */
void generated_restore_all(void);
