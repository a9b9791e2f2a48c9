#include "profiler/engines/elt/frames_x64.h"

#include "profiler/os/safe_memory.h"

#include <string.h>

struct link {
    uintptr_t outer, return_address;
};

/* One line of the stack, since a read costs a system call and a line holds many frames. */
struct stack_line {
    uintptr_t start;
    uint8_t bytes[SAFE_LINE_BYTES];
};

/* Where rbp is no frame pointer, `address` may be anything. */
static bool read_link(struct stack_line *line, uintptr_t address, struct link *out)
{
    uintptr_t start = address - address % SAFE_LINE_BYTES;
    if (address % sizeof *out != 0 ||
        (start != line->start && !peek(start, line->bytes, sizeof line->bytes)))
        return false;
    line->start = start;
    memcpy(out, line->bytes + (address - start), sizeof *out);
    return true;
}

struct addresses frames_find_callers(const struct hook_info *info, uint64_t *storage, size_t room)
{
    const struct link *own = (const struct link *)info->registers->caller_rsp - 1;
    uintptr_t rbp = info->registers->rbp, inner = (uintptr_t)own;
    struct link link = {rbp == inner ? own->outer : rbp, own->return_address};
    struct stack_line line = {0};
    size_t count = 0;
    while (link.return_address > ADDRESS_CUT && !(link.return_address & ADDRESS_MARKS)) {
        if (count == room - 1) {
            storage[count++] = ADDRESS_CUT;
            break;
        }
        storage[count++] = link.return_address | ADDRESS_UNCHECKED;
        uintptr_t outer = link.outer;
        if (outer <= inner || !read_link(&line, outer, &link))
            break;
        inner = outer;
    }
    return (struct addresses){storage, count};
}
