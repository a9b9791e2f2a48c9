using System.Diagnostics;
using System.Runtime.CompilerServices;

namespace Cpu;

static class Work
{
    const MethodImplOptions Final = MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization;

    static readonly byte[] Source = new byte[4000];
    public static long Sink;
    static object? kept;

    /// <summary>Repeats the step for this much of the thread's CPU time, and says how much it took.</summary>
    [MethodImpl(Final)]
    public static long Timed(double ms, Action step)
    {
        long start = Harness.Clock.ThreadCpuNs(), used = 0, wanted = (long)(ms * 1e6);
        // Reading the CPU clock lets the kernel preempt the thread just before its tick, which alone
        // fires timers. So the wall clock, which is never behind, says when it is worth reading.
        for (; used < wanted; used = Harness.Clock.ThreadCpuNs() - start)
            for (long end = Stopwatch.GetTimestamp() + wanted - used + 10_000; Stopwatch.GetTimestamp() < end;)
                step();
        return used;
    }

    /// <summary>The time lost in gaps too long for one reading of the clock, and too short for another thread's turn.</summary>
    [MethodImpl(Final)]
    public static double InterruptedPercent(int ms)
    {
        long running = 0, lost = 0;
        for (long last = Stopwatch.GetTimestamp(); running < ms * 1_000_000L;)
        {
            long gap = Stopwatch.GetTimestamp() - last;
            last += gap;
            running += gap < 1_000 ? gap : 0;
            lost += gap is >= 1_000 and < 200_000 ? gap : 0;
        }
        return 100.0 * lost / (running + lost);
    }

    public static string Split(int totalMs)
    {
        long waits = Libc.ThreadWaits();
        long loop = Timed(totalMs * 0.7, Loop), calls = Timed(totalMs * 0.2, CallLeaf);
        waits = Libc.ThreadWaits() - waits;
        long copies = Timed(totalMs * 0.1, Copy);
        return $$"""{"Loop":{{loop}},"CallLeaf":{{calls}},"Copy":{{copies}},"waits":{{waits}}}""";
    }

    [MethodImpl(Final)]
    public static void Loop()
    {
        long value = Sink;
        for (int i = 0; i < 50_000; i++)
            value = value * 31 + i;
        Sink = value;
    }

    [MethodImpl(Final)]
    static void CallLeaf()
    {
        long value = Sink;
        for (int i = 0; i < 20_000; i++)
            value = Leaf(value);
        Sink = value;
    }

    [MethodImpl(Final)]
    static long Leaf(long value) => ((value * value + 3) * value + 5) * value / 7 * value / 11 + 1;

    [MethodImpl(Final)]
    static void Copy()
    {
        for (int i = 0; i < 200; i++)
            kept = Source.Clone();
    }
}
