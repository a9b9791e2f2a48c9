using System.Runtime.CompilerServices;

/// <summary>Each file adds commands, which hand values to the methods of Probe.</summary>
public static partial class Program
{
    static void Main() => Harness.Commands.Serve(typeof(Program));
}

public static partial class Probe
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Show<T>(string label, T shown) { }
}
