using System.Collections.Concurrent;
using System.Runtime.CompilerServices;

namespace Memory;

public static class Waits
{
    static readonly SemaphoreSlim Gate = new(0);
    static readonly TaskCompletionSource Never = new(TaskCreationOptions.RunContinuationsAsynchronously);
    static readonly List<Task> Started = [];

    /// <summary>The line at which each method waits.</summary>
    public static readonly ConcurrentDictionary<string, int> Lines = [];

    static T Here<T>(T awaited, [CallerMemberName] string method = "", [CallerLineNumber] int line = 0)
    {
        Lines[method] = line;
        return awaited;
    }

    public static void Start()
    {
        Started.AddRange(Enumerable.Range(1, 20).Select(id => Checkout(id, "hunter" + 2)));
        Started.AddRange([Both(), Consume(), CallPooled(), Captured(5), GetPassword(), SetPassword("hunter" + 3), SetSecret("hunter" + 4), Outer(), Finished()]);
        Started[^1].Wait();
        SpinWait.SpinUntil(() => Lines.Count == 16);
    }

    public static void Release()
    {
        Gate.Release(20);
        Never.SetResult();
        Task.WaitAll([.. Started]);
    }

    static async Task Checkout(int id, string password)
    {
        int total = id * 100;
        await Task.CompletedTask;
        {
            int early = id + 1;
            await Task.CompletedTask;
            total += early;
        }
        await Here(Reserve($"order-{id}"));
        int late = total + 1;
        await Task.CompletedTask;
        GC.KeepAlive((late, password));
    }

    static async Task<int> Reserve(string name)
    {
        string token = "hunter" + name.Length;
        await Here(Gate.WaitAsync());
        return name.Length + token.Length;
    }

    static async Task Both() => await Here(Task.WhenAll(Half(), Half()));
    static async Task Half() => await Here(Never.Task).ConfigureAwait(false);

    static async Task Consume()
    {
        await foreach (int item in Here(Produce()))
            GC.KeepAlive(item);
    }

    static async IAsyncEnumerable<int> Produce()
    {
        yield return 1;
        await Here(Never.Task);
    }

    static async Task CallPooled() => await Here(Pooled());

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder))]
    static async ValueTask Pooled() => await Here(Never.Task);

    static async Task Captured(int count)
    {
        Action bump = () => count++;
        bump();
        await Here(Task.Run(async () => await Inner(count)));
        bump();
    }

    static async Task Inner(int count) => await Here(Never.Task);

    static async Task<string> GetPassword()
    {
        string found = "hunter" + Lines.Count;
        await Here(Never.Task);
        return found;
    }

    static async Task SetPassword(string value)
    {
        await Here(Never.Task);
        GC.KeepAlive(value);
    }

    static async Task SetSecret(string value)
    {
        await Here(Never.Task);
        GC.KeepAlive(() => value);
    }

    /// <summary>Each of the two awaits the other.</summary>
    public static void StartCycle()
    {
        var gate = new TaskCompletionSource();
        Task[] pair = new Task[2];
        pair[0] = Ping(gate.Task, pair);
        pair[1] = Pong(pair[0]);
        Started.Add(pair[0]);
        gate.SetResult();
    }

    static async Task Ping(Task gate, Task[] pair)
    {
        await gate;
        await Here(pair[1]);
    }

    static async Task Pong(Task ping) => await Here(ping);

    /// <summary>Built as runtime-async, these two share one task.</summary>
    static async Task<int> Outer() => Here(1) + await Direct();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static async Task<int> Direct()
    {
        await Here(Never.Task);
        return 2;
    }

    static async Task Finished() => await Here(Task.Delay(1));
}
