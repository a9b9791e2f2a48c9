namespace Cpu;

public static class Program
{
    static void Main() => Harness.Commands.Serve(typeof(Program));

    public static void StartSleepers(int count) => Threads.StartSleepers(count);
    public static string Split(int totalMs) => Work.Split(totalMs);
    public static long Spin(int ms) => Work.Timed(ms, Work.Loop);
    public static double InterruptedPercent(int ms) => Work.InterruptedPercent(ms);
    public static long ShortThreads(int count, int eachUs) => Threads.RunShortOnes(count, eachUs);
    public static long NativeThread(int ms) => Threads.RunNativeOne(ms);
    public static long OnThisThread(string piece, long ms) => Native.OnThisThread(piece, ms);
    public static long OnManagedThread(string piece, long ms) => Native.OnManagedThread(piece, ms);
    public static long OnNativeThreads(string piece, int count, long ms) => Native.OnNativeThreads(piece, count, ms);
    public static void Collect(int ms) => Threads.Collect(ms);
    public static void EveryShape(int eachMs) => Shapes.RunAll(eachMs);
    public static long PrologsAndEpilogs(int ms) => Work.Timed(ms, Edges.Run) + 1;
    public static int Recurse(int depth, int ms) => Shapes.Recurse(depth, ms);
    public static long NullReferences(int ms) => Storm.NullReferences(ms);
    public static void StartStorm() => Storm.Start();
    public static string StopStorm() => Storm.Stop();
    public static string Unload(int count) => Storm.Unload(count);
    public static void UnmaskActivationInFaultHandler() => Libc.UnmaskActivationInFaultHandler();
    public static int TimersOfMainThread() =>
        File.ReadLines("/proc/self/timers").Count(line => line.EndsWith($"tid.{Environment.ProcessId}"));
    public static int Timers() => File.ReadLines("/proc/self/timers").Count(line => line.StartsWith("ID:"));
}
