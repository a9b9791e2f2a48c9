using System.Runtime.CompilerServices;

namespace Cpu;

/// <summary>Methods that are little more than their prologs and epilogs, each with one caller.</summary>
[SkipLocalsInit]
static class Edges
{
    const MethodImplOptions Final = MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization;

    [MethodImpl(Final)]
    public static void Run()
    {
        for (int i = 0; i < 100; i++)
            Work.Sink = Plain(Work.Sink);
    }

    [MethodImpl(Final)]
    static long Plain(long value) => Saving(value, value + 1, value + 2) + 1;

    [MethodImpl(Final)]
    static long Saving(long a, long b, long c) => Roomy(a & 63) * a + b * c;

    unsafe struct Room
    {
        public fixed long Words[100];
    }

    [MethodImpl(Final)]
    static unsafe long Roomy(long index)
    {
        Room room;
        room.Words[index] = Growing(index + 1);
        return room.Words[index & 63];
    }

    [MethodImpl(Final)]
    static unsafe long Growing(long count)
    {
        long* room = stackalloc long[(int)count];
        room[0] = Passing(count);
        return room[count >> 20];
    }

    [MethodImpl(Final)]
    static long Passing(long a) => Leaf(a, a, a, a, a, a, a, a, a, a) + 1;

    [MethodImpl(Final)]
    static long Leaf(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j) => a * j + i;
}
