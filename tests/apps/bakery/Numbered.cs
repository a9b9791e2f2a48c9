using System.Diagnostics;
using Npgsql;

namespace Bakery;

/// <summary>Requests that put their own number in every step, and try hard to be confused with each other.</summary>
public static class Numbered
{
    static readonly object Lock = new();
    static TaskCompletionSource gathered = new();
    static int arrived;
    static TaskCompletionSource leftoverMayGoOn = new();
    static Task leftover = Task.CompletedTask;

    public static void Map(IEndpointRouteBuilder routes)
    {
        routes.MapGet("/work/{number:int}", Work);
        routes.MapGet("/leave/{number:int}", Leave);
        routes.MapGet("/resume/{number:int}", Resume);
    }

    /// <summary>
    /// Waits for that many requests. The last to come runs the continuations of all the others on its
    /// own thread, in the middle of its own work.
    /// </summary>
    static Task GatherAsync(int count)
    {
        TaskCompletionSource mine;
        lock (Lock)
        {
            mine = gathered;
            if (++arrived < count)
                return mine.Task;
            (gathered, arrived) = (new(), 0);
        }
        mine.SetResult();
        return mine.Task;
    }

    /// <summary>Returns the request's trace id.</summary>
    static async Task<string> Work(ILoggerFactory logs, int number, int together = 1)
    {
        ILogger log = logs.CreateLogger("Numbered");
        log.LogInformation("Request {Number} begins", number);
        await GatherAsync(together);
        await Outside.AskAsync("SELECT $1 AS awaited", number);
        await Task.Run(async () =>
        {
            log.LogInformation("Request {Number} is in a task", number);
            await Outside.Neighbour.GetStringAsync($"/echo/{number}").ConfigureAwait(false);
            AskBlocking($"SELECT {number} AS blocking");
        });
        await Task.WhenAll(Outside.AskAsync("SELECT $1 AS parallel", number), Outside.AskAsync("SELECT $1 AS parallel", number));
        try
        {
            await FailAsync(number);
        }
        catch (InvalidOperationException)
        {
            log.LogWarning("Request {Number} ends", number);
        }
        return Activity.Current?.TraceId.ToString() ?? "none";
    }

    static void AskBlocking(string sql)
    {
        using NpgsqlConnection connection = Blocking.OpenConnection();
        using var command = new NpgsqlCommand(sql, connection);
        command.ExecuteScalar();
    }

    /// <summary>A thread that waited for the shared pool could starve those that hold its connections.</summary>
    static readonly NpgsqlDataSource Blocking = NpgsqlDataSource.Create(Outside.Setting("Postgres"));

    static async Task FailAsync(int number)
    {
        await Task.Yield();
        throw new InvalidOperationException($"Request {number} fails");
    }

    /// <summary>Leaves work behind, which goes on in the middle of the next request.</summary>
    static void Leave(int number)
    {
        Task resumed = (leftoverMayGoOn = new()).Task;
        leftover = Task.Run(async () =>
        {
            await resumed;
            await Outside.AskAsync("SELECT $1 AS leftover", number);
        });
    }

    static async Task Resume(int number)
    {
        leftoverMayGoOn.SetResult();
        await leftover;
        await Outside.AskAsync("SELECT $1 AS resumed", number);
    }
}
