using System.Diagnostics;
using System.Net;
using System.Net.Sockets;
using System.Runtime.CompilerServices;
using System.Text.Json;
using System.Threading.Channels;
using System.Threading.Tasks.Sources;

namespace Tasks;

public record struct Parcel(byte Size, string Label, long Weight);

/// <summary>A source of the app's own, which can be used again and counts its uses.</summary>
public class Source<T> : IValueTaskSource<T>, IValueTaskSource
{
    ManualResetValueTaskSourceCore<T> core;
    public int Consumed;

    public ValueTask<T> Next() { core.Reset(); return new(this, core.Version); }
    public ValueTask NextPlain() { core.Reset(); return new(this, core.Version); }
    public void Give(T value) => core.SetResult(value);
    public void Fail(Exception error) => core.SetException(error);

    public T GetResult(short token) { Consumed++; return core.GetResult(token); }
    void IValueTaskSource.GetResult(short token) => GetResult(token);
    public ValueTaskSourceStatus GetStatus(short token) => core.GetStatus(token);
    public void OnCompleted(Action<object?> next, object? state, short token, ValueTaskSourceOnCompletedFlags flags) =>
        core.OnCompleted(next, state, token, flags);
}

public sealed class InheritedSource : Source<int>;

/// <summary>Each case says what awaiting its task gave, and between which two times the call lasted.</summary>
public static class Cases
{
    static readonly List<Dictionary<string, object?>> seen = [];

    public static string RunAll()
    {
        seen.Clear();
        RunTasks();
        RunSources();
        return JsonSerializer.Serialize(seen);
    }

    static void RunTasks()
    {
        OfTask("done", () => Task.FromResult(1));
        OfTask("failed already", () => Task.FromException<int>(new FormatException("early")));
        OfTask<int>("throws", () => throw new FormatException("no task"));
        Completed<string>("text", source => source.SetResult("later"));
        Completed<Parcel>("struct", source => source.SetResult(new(3, "box", 1L << 40)));
        Completed<string?>("null result", source => source.SetResult(null));
        Completed<int>("faulted", source => source.SetException([new FormatException("first"), new TimeoutException("second")]));
        Completed<int>("cancelled", source => source.SetCanceled());
        Completed<int>("on another thread", source => Task.Run(() => source.SetResult(8)));

        var gate = new TaskCompletionSource<int>();
        OfTask("async", () => Later(gate.Task), () => gate.SetResult(20));
        gate = new();
        OfTask("cancelled inside", () => Later(gate.Task), () => gate.SetException(new OperationCanceledException("given up")));
        gate = new();
        OfTask("continued", () => gate.Task.ContinueWith(task => task.Result + 1), () => gate.SetResult(300));
        gate = new();
        OfTask("all", () => Task.WhenAll(gate.Task, Task.FromResult(2)), () => gate.SetResult(1));
        gate = new();
        OfTask("run", () => Task.Run(() => gate.Task), () => gate.SetResult(5));
        gate = new();
        Run("no result", () => Box(Forward.Plain("no result", () => gate.Task)), () => gate.SetResult(1));
        var cancel = new CancellationTokenSource();
        Run("delay", () => Box(Forward.Plain("delay", () => Task.Delay(-1, cancel.Token))), cancel.Cancel);

        OfValue("value", () => new ValueTask<Parcel>(new Parcel(1, "bag", 2)));
        Run("empty value", () => Box(Forward.PlainValue("empty value", () => default)));
        gate = new();
        OfValue("value of a task", () => new ValueTask<int>(gate.Task), () => gate.SetResult(6));
    }

    static void RunSources()
    {
        var channel = Channel.CreateUnbounded<string>();
        OfValue("channel", () => channel.Reader.ReadAsync(), () => channel.Writer.TryWrite("letter"));
        OfValue("channel again", () => channel.Reader.ReadAsync(), () => channel.Writer.TryWrite("card"));
        OfValue("closed channel", () => channel.Reader.ReadAsync(), () => channel.Writer.Complete());

        var gate = new TaskCompletionSource<int>();
        OfValue("pooled", () => Pooled(gate.Task), () => gate.SetResult(7));
        gate = new();
        OfValue("pooled fault", () => Pooled(gate.Task), () => gate.SetException(new FormatException("pool")));
        gate = new();
        OfValue("iterator", () => Items(gate.Task).GetAsyncEnumerator().MoveNextAsync(), () => gate.SetResult(1));

        using var listener = new Socket(SocketType.Stream, ProtocolType.Tcp);
        listener.Bind(new IPEndPoint(IPAddress.Loopback, 0));
        listener.Listen();
        using var client = new Socket(SocketType.Stream, ProtocolType.Tcp);
        client.Connect(listener.LocalEndPoint!);
        using Socket server = listener.Accept();
        OfValue("socket", () => client.ReceiveAsync(new byte[9].AsMemory()), () => server.Send(new byte[4]));

        var parcels = new Source<Parcel>();
        OfValue("own source", parcels.Next, () => parcels.Give(new(9, "crate", 4)));
        Run("own plain source", () => Box(Forward.PlainValue("own plain source", parcels.NextPlain)), () => parcels.Give(default));
        var numbers = new InheritedSource();
        OfValue("ready source", () => { ValueTask<int> task = numbers.Next(); numbers.Give(11); return task; });
        Run("as task", () => Box(Forward.Value("as task", numbers.Next).AsTask()), () => numbers.Give(12));
        if (parcels.Consumed != 2 || numbers.Consumed != 2)
            throw new InvalidOperationException("a source was consumed by someone else");
    }

    static async Task<int> Later(Task<int> gate) => await gate + 1;

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    static async ValueTask<int> Pooled(Task<int> gate) => await gate * 2;

    static async IAsyncEnumerable<int> Items(Task<int> gate) { yield return await gate; }

    static void Completed<T>(string name, Action<TaskCompletionSource<T>> finish)
    {
        var source = new TaskCompletionSource<T>();
        OfTask(name, () => source.Task, () => finish(source));
    }

    static void OfTask<T>(string name, Func<Task<T>> start, Action? finish = null) =>
        Run(name, async () => new() { ["return"] = await Forward.Of(name, start) }, finish);

    static void OfValue<T>(string name, Func<ValueTask<T>> start, Action? finish = null) =>
        Run(name, async () => new() { ["return"] = await Forward.Value(name, start).ConfigureAwait(false) }, finish);

    static async Task<Dictionary<string, object?>> Box(Task task) { await task; return []; }
    static async Task<Dictionary<string, object?>> Box(ValueTask task) { await task; return []; }
    static async Task<Dictionary<string, object?>> Box<T>(Task<T> task) => new() { ["return"] = await task };

    static void Run(string name, Func<Task<Dictionary<string, object?>>> call, Action? finish = null)
    {
        long before = Stopwatch.GetTimestamp();
        Task<Dictionary<string, object?>> task = call();
        long returned = Stopwatch.GetTimestamp();
        Thread.Sleep(5);
        long least = finish is null ? 0 : Stopwatch.GetTimestamp() - returned;
        finish?.Invoke();
        Dictionary<string, object?> outcome;
        try
        {
            outcome = task.GetAwaiter().GetResult();
        }
        catch (Exception error)
        {
            outcome = new() { ["exception"] = new { type = error.GetType().FullName, message = error.Message } };
        }
        seen.Add(new() { ["name"] = name, ["outcome"] = outcome, ["least"] = least, ["most"] = Stopwatch.GetTimestamp() - before });
    }
}
