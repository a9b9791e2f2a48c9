using System.Diagnostics;

namespace Harness;

/// <summary>The service that the bakery calls.</summary>
public static class Server
{
    static TaskCompletionSource released = new();
    static int holding;

    public static int Holding => Volatile.Read(ref holding);
    public static void Release() => Interlocked.Exchange(ref released, new()).SetResult();

    public static WebApplication Start()
    {
        WebApplicationBuilder builder = WebApplication.CreateSlimBuilder();
        builder.Logging.ClearProviders();
        builder.WebHost.UseUrls("http://127.0.0.1:0");
        WebApplication app = builder.Build();
        app.Run(ReplyAsync);
        app.Start();
        return app;
    }

    static async Task ReplyAsync(HttpContext context)
    {
        switch (context.Request.Path.Value!.Split('/')[1..])
        {
            case ["echo", string text]:
                await context.Response.WriteAsync(text);
                break;
            case ["status", string status]:
                context.Response.StatusCode = int.Parse(status);
                break;
            case ["redirect"]:
                context.Response.Redirect("/echo/moved");
                break;
            case ["headers"]:
                await context.Response.WriteAsync(string.Join("; ", context.Request.Headers.Select(h => $"{h.Key}: {h.Value}").Order()));
                break;
            case ["slow", string milliseconds]:
                await DelayAsync(int.Parse(milliseconds));
                break;
            case ["hold"]:
                await HoldAsync(context.RequestAborted);
                break;
            default:
                context.Abort();
                break;
        }
    }

    /// <summary>A timer counts in ticks of several milliseconds, and so may fire early.</summary>
    static async Task DelayAsync(int milliseconds)
    {
        for (var waited = Stopwatch.StartNew(); waited.ElapsedMilliseconds < milliseconds;)
            await Task.Delay(Math.Max(1, milliseconds - (int)waited.ElapsedMilliseconds));
    }

    static async Task HoldAsync(CancellationToken aborted)
    {
        Task release = released.Task;
        Interlocked.Increment(ref holding);
        await Task.WhenAny(release, Task.Delay(Timeout.Infinite, aborted));
        Interlocked.Decrement(ref holding);
    }
}
