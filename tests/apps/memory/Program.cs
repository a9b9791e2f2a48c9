using System.Diagnostics;
using System.Runtime;

namespace Memory;

public static class Program
{
    static volatile bool storming;
    static readonly List<Thread> Storm = [];
    static int rounds;
    static object? plugin;

    static void Main() => Harness.Commands.Serve(typeof(Program));

    public static void Hold() => Aside(Holders.Fill);
    public static void Grow(int count) => Aside(() => Cache.Grow(count));
    public static void Build(int millions) => Aside(() => Forest.Build(millions));
    public static void PlaceNotes() => Aside(Notes.Place);
    public static void PlaceNotesOnStack() => Notes.PlaceOnStack();
    public static string NoteCounts() => Notes.Counts();
    public static void KeepPlugin() => Aside(() => plugin = Holders.LoadPlugin());
    public static void DropPlugin() => plugin = null;
    public static void Configure() => Aside(Settings.Load);
    public static bool HasRunConstructor() => Witness.HasRun;
    public static void Await() => Aside(Waits.Start);
    public static void AwaitInCycle() => Aside(Waits.StartCycle);
    public static string Lines() => System.Text.Json.JsonSerializer.Serialize(Waits.Lines);
    public static void Release() => Waits.Release();
    public static string Deadlock(string kind) => Locks.Deadlock(kind);
    public static string Queue() => Locks.Queue();
    public static void Contend() => Locks.Contend();
    public static long KillOnCopy() => Filter.KillOnCopy();
    public static long Committed() => GC.GetGCMemoryInfo().TotalCommittedBytes;
    public static void Collect() => GC.Collect();
    public static int Collections() => GC.CollectionCount(0);
    public static bool IsConcurrent() => GCSettings.LatencyMode != GCLatencyMode.Batch;
    public static long LongestStall() => Forest.TakeLongestStall();
    public static int Rounds() => rounds;

    public static void Settle()
    {
        for (int i = 0; i < 4; i++)
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
    }

    /// <summary>On a thread that ends, so that no stack keeps a stale reference.</summary>
    static void Aside(Action work)
    {
        var thread = new Thread(() => work());
        thread.Start();
        thread.Join();
    }

    /// <summary>Everything that could trip a copy of the process up. A wrong result ends the app.</summary>
    public static void StartStorm()
    {
        storming = true;
        Action[] steps = [Churn, () => GC.Collect(2, GCCollectionMode.Forced, true, true), StartProcess, () => Holders.LoadPlugin()];
        foreach (Action step in steps)
        {
            Storm.Add(new Thread(() =>
            {
                for (; storming; Thread.Sleep(5))
                    step();
            }));
            Storm[^1].Start();
        }
    }

    public static void StopStorm()
    {
        storming = false;
        Storm.ForEach(thread => thread.Join());
        Storm.Clear();
    }

    static void Churn()
    {
        Order[] orders = [.. Enumerable.Range(0, 2000).Select(id => new Order(id))];
        Task.Run(async () => await Task.Yield()).Wait();
        if (orders.Sum(order => order.Id) != 1999000)
            Environment.FailFast("the orders changed");
        Interlocked.Increment(ref rounds);
    }

    static void StartProcess()
    {
        using Process child = Process.Start("/bin/sh", ["-c", "exit 7"]);
        child.WaitForExit();
        if (child.ExitCode != 7)
            Environment.FailFast("another child's status");
    }
}
