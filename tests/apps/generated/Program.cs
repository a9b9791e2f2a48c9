using System.Runtime.CompilerServices;
using Generated;

Harness.Commands.Serve(typeof(Script));

/// <summary>A `kind` is the name of a method of Callers.</summary>
public static class Script
{
    static readonly Dictionary<string, Func<int, int>> callers = [];
    static readonly List<object> ballast = [];
    static readonly List<Thread> threads = [];
    static readonly List<Func<int, int>> inliners = [];

    public static void Make(string kind)
    {
        callers[kind] = (Func<int, int>)typeof(Callers).GetMethod(kind)!.Invoke(null, null)!;
        Call(kind, 10);
    }

    /// <summary>Some callers are compiled, or optimized, only once they are hot.</summary>
    public static void MakeInlined(string kind)
    {
        Make(kind);
        for (; !IsInlined(kind); Thread.Sleep(20))
            Call(kind, 50);
    }

    [MethodImpl(MethodImplOptions.NoOptimization | MethodImplOptions.NoInlining)]
    public static bool IsInlined(string kind) => callers[kind](Fee.Ask) == Fee.Inlined;

    [MethodImpl(MethodImplOptions.NoOptimization | MethodImplOptions.NoInlining)]
    public static bool Call(string kind, int count)
    {
        bool right = true;
        for (int i = 0; i < count; i++)
            right &= callers[kind](i) == i + 1;
        return right;
    }

    public static void Forget(string kind) => callers.Remove(kind);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static WeakReference StartUnloading()
    {
        var context = new WeakReference(Callers.Context, trackResurrection: true);
        Callers.Context!.Unload();
        Callers.Context = null;
        return context;
    }

    /// <summary>Whether the last plug-in goes.</summary>
    public static bool Unload()
    {
        WeakReference context = StartUnloading();
        for (int i = 0; i < 100 && context.IsAlive; i++)
            Collect();
        Collect();
        return !context.IsAlive;
    }

    public static void Collect()
    {
        GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: true);
        GC.WaitForPendingFinalizers();
    }

    public static void Fill(int megabytes)
    {
        for (int i = 0; i < megabytes * 1024; i++)
            ballast.Add(Enumerable.Repeat<object>(ballast, 125).ToArray());
    }

    static void Start(ThreadStart work)
    {
        Loops.Stop = false;
        threads.Add(new Thread(work) { IsBackground = true });
        threads[^1].Start();
    }

    public static void StartLoop(string name)
    {
        Loops.Turns = 0;
        Start(typeof(Loops).GetMethod(name)!.CreateDelegate<ThreadStart>());
        SpinWait.SpinUntil(() => Loops.Turns > 0);
    }

    /// <summary>Makes and drops dynamic methods, so that the runtime reuses their ids, and keeps the heap moving.</summary>
    public static void StartChurn() => Start(() =>
    {
        var recent = new object[64];
        for (int turn = 0; !Loops.Stop; turn++)
        {
            recent[turn % recent.Length] = new byte[2000];
            if (Callers.Generic()(turn) != turn + 1)
                throw new InvalidOperationException("a wrong result");
            GC.Collect(turn % 8 == 0 ? 2 : turn % 2, GCCollectionMode.Forced, blocking: true, compacting: true);
            Thread.Sleep(5);
        }
    });

    /// <summary>Makes delegates for one dynamic method, and calls them, with no rest.</summary>
    public static void StartCalling() => Start(() =>
    {
        Func<int, int> nested = Callers.NestedGeneric();
        for (int turn = 0; !Loops.Stop; turn = (turn + 1) % 1000)
        {
            if (nested(turn) != turn + 1)
                throw new InvalidOperationException("a wrong result");
        }
    });

    /// <summary>Keeps the JIT inlining Fee.Of into methods that it has not seen before.</summary>
    public static void StartInlining(string kind) => Start(() =>
    {
        for (int i = 0; i < 500 && !Loops.Stop; i++)
        {
            Make(kind);
            inliners.Add(callers[kind]);
        }
    });

    public static int CountCopies() => inliners.Count(charge => charge(Fee.Ask) == Fee.Inlined);

    public static void StopThreads()
    {
        Loops.Stop = true;
        threads.ForEach(thread => thread.Join());
        threads.Clear();
    }

    public static void StartSite() => Generated.Web.Site.Start();

    public static bool Visit(int times) => Generated.Web.Site.Visit(times);
}
