#include "profiler/os/arch_x64.h"

__attribute__((naked)) void arch_call_with_stack_arguments(void)
{
    __asm__("mov %rcx, %rax\n\t"
            "lea 8(%rsp), %rcx\n\t"
            "jmp *%rax");
}
