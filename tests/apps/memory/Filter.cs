using System.Runtime.InteropServices;

namespace Memory;

public static class Filter
{
    [DllImport("libc")] static extern int prctl(int option, long a, long b, long c, long d);
    [DllImport("libc")] static extern long syscall(long number, long a, long b, long[] c);

    /// <summary>A seccomp filter that kills the app for a clone with no flags, and lets threads start.</summary>
    public static long KillOnCopy()
    {
        const int noNewPrivileges = 38, setFilter = 1, allThreads = 1;
        const ulong load = 0x20, jumpIfEqual = 0x15, answer = 0x06, firstArgument = 16;
        (long seccomp, ulong clone) = RuntimeInformation.ProcessArchitecture == Architecture.Arm64 ? (277, 220u) : (317, 56u);
        ulong[] steps = GC.AllocateArray<ulong>(6, pinned: true);
        steps[0] = load;
        steps[1] = jumpIfEqual | 3UL << 24 | clone << 32;
        steps[2] = load | firstArgument << 32;
        steps[3] = jumpIfEqual | 1UL << 24;
        steps[4] = answer | 0x80000000UL << 32;
        steps[5] = answer | 0x7fff0000UL << 32;
        prctl(noNewPrivileges, 1, 0, 0, 0);
        long result = syscall(seccomp, setFilter, allThreads, [steps.Length, Marshal.UnsafeAddrOfPinnedArrayElement(steps, 0)]);
        GC.KeepAlive(steps);
        return result;
    }
}
