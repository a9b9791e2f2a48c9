using System.Runtime.CompilerServices;

namespace Generated;

public class Plugin
{
    [MethodImpl(MethodImplOptions.AggressiveOptimization | MethodImplOptions.NoInlining)]
    public static int Charge(int value) => Fee.Of(value);

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Same(int value) => value;
}
