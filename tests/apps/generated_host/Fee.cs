using System.Diagnostics;
using System.Runtime.CompilerServices;

namespace Generated;

/// <summary>What the tests probe. Given Ask, each of these says whether it was inlined.</summary>
public static class Fee
{
    public const int Ask = int.MinValue, Inlined = -1001, Called = -1002;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static int Of(int value) => value == Ask ? 0 - Where(nameof(Of)) : value + 1;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static int Outer(int value) => value == Ask ? 0 - Where(nameof(Outer)) : Of(value);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static int OfAny<T>(T tag, int value) => value == Ask ? 0 - Where(nameof(OfAny)) : value + 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Apart(int value) => value + 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Where(string name) => new StackFrame(1).GetMethod()?.Name == name ? -Called : -Inlined;
}
