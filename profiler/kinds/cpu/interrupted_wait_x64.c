#include "profiler/kinds/cpu/interrupted_wait.h"

#include "profiler/shared/base/macros.h"

#include <errno.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>

enum {
    MOV_EAX = 0xb8,
    MOV_BYTES = 5,
    SYSCALL_BYTES = 2,
    SMALLEST_PAGE_BYTES = 4096,
};

/* The call's number is gone from the registers, so it is read from: mov eax, N; syscall. */
void interrupted_wait_restart(ucontext_t *context)
{
    static const uint32_t waits[] = {SYS_ppoll, SYS_pselect6, SYS_epoll_pwait, SYS_rt_sigsuspend};
    greg_t *registers = context->uc_mcontext.gregs;
    uintptr_t next = (uintptr_t)registers[REG_RIP];
    if (registers[REG_RAX] != -EINTR || next % SMALLEST_PAGE_BYTES < MOV_BYTES + SYSCALL_BYTES)
        return;
    const uint8_t *code = (const uint8_t *)(next - SYSCALL_BYTES - MOV_BYTES);
    if (code[0] != MOV_EAX || memcmp(code + MOV_BYTES, "\x0f\x05", SYSCALL_BYTES) != 0)
        return;
    uint32_t number;
    memcpy(&number, code + 1, sizeof number);
    for (size_t i = 0; i < COUNT_OF(waits); i++)
        if (waits[i] == number) {
            registers[REG_RAX] = number;
            registers[REG_RIP] -= SYSCALL_BYTES;
        }
}
