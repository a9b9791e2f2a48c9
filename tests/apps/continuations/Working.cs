using System.Runtime.CompilerServices;

namespace Continuations;

static class Working
{
    /// <summary>Says how much CPU time the loop took. It is replaced on the stack, and resumes in its OSR version.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static async Task<long> Spin(int ms)
    {
        long used = 0, value = 0;
        while (used < ms * 1_000_000L)
        {
            await Task.Yield();
            long start = Harness.Clock.ThreadCpuNs();
            for (int i = 0; i < 10_000_000; i++)
                value = value * 31 + i;
            used += Harness.Clock.ThreadCpuNs() - start;
        }
        return used + (value & 1);
    }

    /// <summary>Code that does not await a runtime-async method calls it through a thunk, which makes the task.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static long SpinThroughThunks(int ms) => AwaitsPlain(ms).Result + 1;

    /// <summary>And a runtime-async method awaits a plain one through a variant of that.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    static async Task<long> AwaitsPlain(int ms) => await Plain(ms) + 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Task<long> Plain(int ms) => Task.FromResult(Generic(ms, "text").Result);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static async ValueTask<long> Generic<T>(int ms, T kept)
    {
        await Task.CompletedTask;
        return Burn(ms) + kept!.GetHashCode() % 2;
    }

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    static long Burn(int ms)
    {
        long value = 0;
        for (long end = Harness.Clock.ThreadCpuNs() + ms * 1_000_000L; Harness.Clock.ThreadCpuNs() < end;)
            for (int i = 0; i < 5_000_000; i++)
                value = value * 31 + i;
        return value;
    }

    /// <summary>Says how many bytes were allocated, which are nearly all for the continuations of Step.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static async Task<long> Suspend(int count)
    {
        long before = GC.GetTotalAllocatedBytes(precise: true);
        for (int i = 0; i < count; i++)
            await Step(i, "text");
        return GC.GetTotalAllocatedBytes(precise: true) - before;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static async Task<int> Step<T>(int number, T kept)
    {
        await Task.Yield();
        return number + kept!.GetHashCode();
    }
}
