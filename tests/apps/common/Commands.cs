using System.Globalization;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace Harness;

/// <summary>The app's side of tests/support/app.h.</summary>
public static class Commands
{
    /// <summary>
    /// Says "ready", then answers each line of input with one line, until the input ends. The line
    /// "Name 1 text" calls that public static method of <paramref name="commands"/>. The answer is
    /// its result, awaited if it is a task, or "ok" if it has none. An exception ends the app.
    /// </summary>
    public static void Serve(Type commands)
    {
        Console.WriteLine($"ready {Environment.Version.Major}");
        while (Console.ReadLine() is { } line)
        {
            Console.WriteLine(Answer(commands, line.Split(' ')).ReplaceLineEndings("\\n"));
            WipeStack();
        }
    }

    /// <summary>Reflection's caches are ours and not the app's, so no stale word is to keep them in a count of the heap.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void WipeStack()
    {
        Span<byte> below = stackalloc byte[8192];
        Volatile.Write(ref below[0], 0);
    }

    static string Answer(Type commands, string[] words)
    {
        MethodInfo method = commands.GetMethod(words[0], BindingFlags.Public | BindingFlags.Static)
            ?? throw new MissingMethodException(commands.Name, words[0]);
        object[] arguments = method.GetParameters()
            .Select((p, i) => Convert.ChangeType(words[i + 1], p.ParameterType, CultureInfo.InvariantCulture))
            .ToArray();
        object? result = method.Invoke(null, BindingFlags.DoNotWrapExceptions, null, arguments, null);
        if (result is Task task)
        {
            task.GetAwaiter().GetResult();
            result = method.ReturnType.GetProperty("Result")?.GetValue(task);
        }
        return result is null ? "ok" : Convert.ToString(result, CultureInfo.InvariantCulture)!;
    }
}
