using System.Runtime.InteropServices;

namespace Cpu;

static unsafe class Libc
{
    const int ThisThreadsUsage = 1, SegmentationFault = 11;

    [DllImport("libc")] static extern int getrusage(int who, long* usage);
    [DllImport("libc")] static extern int sigaction(int signal, long* action, long* before);
    [DllImport("libc")] static extern int sigemptyset(long* set);
    [DllImport("libc")] public static extern int pthread_create(nint* thread, nint attributes, nint start, nint argument);
    [DllImport("libc")] public static extern int pthread_join(nint thread, nint* result);

    /// <summary>How often this thread has blocked: ru_nvcsw.</summary>
    public static long ThreadWaits()
    {
        long* usage = stackalloc long[18];
        getrusage(ThisThreadsUsage, usage);
        return usage[16];
    }

    /// <summary>As a crash reporter does that installs a handler of its own.</summary>
    public static void UnmaskActivationInFaultHandler()
    {
        long* action = stackalloc long[19];
        sigaction(SegmentationFault, null, action);
        sigemptyset(action + 1);
        sigaction(SegmentationFault, action, null);
    }
}
