/* Runs the call frame instructions of DWARF 5, section 6.4.2. */
#pragma once

#include "profiler/kinds/cpu/frame_rule.h"
#include "profiler/shared/base/macros.h"
#include "profiler/shared/base/reader.h"

struct call_frame_program {
    struct reader common, own; /* the instructions of the CIE and of the FDE */
    uint64_t code_factor;
    int64_t data_factor;
    uintptr_t function_start;
};

/* False if it is malformed, or the CFA needs an expression that a rule cannot hold. */
MUST_USE bool call_frame_program_run(const struct call_frame_program *program,
                                     uintptr_t instruction, struct frame_rule *rule);

/* DWARF 5, section 7.6. */
uint64_t leb128_read(struct reader *in);
int64_t leb128_read_signed(struct reader *in);
