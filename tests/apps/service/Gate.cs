namespace Harness;

/// <summary>Holds requests back, so that a test can read counts that stand still under load.</summary>
public static class Gate
{
    static readonly object Lock = new();
    static TaskCompletionSource? opened;
    static int working;

    public static async Task PassAsync(HttpContext context, RequestDelegate next)
    {
        while (TryEnter() is { } closed)
            await closed;
        try
        {
            await next(context);
        }
        finally
        {
            EndWork();
        }
    }

    /// <summary>Returns null once the request is counted, or else what to wait for.</summary>
    static Task? TryEnter()
    {
        lock (Lock)
        {
            if (opened is null)
                working++;
            return opened?.Task;
        }
    }

    /// <summary>For work that a request leaves behind.</summary>
    public static void BeginWork()
    {
        lock (Lock)
            working++;
    }

    public static void EndWork()
    {
        lock (Lock)
        {
            if (--working == 0)
                Monitor.PulseAll(Lock);
        }
    }

    /// <summary>Returns once nothing is at work.</summary>
    public static void Close()
    {
        lock (Lock)
        {
            opened ??= new TaskCompletionSource(TaskCreationOptions.RunContinuationsAsynchronously);
            while (working > 0)
                Monitor.Wait(Lock);
        }
    }

    public static void Open()
    {
        lock (Lock)
        {
            opened?.SetResult();
            opened = null;
        }
    }
}
