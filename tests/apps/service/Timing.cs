using System.Diagnostics;
using System.Runtime;

namespace Harness;

/// <summary>
/// Times a request that has the header X-Timed: how long it took, and how much of that the JIT spent
/// compiling on the threads that ran it, while they ran it.
/// </summary>
public sealed class Timing
{
    static readonly AsyncLocal<Timing?> Current = new(OnSwitch);
    [ThreadStatic] static long compiledAtSwitch;
    public static volatile Timing? Last;

    long elapsedTicks, compilingTicks;

    public static Task PassAsync(HttpContext context, RequestDelegate next) =>
        context.Request.Headers.ContainsKey("X-Timed") ? TimeAsync(context, next) : next(context);

    static async Task TimeAsync(HttpContext context, RequestDelegate next)
    {
        var timing = new Timing();
        long start = Stopwatch.GetTimestamp();
        Current.Value = timing;
        try
        {
            await next(context);
        }
        finally
        {
            Current.Value = null;
            timing.elapsedTicks = Stopwatch.GetElapsedTime(start).Ticks;
            Last = timing;
        }
    }

    static void OnSwitch(AsyncLocalValueChangedArgs<Timing?> change)
    {
        long compiled = JitInfo.GetCompilationTime(currentThread: true).Ticks;
        if (change.PreviousValue is { } left)
            Interlocked.Add(ref left.compilingTicks, compiled - compiledAtSwitch);
        compiledAtSwitch = compiled;
    }

    public string ToJson() => $$"""{"elapsed_ns":{{100 * elapsedTicks}},"compiling_ns":{{100 * compilingTicks}}}""";
}
