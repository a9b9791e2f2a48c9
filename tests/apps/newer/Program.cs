using System.Runtime.CompilerServices;

/// <summary>Passes values whose reading depends on constants of the runtime's own.</summary>
public static class Newer
{
    static void Main() => Harness.Commands.Serve(typeof(Newer));

    public static int Pass()
    {
        var map = new Dictionary<string, int> { ["removed"] = 1, ["kept"] = 2 };
        map.Remove("removed");
        return Take("text", map, new[] { 1, 2, 3 }.AsMemory(1), Task.FromResult(7));
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Take(string text, Dictionary<string, int> map, Memory<int> memory, Task<int> task) =>
        text.Length + map.Count + memory.Length + task.Result;
}
