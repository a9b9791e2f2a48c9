/* Unwinding rules for x86-64 code that has no table. The JIT's prologs and epilogs use only a few
 * instructions, in a fixed order (see the runtime's clr-abi.md), so their rules can be read off. */
#pragma once

#include "profiler/kinds/cpu/frame_rule.h"
#include "profiler/shared/base/reader.h"

enum {
    FRAME_SHAPE_MAX_BYTES = 96 /* of a prolog or an epilog */
};

/* For code that has linked its frame into the chain of frame pointers. */
struct frame_rule frame_shape_linked(void);
/* For code that has put nothing on the stack. */
struct frame_rule frame_shape_bare(void);

struct prolog {
    struct frame_rule rule;
    /* The same from the stack pointer alone, which holds unless the method has moved that since. */
    struct frame_rule rule_without_frame_pointer;
    /* An OSR method has taken over the frame of its tier-0 version. Its rule leads to that frame,
     * but with the frame pointer of the real caller. */
    bool continues_tier0_frame;
};

/* `code` starts at the method's entry point, and ends at the current instruction or before. */
struct prolog frame_shape_after_prolog(struct reader code, bool ends_at_instruction);

/* Since .NET 11 a tier-0 version jumps to its OSR version, so that no return address lies between
 * their frames. `code` starts at the method's entry point, and does not end at the current
 * instruction. */
bool frame_shape_is_osr_entered_by_jump(struct reader code);
/* For such a method, with `code` as for a prolog. Until then the frame pointer is tier 0's. */
bool frame_shape_has_set_osr_frame_pointer(struct reader code, bool ends_at_instruction);

/* `code` starts at the current instruction, `offset` bytes into the method. False unless all that
 * is left to do is to leave the method. */
bool frame_shape_in_epilog(struct reader code, uint32_t offset, uint32_t method_size,
                           struct frame_rule *rule);
