using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

[StructLayout(LayoutKind.Explicit)]
public struct Overlap
{
    [FieldOffset(0)] public string Text;
    [FieldOffset(0)] public int[] Numbers;
}

public unsafe struct Packet { public fixed short Samples[3]; }
public struct Named { public string First, Last; }

public struct Built
{
    public string Held;
    public Built(string label) => Held = label;
}

public static unsafe partial class Probe
{
    public static void Out(string label, out string text, out long number) => (text, number) = ("set", 1);
    public static void Unmap(string label, ref long shown) => Native.munmap(Unsafe.AsPointer(ref shown), Native.Page);
    public static void Pointers(string label, int* data, delegate*<void> code, TypedReference typed) { }
}

static unsafe class Native
{
    public static readonly nuint Page = (nuint)Environment.SystemPageSize;
    public const int None = 0, Read = 1, ReadWrite = 3, Shared = 1, Anonymous = 0x22;

    [DllImport("libc")] public static extern void* mmap(void* at, nuint size, int protection, int flags, int fd, long offset);
    [DllImport("libc")] public static extern int munmap(void* at, nuint size);
    [DllImport("libc")] public static extern int prctl(int option, long a, long b, long c, long d);
    [DllImport("libc")] public static extern long syscall(long number, long a, long b, void* c);

    public static long* Map(int protection, int pages = 1) => (long*)mmap(null, Page * (nuint)pages, protection, Anonymous, -1, 0);

    /// <summary>Between two pages that stay, so that nothing larger is mapped in its place.</summary>
    public static long* MapBetween() => Map(ReadWrite, 3) + Page / sizeof(long);
}

public static unsafe partial class Program
{
    const long Dirt = 0x4141414141414140;

    static Span<T> SpanAt<T>(void* address, int length) => MemoryMarshal.CreateSpan(ref Unsafe.AsRef<T>(address), length);

    public static void ShowUnsafe()
    {
        ShowBadRefs();
        ShowBadSpans();
        ShowFakeObjects();
        ShowOddLayouts();
    }

    static void ShowBadRefs()
    {
        Probe.Ref("null ref", ref Unsafe.NullRef<string>());
        Probe.Ref("null ref and an offset", ref Unsafe.Add(ref Unsafe.NullRef<long>(), 5));
        Probe.Ref("address 1", ref Unsafe.AsRef<string>((void*)1));

        // What follows an array is the next object's header, which a hash code or a lock fills.
        string[] before = ["a"], beforeHashed = ["a"];
        object hashed = new();
        Named[] structs = [default];
        object locked = new();
        hashed.GetHashCode();
        lock (locked)
        {
            Probe.Ref("past an array", ref Unsafe.Add(ref before[0], 1));
            Probe.Ref("past an array, before a hashed object", ref Unsafe.Add(ref beforeHashed[0], 1));
            Probe.Element("result past an array", beforeHashed, 1);
            Probe.Ref("past an array of structs", ref Unsafe.Add(ref structs[0], 1));
            Probe.Ref("end of a span", ref MemoryMarshal.GetReference(structs.AsSpan().Slice(1)));
        }
        GC.KeepAlive(hashed);

        long* dirty = Native.Map(Native.ReadWrite);
        dirty[0] = dirty[1] = dirty[2] = Dirt;
        Probe.Out("out to dirty memory", out Unsafe.AsRef<string>(dirty), out dirty[1]);
        Unsafe.AsRef<Built>(dirty + 2) = new Built("struct constructor");
        long* page = Native.MapBetween();
        *page = 9;
        Probe.Unmap("unmapped by the callee", ref *page);
    }

    [SkipLocalsInit]
    static void ShowBadSpans()
    {
        long* gone = Native.MapBetween();
        Native.munmap(gone, Native.Page);
        Probe.Span("unmapped", SpanAt<byte>(gone, 8));
        Probe.Span("runs into unmapped", SpanAt<long>(gone - 2, 3));
        Probe.Text("protected", SpanAt<char>(Native.Map(Native.None), 8));
        using var empty = File.OpenHandle(Path.GetTempFileName());
        Probe.Span("past the end of a file", SpanAt<byte>(Native.mmap(null, Native.Page, Native.Read, Native.Shared, (int)empty.DangerousGetHandle(), 0), 8));

        void* freed = NativeMemory.Alloc(64);
        NativeMemory.Free(freed);
        Probe.Span("freed", SpanAt<long>(freed, 8));
        long* stack = stackalloc long[] { Dirt, 1, -8 };
        Probe.Span("dirty stack", SpanAt<string>(stack, 3));
        Probe.Span("endless", SpanAt<byte>(stack, int.MaxValue));
    }

    static void ShowFakeObjects()
    {
        long* table = Native.Map(Native.ReadWrite);
        for (int i = 0; i < 16; i++)
            table[i] = (long)table;
        long* fake = table + 32;
        long reference = (long)fake;
        fake[0] = (long)table;
        Probe.Ref("fake type", ref Unsafe.AsRef<object>(&reference));

        fake[0] = typeof(Node).TypeHandle.Value;
        fake[1] = fake[2] = Dirt;
        Probe.Ref("fake object", ref Unsafe.AsRef<object>(&reference));

        fake[0] = typeof(string[]).TypeHandle.Value;
        fake[1] = int.MaxValue;
        Probe.Ref("fake array", ref Unsafe.AsRef<object>(&reference));
    }

    static void ShowOddLayouts()
    {
        Probe.Show("overlap", new Overlap { Text = "both" });
        Packet packet = default;
        packet.Samples[2] = 3;
        Probe.Show("fixed buffer", packet);
        Probe.Show("two dimensions", new[,] { { "a", "b" }, { "c", "d" } });
        Array bounded = Array.CreateInstance(typeof(string), [2], [5]);
        bounded.SetValue("five", 5);
        Probe.Show("lower bound", bounded);
        Probe.Show<object>("pointer array", new void*[] { (void*)0x10, (void*)Dirt });
        int number = 1;
        Probe.Pointers("pointers", (int*)0x20, (delegate*<void>)0x30, __makeref(number));
    }

    /// <summary>Makes process_vm_readv fail on this thread, or kill the process from any thread.</summary>
    public static long DenySafeRead(bool kill)
    {
        const int noNewPrivileges = 38, setFilter = 1, allThreads = 1;
        (int seccomp, int processVmReadv) = RuntimeInformation.ProcessArchitecture == Architecture.Arm64 ? (277, 270) : (317, 310);
        const ulong loadNumber = 0x20, jumpIfEqual = 0x15, answer = 0x06, allow = 0x7fff0000, killProcess = 0x80000000, notPermitted = 0x50001;
        ulong* filter = stackalloc ulong[]
        {
            loadNumber,
            jumpIfEqual | 1UL << 24 | (ulong)processVmReadv << 32,
            answer | (kill ? killProcess : notPermitted) << 32,
            answer | allow << 32,
        };
        long* program = stackalloc long[] { 4, (long)filter };
        Native.prctl(noNewPrivileges, 1, 0, 0, 0);
        return Native.syscall(seccomp, setFilter, kill ? allThreads : 0, program);
    }
}
