using System.Diagnostics;
using System.Linq.Expressions;
using System.Runtime.CompilerServices;
using System.Runtime.ExceptionServices;

public class Row { public long Id; }

public static class Program
{
    static readonly ManualResetEventSlim never = new();
    static object? sink;

    static void Main() => Harness.Commands.Serve(typeof(Program));

    // Exceptions

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int ReadAge() => int.Parse("old") + 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int ReadSize() => int.Parse("large") + 1;

    public static string ParseBadly()
    {
        using Activity activity = new Activity("parse").Start();
        foreach (Func<int> read in new[] { ReadAge, ReadSize, ReadSize })
            try { read(); }
            catch (FormatException) { }
        return activity.TraceId.ToString();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static ExceptionDispatchInfo? Keep()
    {
        try { ReadAge(); }
        catch (Exception caught) { return ExceptionDispatchInfo.Capture(caught); }
        return null;
    }

    public static void Shield()
    {
        try { Keep()!.Throw(); }
        catch (FormatException) { }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Fail() => throw new InvalidOperationException("the last");

    static async Task FailLater()
    {
        await Task.Yield();
        Fail();
    }

    static async void FailUnawaited() => await FailLater();

    public static void Die(string where)
    {
        if (where == "main")
            Fail();
        else if (where == "thread")
            new Thread(Fail).Start();
        else
            FailUnawaited();
    }

    // Stacks

    [MethodImpl(MethodImplOptions.NoInlining)]
    static bool Block(CountdownEvent arrived) => arrived.Signal() | never.Wait(-1);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static bool WriteLedger(CountdownEvent arrived) => !Block(arrived);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static bool WriteAudit(CountdownEvent arrived) => !Block(arrived);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static bool Reserve(CountdownEvent arrived) => !WriteLedger(arrived);

    [MethodImpl(MethodImplOptions.AggressiveOptimization | MethodImplOptions.NoInlining)]
    static void OneWay(CountdownEvent arrived) => sink = Reserve(arrived);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static bool Choose(CountdownEvent arrived) => arrived.InitialCount > 0 ? WriteAudit(arrived) : WriteLedger(arrived);

    [MethodImpl(MethodImplOptions.AggressiveOptimization | MethodImplOptions.NoInlining)]
    static void TwoWays(CountdownEvent arrived) => sink = Choose(arrived);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void ThroughGeneratedCode(Func<ManualResetEventSlim, bool> wait) => sink = wait(never);

    public static void Park()
    {
        Expression<Func<ManualResetEventSlim, bool>> wait = signal => !signal.Wait(-1, CancellationToken.None);
        Func<ManualResetEventSlim, bool> compiled = wait.Compile();
        var arrived = new CountdownEvent(2);
        var bodies = new Dictionary<string, ThreadStart>
        {
            ["one"] = () => OneWay(arrived), ["two"] = () => TwoWays(arrived), ["generated"] = () => ThroughGeneratedCode(compiled),
        };
        foreach ((string name, ThreadStart body) in bodies)
        {
            var thread = new Thread(body) { Name = name, IsBackground = true };
            thread.Start();
            SpinWait.SpinUntil(() => thread.ThreadState.HasFlag(System.Threading.ThreadState.WaitSleepJoin));
        }
        arrived.Wait();
    }

    // Allocations

    /// <summary>120 MB of each, in a rhythm that samples at fixed distances fall in step with.</summary>
    public static void AllocateInStep()
    {
        for (int i = 0; i < 2000; i++)
        {
            sink = new byte[60_000];
            for (int j = 0; j < 2500; j++)
                sink = new Row();
        }
    }
}
