using System.Runtime.CompilerServices;
using static Continuations.Program;

namespace Continuations;

/// <summary>Each public method but the last two catches one exception of Fail, on the line that it notes.</summary>
static class Throwing
{
    const MethodImplOptions Own = MethodImplOptions.NoInlining;

    [MethodImpl(Own)]
    static async Task Fail(bool suspends = true)
    {
        if (suspends)
            await Task.Yield();
        throw new TimeoutException($"line {Here()}");
    }

    [MethodImpl(Own)]
    static async Task Pass() => await Fail();

    public static async Task AcrossAwaits()
    {
        try { await Pass(); }
        catch (FormatException) { }
        catch (TimeoutException) { Here(); }
    }

    public static async Task WithoutSuspending()
    {
        try { await Fail(suspends: false); }
        catch (TimeoutException) { Here(); }
    }

    public static async Task FromAStoredTask()
    {
        Task stored = Fail();
        await Task.WhenAny(stored);
        try { await stored; }
        catch (Exception) { Here(); }
    }

    public static Task InSynchronousCode()
    {
        try { Fail(suspends: false).GetAwaiter().GetResult(); }
        catch (TimeoutException) { Here(); }
        return Task.CompletedTask;
    }

    sealed class Resource : IAsyncDisposable
    {
        public async ValueTask DisposeAsync() => await Task.Yield();
    }

    [MethodImpl(Own)]
    static async Task Use()
    {
        await using var resource = new Resource();
        await Fail();
    }

    public static async Task PastAwaitUsing()
    {
        try { await Use(); }
        catch (TimeoutException) { Here(); }
    }

    [MethodImpl(Own)]
    static async Task CleanUp()
    {
        try { await Fail(); }
        finally { await Task.Yield(); }
    }

    public static async Task PastAFinallyThatAwaits()
    {
        try { await CleanUp(); }
        catch { Here(); }
    }

    public static async Task InACatchThatAwaits()
    {
        try { await Fail(); }
        catch (TimeoutException) { Here(); await Task.Yield(); }
    }

    public static async Task InABareCatchThatAwaits()
    {
        try { await Fail(); }
        catch { Here(); await Task.Yield(); }
    }

    [MethodImpl(Own)]
    static async Task Rethrow()
    {
        try { await Fail(); }
        catch (TimeoutException) { await Task.Yield(); throw; }
    }

    public static async Task PastARethrowAfterAnAwait()
    {
        try { await Rethrow(); }
        catch (TimeoutException) { Here(); }
    }

    [MethodImpl(Own)]
    static async Task StartAndCatchAnother(TaskCompletionSource<Task> started)
    {
        try { started.SetResult(Fail(suspends: false)); await Task.Yield(); }
        catch (TimeoutException) { }
    }

    /// <summary>The exception goes into a task that nobody awaits, so no catch in the source sees it.</summary>
    public static Task Nowhere() => StartAndCatchAnother(new());

    public static async Task NowhereAfterSuspending() => await Task.WhenAny(Pass());
}
