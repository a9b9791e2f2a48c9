using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Cpu;

static unsafe class Threads
{
    public static void StartSleepers(int count)
    {
        for (int i = 0; i < count; i++)
            new Thread(Sleep) { IsBackground = true, Name = "sleeper" }.Start();
    }

    static void Sleep()
    {
        while (true)
            Thread.Sleep(1000);
    }

    /// <summary>Says how much CPU time they used in all.</summary>
    public static long RunShortOnes(int count, int eachUs)
    {
        long total = 0;
        for (int i = 0; i < count; i++)
        {
            var thread = new Thread(() => total += Brief(eachUs)) { Name = "brief" };
            thread.Start();
            thread.Join();
        }
        return total;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Brief(int us)
    {
        Work.Timed(us / 1000.0, Work.Loop);
        return Harness.Clock.ThreadCpuNs();
    }

    /// <summary>Keeps the collector's threads busy for that much of the process's CPU time.</summary>
    public static void Collect(int ms)
    {
        object[] kept = Enumerable.Range(0, 200_000).Select(_ => new object()).ToArray();
        for (long end = Harness.Clock.ProcessCpuNs() + ms * 1_000_000L; Harness.Clock.ProcessCpuNs() < end;)
            GC.Collect();
        GC.KeepAlive(kept);
    }

    /// <summary>A thread that the runtime did not start.</summary>
    public static long RunNativeOne(int ms)
    {
        nint thread, used;
        Libc.pthread_create(&thread, 0, (nint)(delegate* unmanaged<nint, nint>)&FromNative, ms);
        Libc.pthread_join(thread, &used);
        return used;
    }

    [UnmanagedCallersOnly]
    static nint FromNative(nint ms) => (nint)Work.Timed(ms, Work.Loop);
}
