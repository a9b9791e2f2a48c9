using System.Diagnostics;
using System.Runtime;

namespace Tasks;

/// <summary>Calls that do next to nothing, once their callee has been compiled.</summary>
public static class Compilations
{
    /// <summary>Answers with the time that the call took, and the time that the JIT says it spent in that.</summary>
    public static string Time(string name)
    {
        TimeSpan compiled = JitInfo.GetCompilationTime();
        long start = Stopwatch.GetTimestamp();
        _ = name == "Plain" ? Plain() : name == "Awaited" ? Awaited().Result : Overlapped().Result;
        long taken = Stopwatch.GetTimestamp() - start;
        return $"{taken} {(JitInfo.GetCompilationTime() - compiled).Ticks * 100}";
    }

    public static int Plain() => Middle();
    static int Middle() => Instantiate<byte>(300);

    public static async Task<int> Awaited() => await Resumed();

    static async Task<int> Resumed()
    {
        await Task.Yield();
        return Instantiate<short>(300);
    }

    /// <summary>Its timer runs while its callees are being compiled.</summary>
    public static async Task<int> Overlapped()
    {
        long start = Stopwatch.GetTimestamp();
        Task timer = Task.Run(() => { while (Stopwatch.GetElapsedTime(start).TotalMilliseconds < 100) Thread.Sleep(1); });
        int depth = Instantiate<long>(300);
        await timer;
        return depth;
    }

    struct Nest<T>;

    /// <summary>Each instantiation is compiled by itself.</summary>
    static int Instantiate<T>(int depth) => depth % 60 == 1 ? 0 : Instantiate<Nest<T>>(depth - 1) + 1;

    /// <summary>The bytes that 1,000 awaits allocate, none of which suspends.</summary>
    public static long AwaitAllocations()
    {
        long before = GC.GetAllocatedBytesForCurrentThread();
        Sum(1000).Wait();
        return GC.GetAllocatedBytesForCurrentThread() - before;
    }

    public static async Task<long> Sum(int count)
    {
        long sum = 0;
        for (int i = 0; i < count; i++)
            sum += await Ready(i) + await Ready(i).ConfigureAwait(false);
        return sum;
    }

    static async Task<long> Ready(long value) => value < 0 ? await Task.FromResult(0L) : value + 1000;
}
