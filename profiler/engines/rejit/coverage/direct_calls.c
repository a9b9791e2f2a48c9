#include "profiler/engines/rejit/coverage/direct_calls.h"

#include "profiler/os/memory_scan.h"
#include "profiler/os/safe_memory.h"

enum {
    OPCODE_CALL = 0xe8,
    OPCODE_JUMP = 0xe9,
    RELATIVE_BYTES = 5,
};

struct search {
    const struct entry_set *set;
    const struct budget *budget;
    struct span span; /* that is being read */
    struct writer code;
    struct direct_calls *calls;
};

/* On x86-64 the address is either relative to a call or a jump, or is there in full. */
static uintptr_t target_at(const uint8_t *bytes, uintptr_t address)
{
    uintptr_t whole;
    int32_t distance;
    memcpy(&whole, bytes + 1, sizeof whole);
    memcpy(&distance, bytes + 1, sizeof distance);
    return bytes[0] == OPCODE_CALL || bytes[0] == OPCODE_JUMP
               ? address + RELATIVE_BYTES + (uintptr_t)(intptr_t)distance
               : whole;
}

static void search_caller(struct search *search, const struct dynamic_method *caller,
                          struct span code)
{
    /* The header follows the code, so a word more can always be read. */
    size_t size = code.end - code.start;
    writer_rewind(&search->code, 0);
    uint8_t *bytes = writer_extend(&search->code, size + sizeof(uintptr_t));
    if (!bytes || !peek(code.start, bytes, size + sizeof(uintptr_t)))
        return;
    for (size_t i = 0; i < size; i++) {
        uintptr_t target = target_at(bytes + i, code.start + i);
        struct generated *callee = entry_set_find(search->set, target);
        if (!callee)
            continue;
        callee->has_caller = true;
        if (target != callee->method.precode)
            vector_add(search->calls, (struct direct_call){caller->function, callee});
    }
}

/* Code that we have replaced is still there but does not run. Whether a caller has been freed shows
 * only in objects that a collection may be moving now, so that is left to the pause that resets it.
 */
static bool find_callers(void *context, uintptr_t address, const uintptr_t *words, size_t count)
{
    struct search *search = context;
    for (size_t i = 0; i < count; i++) {
        uintptr_t place = address + i * sizeof words[0], start = place + sizeof words[0];
        struct dynamic_method caller;
        /* The header of an ordinary method lies outside the code's memory. */
        if (words[i] > start && words[i] < search->span.end && words[i] % sizeof words[0] == 0 &&
            dynamic_method_at(place, words[i], &caller) && *caller.code == start)
            search_caller(search, &caller, (struct span){start, words[i]});
    }
    return !budget_is_spent(search->budget) && !search->code.failed && !search->calls->failed;
}

/* The search rests on a layout that the old code must show too. */
static bool layout_is_known(const struct entry_set *set)
{
    for (size_t i = 0; i < set->entries.count; i++)
        if (!dynamic_method_starts_at(set->entries.at[i].address))
            return false;
    return true;
}

enum obstacle direct_calls_find(const struct entry_set *set, const struct budget *budget,
                                struct direct_calls *calls)
{
    struct search search = {.set = set, .budget = budget, .calls = calls};
    struct spans spans = {0};
    enum obstacle obstacle =
        layout_is_known(set) && mappings_of_code(&spans) ? OBSTACLE_NONE : OBSTACLE_SELF_CHECK;
    for (size_t i = 0; obstacle == OBSTACLE_NONE && i < spans.count; i++) {
        search.span = (spans.at)[i];
        if (!memory_scan_span(search.span, find_callers, &search))
            obstacle = OBSTACLE_SEARCH_UNFINISHED;
    }
    vector_free(&spans);
    writer_free(&search.code);
    return obstacle;
}
