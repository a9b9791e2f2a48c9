using System.Runtime.CompilerServices;

Harness.Commands.Serve(typeof(Script));

/// <summary>Small methods, which runtime-async callers inline.</summary>
public static class Stock
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static async Task<int> Load(int id)
    {
        if (id < 0)
            await Task.Yield();
        return id + 1;
    }

    public static Task<int> Forward(int id) => Load(id);

    public static Task<int> ForwardTwice(int id) => Forward(id);

#pragma warning disable CS1998 // it is async with no await on purpose
    public static async ValueTask<int> Ready(int id) => id + 1;

    public static int Next(int id) => id + 1;
}

public static class Script
{
    static TaskCompletionSource gate = new();
    static Task waiting = Task.CompletedTask;
    static volatile bool stop;
    static volatile int turns;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static async Task<int> Sum(int id) => await Stock.ForwardTwice(id) + await Stock.Ready(id);

    public static async Task<bool> Call(int count)
    {
        bool right = true;
        for (int i = 0; i < count; i++)
            right &= await Sum(i) == 2 * i + 2;
        return right;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static async Task<int> Wait()
    {
        await gate.Task;
        return Stock.Next(turns);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static async Task Loop()
    {
        for (; !stop; turns = Stock.Next(turns))
            await Task.Delay(1);
    }

    /// <summary>Is nearly always on a stack, but is now and then in the heap.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    static async Task Busy()
    {
        for (; !stop; turns = Stock.Next(turns))
            await Work();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static async Task Work()
    {
        await Task.Yield();
        Thread.SpinWait(20_000);
    }

    /// <summary>Is on no stack, and its task does not refer to it while the callee runs.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    static async Task<int> Caller()
    {
        await Block();
        return Stock.Next(turns);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static async Task Block()
    {
        await Task.Yield();
        gate.Task.Wait();
    }

    static async Task Under(Func<Task> work) => await work();

    public static void Start(string name)
    {
        (stop, gate) = (false, new TaskCompletionSource());
        waiting = Under(name switch { "Loop" => Loop, "Busy" => Busy, "Caller" => Caller, _ => Wait });
    }

    public static Task Stop()
    {
        stop = true;
        gate.SetResult();
        return waiting;
    }

    /// <summary>Moves the waiting call, which leaves a copy of it behind.</summary>
    public static void Collect() => GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: true);

    public static void KeepCollecting() => new Thread(() =>
    {
        for (; ; Thread.Sleep(5))
            GC.Collect(0);
    }) { IsBackground = true }.Start();
}
