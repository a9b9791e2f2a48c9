using System.Runtime.CompilerServices;
using System.Text.Json.Nodes;

namespace Logged;

record struct Pair(int Number, string Text);

class Failure(string message) : Exception(message);

class Resource(int number) : IDisposable, IAsyncDisposable
{
    public readonly int Number = number;
    public void Dispose() { }
    public ValueTask DisposeAsync() => new(Driver.Pause());
}

/// <summary>Knows the value of each variable of the generated methods, by its id, and notes them at each line.</summary>
static class Log
{
    static readonly Dictionary<int, object?> values = [];
    static Random random = new();
    static Failure? lastFailure;

    /// <summary>Null while nothing is to be noted.</summary>
    public static JsonArray? Marks;
    /// <summary>The index of the mark at which the latest call has returned or thrown.</summary>
    public static int LastExit;
    /// <summary>Of those that a generated method has thrown itself.</summary>
    public static int FailureCount;

    public static void Restart(JsonArray? marks) => (Marks, random, FailureCount) = (marks, new Random(1), 0);

    /// <param name="variables">"name:id:1" for each that is definitely assigned, and with 0 for the others.</param>
    public static void At(string variables, [CallerLineNumber] int line = 0)
    {
        if (Marks is null)
            return;
        JsonObject assigned = [];
        JsonArray sure = [];
        foreach (string[] words in variables.Split(' ').Select(variable => variable.Split(':')))
        {
            if (values.TryGetValue(int.Parse(words[1]), out object? value))
                assigned[words[0]] = Spell(value);
            if (words[2] == "1")
                sure.Add((JsonNode)words[0]);
        }
        Marks.Add(new JsonObject { ["line"] = line, ["assigned"] = assigned, ["sure"] = sure });
        if (Marks.Count % 200 == 0)
            GC.Collect(0);
    }

    public static void Exit(string variables, [CallerLineNumber] int line = 0)
    {
        LastExit = Marks?.Count ?? 0;
        At(variables, line);
    }

    static JsonNode? Spell(object? value) => value switch
    {
        null => null,
        int number => number,
        long number => number,
        string text => text,
        int[] items => new JsonArray(items.Select(item => Spell(item)).ToArray()),
        Pair pair => new JsonObject { ["Number"] = pair.Number, ["Text"] = pair.Text },
        Resource resource => new JsonObject { ["Number"] = resource.Number },
        Failure failure => new JsonObject { ["Message"] = failure.Message },
        _ => new JsonObject(),
    };

    public static T Set<T>(int id, T value)
    {
        values[id] = value;
        return value;
    }

    public static void Forget(int id) => values.Remove(id);
    public static void Caught(int id) => Set(id, lastFailure);

    public static T New<T>(int id)
    {
        int number = 1 + random.Next(1_000_000);
        object value = typeof(T) == typeof(string) ? $"t{number}"
            : typeof(T) == typeof(long) ? (long)number << 20
            : typeof(T) == typeof(Pair) ? new Pair(number, $"p{number}")
            : typeof(T) == typeof(Resource) ? new Resource(number) : (object)number;
        return Set(id, (T)value);
    }

    public static bool Out<T>(int id, out T variable)
    {
        variable = New<T>(id);
        return true;
    }

    public static ref int Cell(int id) => ref new[] { New<int>(id) }[0];

    public static void Fill(int id, Span<int> span)
    {
        span.Fill(New<int>(id));
        Set(id, span.ToArray());
    }

    public static IEnumerable<int> Each(int id) => Enumerable.Range(0, 2).Select(_ => New<int>(id));

    /// <summary>The value for one of two patterns. The other's variable stays unassigned.</summary>
    public static object Either(int numberId, int textId)
    {
        Forget(numberId);
        Forget(textId);
        return Flip() ? New<int>(numberId) : New<string>(textId);
    }

    public static bool OneIn(int count) => random.Next(count) == 0;
    public static bool Flip() => OneIn(2);

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Use<T>(T value) { }
    public static void Use(Span<int> value) { }

    public static Failure Failure()
    {
        FailureCount++;
        return NewFailure();
    }

    public static void Fail() => throw NewFailure();

    /// <summary>Its message is the index of its line's mark.</summary>
    static Failure NewFailure() => lastFailure = new Failure($"{Marks?.Count - 1}");
}
