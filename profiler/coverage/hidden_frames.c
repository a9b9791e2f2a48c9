#include "profiler/coverage/hidden_frames.h"

#include "profiler/runtime/internals/peek.h"

#include <string.h>

#define WORD sizeof(uintptr_t)

enum {
    /* In the CONTEXT of winnt.h. */
    CONTEXT_RSP = 0x98,
    CONTEXT_RBP = 0xa0,
    CONTEXT_RIP = 0xf8,
    /* In the ucontext_t that the kernel leaves on the stack of an interrupted thread. */
    WORDS_FROM_RBP_TO_RIP = 6,
    /* Enough for a frame and a signal's context below it. */
    WINDOW_WORDS = 4096,
    PAGE_WORDS = 512,
    MAX_LINKS = 16,
};

static uintptr_t window[WINDOW_WORDS];

bool hidden_frames_registers(const void *context, uint32_t size, struct frame_registers *out)
{
    if (!context || size < CONTEXT_RIP + WORD)
        return false;
    memcpy(&out->instruction, (const uint8_t *)context + CONTEXT_RIP, WORD);
    memcpy(&out->stack, (const uint8_t *)context + CONTEXT_RSP, WORD);
    memcpy(&out->frame, (const uint8_t *)context + CONTEXT_RBP, WORD);
    return true;
}

/* A method saves its caller's rbp just below the return address, and points its own rbp there. */
static uintptr_t link_below(const struct frame_registers *caller)
{
    return caller->stack - 2 * WORD;
}

static void follow_links(const struct frame_registers *callee, const struct frame_registers *caller,
                         void (*take)(void *, uintptr_t), void *context)
{
    uintptr_t link = callee->frame;
    for (int i = 0; i < MAX_LINKS && link >= callee->stack && link < link_below(caller); i++) {
        take(context, peek_word(link + WORD));
        link = peek_word(link);
    }
}

/* `call [register + 0x18]` is how a delegate is invoked. */
static bool called_delegate(const struct frame_registers *caller)
{
    uint8_t code[3];
    return peek(caller->instruction - sizeof code, code, sizeof code) && code[0] == 0xff &&
           (code[1] & 0xf8) == 0x50 && code[2] == 0x18;
}

static bool leads_to(uintptr_t link, uintptr_t above, uintptr_t goal, int most_links)
{
    for (int i = 0; i < most_links && link > above && link < goal; i++) {
        above = link;
        link = peek_word(link);
    }
    return link == goal;
}

/* Below the first reported frame, most words are left over from earlier calls. One counts only if
 * the rbp that was saved with it leads to that frame. */
static void search_top(const struct frame_registers *caller, void (*take)(void *, uintptr_t),
                       void *context)
{
    size_t count = WINDOW_WORDS;
    while (count > 0 && !peek(caller->stack - count * WORD, window, count * WORD))
        count -= PAGE_WORDS;
    uintptr_t start = caller->stack - count * WORD, goal = link_below(caller);
    int most_links = called_delegate(caller) ? MAX_LINKS : 0;
    for (size_t i = WORDS_FROM_RBP_TO_RIP; i < count; i++) {
        uintptr_t place = start + i * WORD;
        bool is_on_stack = window[i] - start < count * WORD;
        if (window[i] && !is_on_stack &&
            (leads_to(window[i - 1], place, goal, most_links) ||
             leads_to(window[i - WORDS_FROM_RBP_TO_RIP], place, goal, most_links)))
            take(context, window[i]);
    }
}

void hidden_frames_find(const struct frame_registers *callee, const struct frame_registers *caller,
                        void (*take)(void *context, uintptr_t address), void *context)
{
    if (!callee) {
        search_top(caller, take, context);
        return;
    }
    /* A leaf that saves no rbp has its return address on top. Any other frame is aligned. */
    if (callee->stack % (2 * WORD) != 0)
        take(context, peek_word(callee->stack));
    follow_links(callee, caller, take, context);
}
