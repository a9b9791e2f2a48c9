/* Part of the emulated `dotnet`. qemu-user copies a process only if the copy's end sends SIGCHLD,
 * and the profiler asks for no signal. With this, the tests of the heap can still make copies. */
#include <dlfcn.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/syscall.h>

enum {
    ARGUMENT_COUNT = 6
};

long stand_in(long number, ...) __asm__("syscall");

long stand_in(long number, ...)
{
    static long (*_Atomic real)(long, ...);
    long at[ARGUMENT_COUNT];
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < ARGUMENT_COUNT; i++)
        at[i] = va_arg(arguments, long);
    va_end(arguments);
    if (!real)
        real = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
    if (number == SYS_clone && (int)at[0] == 0)
        at[0] = SIGCHLD;
    return real(number, at[0], at[1], at[2], at[3], at[4], at[5]);
}
