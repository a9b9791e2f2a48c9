using System.Runtime.CompilerServices;

// Loaded in a context of its own, from a folder that also holds Optional.
public static class Plugin
{
    public static bool Taken;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int UsesOptional(int x) => Taken ? Extra.Rate(x) : x + 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int UsesFramework(int x) => Taken ? new Uri("a:b").Port : x + 1;
}
