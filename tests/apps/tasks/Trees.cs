using System.Diagnostics;
using System.Threading.Channels;
using System.Threading.Tasks.Dataflow;

namespace Tasks;

/// <summary>Roots whose work runs elsewhere, or on whose threads the work of others runs.</summary>
public static class Trees
{
    static TaskCompletionSource<int> gate = new();
    static Source<int> source = new(), unflowed = new();
    static CancellationTokenSource cancel = new();
    static long waitedNs;

    static int Leaf() => 1;
    static int Shared() => 1;

    /// <summary>Answers with the time that the root's query waited, if it has one.</summary>
    public static string Run(string name)
    {
        (gate, source, cancel, waitedNs) = (new(), new(), new(), 0);
        Task task = name switch
        {
            "Handle" => Handle(),
            "Offload" => Offload(),
            "Spread" => Task.FromResult(Spread()),
            "Queue" => Queue(),
            "Launch" => Launch()[0],
            "Post" => Task.FromResult(Post(Block())),
            "Recover" => Recover(),
            _ => Strangers(),
        };
        if (name is "Handle" or "Recover" or "Launch")
        {
            long start = Stopwatch.GetTimestamp();
            Thread.Sleep(50);
            waitedNs = Stopwatch.GetTimestamp() - start;
            gate.SetResult(1);
        }
        if (name == "Signal")
            Signal();
        task.Wait();
        return $"{waitedNs}";
    }

    public static async Task<int> Handle() => await Query().ConfigureAwait(false) + Leaf();
    static Task<int> Query() => gate.Task.ContinueWith(task => task.Result);

    public static async Task<int> Recover()
    {
        try { await Fail(); }
        catch (FormatException) { Leaf(); }
        finally { await Pause().ConfigureAwait(false); }
        return await (waitedNs > 0 ? Step() : Handle()) + Shared();
    }

    static async Task Fail() => throw new FormatException($"{await gate.Task + Leaf()}");
    static async ValueTask Pause() => await Task.Yield();

    public static async Task<int> Offload() =>
        await Task.Run(() => Leaf() + Task.Run(Shared).Result) + await Task.Run(async () => await Step());

    static async Task<int> Step()
    {
        await Task.Yield();
        return Leaf();
    }

    public static int Spread() => Parallel.For(0, 500, _ => Leaf()).IsCompleted ? 1 : 0;

    /// <summary>A bare work item carries nothing that would show whose it is.</summary>
    public static Task Queue()
    {
        ThreadPool.QueueUserWorkItem(_ => gate.SetResult(Leaf()));
        return gate.Task;
    }

    /// <summary>Its work begins a root only once this has returned.</summary>
    public static Task[] Launch() => [Task.Run(async () => await gate.Task + Spread())];

    static ActionBlock<int> Block() => new(_ => Shared());

    /// <summary>The block's task is started here, and would serve any other request too.</summary>
    public static int Post(ActionBlock<int> block)
    {
        block.Post(Shared());
        block.Complete();
        block.Completion.Wait();
        return 0;
    }

    /// <summary>Each stranger runs on this thread, and calls what this calls.</summary>
    public static void Signal()
    {
        Shared();
        gate.SetResult(1);
        source.Give(1);
        unflowed.Give(1);
        cancel.Cancel();
        Shared();
    }

    static Task Strangers()
    {
        static async Task OnTask() { await gate.Task; Shared(); await Task.Run(Shared); }
        static async Task OnSource(Source<int> source) { await source.Next(); Shared(); }
        cancel.Token.Register(() => Shared());
        cancel.Token.UnsafeRegister(_ => Shared(), null);
        Task continued = gate.Task.ContinueWith(_ => Shared());
        using (ExecutionContext.SuppressFlow())
            continued = Task.WhenAll(continued, OnTask(), OnSource(unflowed));
        return Task.WhenAll(OnTask(), OnSource(source), continued);
    }

    /// <summary>Request n makes n calls of each kind, and wakes others on its own thread.</summary>
    public static async Task<int> Request(int n, Channel<int> channel)
    {
        int sum = 0;
        for (int i = 0; i < n; i++)
        {
            channel.Writer.TryWrite(1);
            sum += await Task.Run(() => Leaf()) + await Step();
        }
        return sum + Shared();
    }

    public static async Task<int> Crowd(int requests)
    {
        var channel = Channel.CreateUnbounded<int>(new() { AllowSynchronousContinuations = true });
        async Task Consume()
        {
            while (await channel.Reader.WaitToReadAsync())
                while (channel.Reader.TryRead(out _))
                    Shared();
        }
        Task consumer = Consume();
        Task<int[]> all = Task.WhenAll(Enumerable.Range(1, requests).Select(n => Task.Run(() => Request(n, channel))));
        while (await Task.WhenAny(all, Task.Delay(20)) != all)
            GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: true);
        channel.Writer.Complete();
        await consumer;
        return all.Result.Sum();
    }
}
