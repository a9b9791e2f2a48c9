using System.Reflection;
using System.Runtime.CompilerServices;

namespace Continuations;

/// <summary>Methods that the runtime suspends and resumes itself, with no state machine.</summary>
public static class Program
{
    static readonly Dictionary<string, int> Lines = [];

    static void Main() => Harness.Commands.Serve(typeof(Program));

    public static bool IsRuntimeAsync() =>
        typeof(Throwing).GetMethod(nameof(Throwing.AcrossAwaits))!.MethodImplementationFlags
            .HasFlag(MethodImplAttributes.Async);

    public static string ParkEveryKind(string round) => Parking.EveryKind(round);
    public static void Warm() => Parking.Warm();
    public static Task<long> Spin(int ms) => Working.Spin(ms);
    public static long SpinThroughThunks(int ms) => Working.SpinThroughThunks(ms);
    public static Task<long> Suspend(int count) => Working.Suspend(count);
    public static Task Throw(string name) => (Task)typeof(Throwing).GetMethod(name)!.Invoke(null, null)!;
    public static int LineOf(string name) => Lines[name];

    /// <summary>Notes the caller's line under its name.</summary>
    internal static int Here([CallerMemberName] string name = "", [CallerLineNumber] int line = 0)
    {
        lock (Lines)
            return Lines[name] = line;
    }
}
