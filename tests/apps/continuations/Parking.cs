using System.Runtime.CompilerServices;

namespace Continuations;

/// <summary>Stops threads inside runtime-async methods.</summary>
class Parking
{
    const MethodImplOptions Own = MethodImplOptions.NoInlining;

    static readonly SemaphoreSlim Parked = new(0);
    static volatile string? threadName;
    static string description = "";

    static (string Name, Func<Task> Start)[] Kinds() =>
    [
        ("first run", () => Outer(resumes: false)),
        ("resumed", () => Outer(resumes: true)),
        ("resumed caller", () => AfterCallee().AsTask()),
        ("generic", () => new Parking().Generic("text")),
        ("lambda", async () => { await new OnNewThread(); Park(); }),
        ("forwarded", () => CallsForwarder()),
    ];

    /// <summary>Says [{name, line}]: each thread, and the line on which it called Park.</summary>
    public static string EveryKind(string round) => "[" + string.Join(',', Kinds().Select(kind =>
    {
        threadName = $"{round}: {kind.Name}";
        new Thread(() => kind.Start()) { IsBackground = true }.Start();
        Parked.Wait();
        return description;
    })) + "]";

    /// <summary>Calls each until the JIT has had time to optimize it.</summary>
    public static void Warm()
    {
        threadName = null;
        for (int round = 0; round < 4; round++, Thread.Sleep(150))
            for (int i = 0; i < 40; i++)
                Task.WaitAll(Kinds().Select(kind => kind.Start()));
    }

    [MethodImpl(Own)]
    static int Park([CallerLineNumber] int line = 0)
    {
        if ((Thread.CurrentThread.Name = threadName) is null)
            return line;
        description = $$"""{"name":"{{threadName}}","line":{{line}}}""";
        Parked.Release();
        Thread.Sleep(Timeout.Infinite);
        return line;
    }

    [MethodImpl(Own)]
    static async Task<int> Outer(bool resumes) => await Inner(resumes) + 1;

    [MethodImpl(Own)]
    static async Task<int> Inner(bool resumes)
    {
        if (resumes)
            await new OnNewThread();
        Park();
        return 1;
    }

    [MethodImpl(Own)]
    static async Task Suspends() => await new OnNewThread();

    [MethodImpl(Own)]
    static async ValueTask<int> AfterCallee()
    {
        await Suspends();
        Park();
        return 1;
    }

    [MethodImpl(Own)]
    async Task<T> Generic<T>(T value)
    {
        await new OnNewThread();
        Park();
        return value;
    }

    [MethodImpl(Own)]
    static async Task<int> CallsForwarder() => await Forwarder() + 1;

    [MethodImpl(Own)]
    static Task<int> Forwarder() => Task.FromResult(Park());

    readonly struct OnNewThread : INotifyCompletion
    {
        public OnNewThread GetAwaiter() => this;
        public bool IsCompleted => false;
        public void GetResult() { }
        public void OnCompleted(Action next) => new Thread(() => next()) { IsBackground = true }.Start();
    }
}
