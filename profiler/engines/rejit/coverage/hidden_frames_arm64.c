/* On arm64 each method saves its caller's fp and its own return address side by side, and points fp
 * at that pair: the frame record of AAPCS64. */
#include "profiler/engines/rejit/coverage/hidden_frames.h"

#include "profiler/os/arch.h"
#include "profiler/os/safe_memory.h"

#include <string.h>

#define WORD sizeof(uintptr_t)

enum {
    CONTEXT_FP = ARCH_CONTEXT_REGISTERS_OFFSET + 29 * WORD,
    /* Enough for a frame and a signal's context below it. */
    WINDOW_WORDS = 4096,
    LEAST_PAGE_WORDS = 512,
    MAX_LINKS = 64,
};

struct frame_record {
    uintptr_t outer, return_address;
};

/* In this order they are in the runtime's CONTEXT, and in the kernel's. Both lie on the stack of a
 * thread that the runtime has interrupted. */
struct saved_registers {
    uintptr_t fp, lr, sp, pc;
};

static uintptr_t window[WINDOW_WORDS];

bool hidden_frames_registers(const void *context, uint32_t size, struct frame_registers *out)
{
    struct saved_registers saved;
    if (!context || size < CONTEXT_FP + sizeof saved)
        return false;
    memcpy(&saved, (const uint8_t *)context + CONTEXT_FP, sizeof saved);
    *out = (struct frame_registers){saved.pc, saved.sp, saved.fp};
    return true;
}

static bool returns_to(struct frame_record record, const struct frame_registers *caller)
{
    return record.outer == caller->frame &&
           arch_plain_return_address(record.return_address) == caller->instruction;
}

/* Whether the records from `link` on, which lies above `above`, lead to the caller's present call.
 * Their return addresses go to `take`, unless that is NULL. */
static bool follow_links(uintptr_t link, uintptr_t above, const struct frame_registers *caller,
                         hidden_frame_taker *take, void *context)
{
    struct frame_record record;
    for (int i = 0; i < MAX_LINKS && link > above && link < caller->stack &&
                    peek(link, &record, sizeof record);
         i++) {
        if (returns_to(record, caller))
            return true;
        if (take)
            take(context, arch_plain_return_address(record.return_address), 0);
        above = link;
        link = record.outer;
    }
    return false;
}

/* Most words below a frame are left over from earlier calls. One counts only if the fp that was
 * saved with it leads to the frame's present call. */
static void search_below(const struct frame_registers *caller, uintptr_t lowest,
                         hidden_frame_taker *take, void *context)
{
    size_t count = MIN_OF((caller->stack - lowest) / WORD, WINDOW_WORDS);
    while (count > 0 && !peek(caller->stack - count * WORD, window, count * WORD))
        count -= MIN_OF(count, LEAST_PAGE_WORDS);
    uintptr_t start = caller->stack - count * WORD;
    for (size_t i = 0; i + 1 < count; i++) {
        const struct frame_record record = {window[i], window[i + 1]};
        bool is_linked = follow_links(record.outer, start + i * WORD, caller, NULL, NULL);
        if (is_linked)
            take(context, arch_plain_return_address(record.return_address), 0);
        /* In a prolog or an epilog, the method's record is still in the registers. */
        const size_t pc = i + offsetof(struct saved_registers, pc) / WORD;
        if (pc < count && (is_linked || returns_to(record, caller)) &&
            window[pc - 1] - start <= count * WORD)
            take(context, window[pc], 0);
    }
}

/* The fp of a handler is that of its method's frame, and so does not lead to its caller. */
void hidden_frames_find(const struct frame_registers *callee, const struct frame_registers *caller,
                        hidden_frame_taker *take, void *context)
{
    if (!callee || !follow_links(callee->frame, callee->stack - 1, caller, take, context))
        search_below(caller, callee ? callee->stack : 0, take, context);
}

/* No word is given with a `found_in`. */
bool hidden_frames_was_leftover(uintptr_t found_in)
{
    (void)found_in;
    return false;
}
