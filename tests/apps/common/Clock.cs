using System.Runtime.InteropServices;

namespace Harness;

public static unsafe class Clock
{
    const int ProcessCpuClock = 2, ThreadCpuClock = 3;

    [DllImport("libc")] static extern int clock_gettime(int clock, long* time);

    public static long ThreadCpuNs() => Read(ThreadCpuClock);

    /// <summary>.NET 8 takes its own figure from /proc, where qemu-user has zeros.</summary>
    public static long ProcessCpuNs() => Read(ProcessCpuClock);

    static long Read(int clock)
    {
        long* time = stackalloc long[2];
        clock_gettime(clock, time);
        return time[0] * 1_000_000_000 + time[1];
    }
}
