using System.Runtime.InteropServices;

namespace Harness;

public static unsafe class Clock
{
    const int ThreadCpuClock = 3;

    [DllImport("libc")] static extern int clock_gettime(int clock, long* time);

    public static long ThreadCpuNs()
    {
        long* time = stackalloc long[2];
        clock_gettime(ThreadCpuClock, time);
        return time[0] * 1_000_000_000 + time[1];
    }
}
