/* What the source would say of the places where exceptions are thrown and caught, cached by frame.
 * Resolver's thread only, and the frames' code must be safe from unloading. Zeroed, it is empty. */
#pragma once

#include "profiler/runtime/types/class_names.h"

struct sites {
    struct lookup hidden, catches;
    struct arena memory;
};

void sites_free(struct sites *sites);

/* Whether .NET leaves the frame out of traces, as it does throw helpers and awaiters. */
bool sites_is_hidden(struct sites *sites, uint32_t frame_id);

struct catch_site {
    uint32_t frame_id; /* of the catch block; 0 if the compiler made it, to pass exceptions on */
    bool is_last;      /* the exception is not expected at any other catch */
};

/* The runtime says only which method caught an exception, so the clause is found in its IL.
 * `frame_id` is where that method was when the exception reached it. */
struct catch_site sites_find_catch(struct sites *sites, uint32_t frame_id,
                                   const struct named_class *type);

/* Whether a clause of the method could catch it there. */
bool sites_may_catch(uint32_t frame_id, const struct named_class *type);

/* By its assembly's name, which starts with System or, if asked, with Microsoft. */
bool sites_is_in_library(uint32_t frame_id, bool with_microsoft);
