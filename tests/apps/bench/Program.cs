// Times the loops in Workloads for tests/bench/calls.c.
using System.Reflection;
using System.Runtime;
using System.Runtime.CompilerServices;

public static class Program
{
    static readonly TaskCompletionSource<int> neverCompleted = new();
    static long calls;

    static void Main() => Harness.Commands.Serve(typeof(Program));

    /// <summary>Runs short loops until the JIT has nothing more to improve.</summary>
    public static void WarmUp(string workload)
    {
        Action<int> loop = Find(workload);
        for (int quietRounds = 0; quietRounds < 20; Thread.Sleep(20))
        {
            long compiled = JitInfo.GetCompiledMethodCount();
            for (int i = 0; i < 50; i++)
                Run(loop, 10);
            quietRounds = JitInfo.GetCompiledMethodCount() == compiled ? quietRounds + 1 : 0;
        }
    }

    /// <summary>Nanoseconds of the calling threads' CPU time for each call.</summary>
    public static double Time(string workload, int count, int threads)
    {
        Action<int> loop = Find(workload);
        if (threads == 1)
            return Run(loop, count);
        using var together = new Barrier(threads);
        return Enumerable.Range(0, threads).Select(_ => Task.Factory.StartNew(() =>
        {
            together.SignalAndWait();
            return Run(loop, count);
        }, TaskCreationOptions.LongRunning)).ToArray().Average(task => task.Result);
    }

    /// <summary>Managed bytes allocated for each call.</summary>
    public static double Weigh(string workload, int count)
    {
        Action<int> loop = Find(workload);
        long before = GC.GetAllocatedBytesForCurrentThread();
        Run(loop, count);
        return (double)(GC.GetAllocatedBytesForCurrentThread() - before) / count;
    }

    /// <summary>Makes calls at a steady rate, a millisecond's worth at a time.</summary>
    public static void Pace(string workload, int perSecond, int seconds)
    {
        Action<int> loop = Find(workload);
        var clock = System.Diagnostics.Stopwatch.StartNew();
        for (int ms = 0; ms < seconds * 1000; ms++)
        {
            if (clock.ElapsedMilliseconds < ms)
                Thread.Sleep(1);
            Run(loop, perSecond / 1000);
        }
    }

    /// <summary>Each step needs the last one's result, so the time hardly depends on what else runs.</summary>
    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    public static long Multiply(int millions)
    {
        long value = millions;
        for (long i = millions * 1_000_000L; i > 0; i--)
            value *= value | 1;
        return value;
    }

    public static void StartSleepers(int count)
    {
        for (int i = 0; i < count; i++)
            new Thread(() => Thread.Sleep(Timeout.Infinite)) { IsBackground = true }.Start();
    }

    /// <summary>Gives a capture two tasks to watch. One ends with this result, and the other never does.</summary>
    public static int WatchTasks(int result)
    {
        _ = Bench.Targets.RelayAsync(neverCompleted.Task);
        return Bench.Targets.RelayAsync(Task.Delay(100).ContinueWith(_ => result)).Result;
    }

    public static long CallsSoFar() => calls;

    static Action<int> Find(string workload) =>
        typeof(Bench.Workloads).GetMethod(workload, BindingFlags.Public | BindingFlags.Static)!.CreateDelegate<Action<int>>();

    static double Run(Action<int> loop, int count)
    {
        Interlocked.Add(ref calls, count);
        long start = Harness.Clock.ThreadCpuNs();
        loop(count);
        return (double)(Harness.Clock.ThreadCpuNs() - start) / count;
    }
}
