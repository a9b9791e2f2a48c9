// Runs the methods that tests/apps/logged_generator wrote, always in the same way and on one thread.
using System.Runtime;
using System.Text.Json.Nodes;

namespace Logged;

public static class Driver
{
    const int Rounds = 2;
    static readonly Queue<TaskCompletionSource> paused = [];

    static void Main() => Harness.Commands.Serve(typeof(Driver));

    /// <summary>Writes what was noted at each line, and which of those marks ended each call of a `Returns`.</summary>
    public static void Run(string path)
    {
        JsonArray marks = [], exits = [];
        CallAll(marks, exits);
        File.WriteAllText(path, new JsonObject { ["marks"] = marks, ["exits"] = exits, ["failures"] = Log.FailureCount }.ToJsonString());
    }

    /// <summary>Until the JIT has nothing more to improve.</summary>
    public static void WarmUp()
    {
        for (int quietRounds = 0; quietRounds < 5; Thread.Sleep(20))
        {
            long compiled = JitInfo.GetCompiledMethodCount();
            CallAll(null, []);
            quietRounds = JitInfo.GetCompiledMethodCount() == compiled ? quietRounds + 1 : 0;
        }
    }

    static void CallAll(JsonArray? marks, JsonArray exits)
    {
        Log.Restart(marks);
        for (int call = 0; call < Rounds * Calls.All.Length; call++)
        {
            (string name, Action start) = Calls.All[call / Rounds];
            try
            {
                start();
            }
            catch (Failure)
            {
            }
            if (name == "Returns")
                exits.Add((JsonNode)Log.LastExit);
        }
    }

    internal static Task Pause()
    {
        if (Log.OneIn(3))
            return Task.CompletedTask;
        var source = new TaskCompletionSource();
        paused.Enqueue(source);
        return source.Task;
    }

    internal static void Finish(int result) { }
    internal static void Finish(ValueTask<int> task) => Finish(task.AsTask());

    internal static void Finish(Task task)
    {
        while (paused.TryDequeue(out var source))
            source.SetResult();
        task.GetAwaiter().GetResult();
    }

    /// <summary>It may stop early, so that Dispose runs the `finally` blocks.</summary>
    internal static void Finish(IEnumerable<int> items) => _ = items.Any(_ => Log.OneIn(6));

    internal static void Finish(IAsyncEnumerable<int> items) => Finish(Consume(items));

    static async Task Consume(IAsyncEnumerable<int> items)
    {
        await foreach (int _ in items)
            if (Log.OneIn(6))
                break;
    }
}
