/* Compares the parameters of a pattern with those of a method. */
#pragma once

#include "agent/methods/dotted_name.h"
#include "profiler/shared/image/metadata.h"

enum parameter_fit {
    PARAMETERS_DIFFER,
    PARAMETERS_FIT_LOOSELY, /* as when the pattern leaves out a ref, in or out */
    PARAMETERS_FIT,
};

/* `typed` is what stands between the parentheses, as C#, reflection or a stack trace spells it. */
enum parameter_fit match_parameters(struct span typed, const struct metadata *md, uint32_t method,
                                    enum letter_case letter_case);
