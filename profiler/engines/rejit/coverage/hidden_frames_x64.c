#include "profiler/engines/rejit/coverage/hidden_frames.h"

#include "profiler/os/safe_memory.h"
#include "profiler/runtime/modules.h"
#include "profiler/runtime/runtime.h"

#include <string.h>

#define WORD sizeof(uintptr_t)

enum {
    /* In the CONTEXT of winnt.h. */
    CONTEXT_RSP = 0x98,
    CONTEXT_RBP = 0xa0,
    CONTEXT_RIP = 0xf8,
    /* The runtime keeps one on the stack of a thread that it has interrupted. */
    WORDS_FROM_RSP_TO_RIP = (CONTEXT_RIP - CONTEXT_RSP) / 8,
    WORDS_FROM_RBP_TO_RIP = (CONTEXT_RIP - CONTEXT_RBP) / 8,
    /* Enough for a frame and a signal's context below it. */
    WINDOW_WORDS = 4096,
    PAGE_WORDS = 512,
    MAX_LINKS = 16,
    SMALL_FRAME_WORDS = 32,
    MAX_CODES = 32,
    PUSH_RBP = 0x55,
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
                         hidden_frame_taker *take, void *context)
{
    uintptr_t link = callee->frame;
    for (int i = 0; i < MAX_LINKS && link >= callee->stack && link < link_below(caller); i++) {
        take(context, peek_word(link + WORD), 0);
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
static void search_top(const struct frame_registers *caller, hidden_frame_taker *take,
                       void *context)
{
    size_t count = WINDOW_WORDS;
    while (count > 0 && !peek(caller->stack - count * WORD, window, count * WORD))
        count -= PAGE_WORDS;
    uintptr_t start = caller->stack - count * WORD, goal = link_below(caller);
    int most_links = called_delegate(caller) ? MAX_LINKS : 0;
    for (size_t i = WORDS_FROM_RSP_TO_RIP; i < count; i++) {
        uintptr_t place = start + i * WORD, before = window[i - 1];
        uintptr_t interrupted_rbp = window[i - WORDS_FROM_RBP_TO_RIP];
        uintptr_t interrupted_rsp = window[i - WORDS_FROM_RSP_TO_RIP];
        /* A leaf may have left rbp as it was. */
        bool is_leaf = interrupted_rbp == caller->frame && interrupted_rsp > place &&
                       interrupted_rsp < caller->stack;
        bool is_on_stack = window[i] - start < count * WORD;
        if (window[i] && !is_on_stack &&
            (is_leaf || leads_to(before, place, goal, most_links) ||
             leads_to(interrupted_rbp, place, goal, most_links)))
            take(context, window[i], 0);
    }
}

/* A small method may leave rbp alone. The link is then its caller's, and its return address lies a
 * few words up. */
static void search_below_link(const struct frame_registers *callee,
                              const struct frame_registers *caller, hidden_frame_taker *take,
                              void *context)
{
    uintptr_t end =
        callee->frame >= callee->stack ? MIN_OF(callee->frame, caller->stack) : caller->stack;
    size_t count =
        end > callee->stack ? MIN_OF((end - callee->stack) / WORD, SMALL_FRAME_WORDS) : 0;
    if (count == 0 || !peek(callee->stack, window, count * WORD))
        return;
    for (size_t i = 0; i < count; i++)
        take(context, window[i], callee->instruction);
}

void hidden_frames_find(const struct frame_registers *callee, const struct frame_registers *caller,
                        hidden_frame_taker *take, void *context)
{
    if (callee) {
        search_below_link(callee, caller, take, context);
        follow_links(callee, caller, take, context);
    } else {
        search_top(caller, take, context);
    }
}

/* The words below a link are the method's own if it starts with `push rbp`. */
static bool makes_own_link(uintptr_t instruction)
{
    function_id function = 0;
    uintptr_t version = 0, start = 0;
    uint64_t starts[MAX_CODES];
    uint32_t count = 0;
    if (!hr_succeeded(RUNTIME_CALL(GetFunctionFromIP3, instruction, &function, &version)) ||
        !hr_succeeded(RUNTIME_CALL(GetNativeCodeStartAddresses, function, version, MAX_CODES,
                                   &count, starts)))
        return false;
    for (uint32_t i = 0; i < MIN_OF(count, MAX_CODES); i++)
        if (starts[i] <= instruction)
            start = MAX_OF(start, starts[i]);
    uint8_t first;
    return peek(start, &first, sizeof first) && first == PUSH_RBP;
}

bool hidden_frames_was_leftover(uintptr_t found_in)
{
    if (!found_in)
        return false;
    modules_lock();
    bool was_leftover = makes_own_link(found_in);
    modules_unlock();
    return was_leftover;
}
