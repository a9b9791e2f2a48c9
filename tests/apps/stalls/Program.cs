using System.Diagnostics;
using System.Reflection;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;

public struct Whole
{
    public Elsewhere.Part Part;
}

public enum Lasting { First, Second }

public static class Work
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Take(ref Whole whole, int number) => number;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Read(ref int number, ReadOnlySpan<char> text) => number + text.Length;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Show(object value, Lasting lasting) { }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static ValueTask<int> Later(int number) => new(Task.Run(() => number));

    public static int Target(int number) => number + 1;

    public static int Small(int number) => number * 3;

    /// <summary>The JIT has chosen to inline Small by the time that it needs the library.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Inliner(int number) => Small(number) + typeof(Elsewhere.Part).Name.Length;

    /// <summary>A probe makes the code before this call longer.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Offset() => new StackFrame(0).GetNativeOffset();
}

public static unsafe class Program
{
    static void Main()
    {
        Harness.Commands.Serve(typeof(Program));
    }

    public static int Offset() => Work.Offset();

    public static int Read(int number) => Work.Read(ref number, "four");

    public static int Later(int number) => Work.Later(number).AsTask().Result;

    static Func<int, int>? generated;

    /// <summary>Probing the target of this delegate takes a scan of the heap.</summary>
    public static int Generated(int number)
    {
        var parameter = System.Linq.Expressions.Expression.Parameter(typeof(int));
        generated ??= System.Linq.Expressions.Expression.Lambda<Func<int, int>>(
            System.Linq.Expressions.Expression.Call(typeof(Work), "Target", null, parameter), parameter).Compile();
        return generated(number);
    }

    static readonly List<object> ballast = [];

    public static void Grow(int megabytes)
    {
        for (int i = 0; i < megabytes * 1024; i++)
            ballast.Add(new string('x', 500));
    }

    static readonly ManualResetEventSlim resolving = new(), mayResolve = new();

    /// <summary>Leaves the load of Whole stuck in a handler, and then passes a reference to one.</summary>
    public static void BlockTypeLoad()
    {
        nint take = typeof(Program).Module.ModuleHandle.ResolveMethodHandle(TakeToken()).GetFunctionPointer();
        BlockResolving();
        long anything = 1;
        ((delegate*<ref long, int, int>)take)(ref anything, 7);
        resolving.Wait();
    }

    static void BlockResolving()
    {
        AppDomain.CurrentDomain.AssemblyResolve += (_, _) =>
        {
            resolving.Set();
            mayResolve.Wait();
            return Assembly.LoadFrom(Path.Combine(AppContext.BaseDirectory, "../stalls_library/stalls_library.dll"));
        };
    }

    static Task<int>? compiling;

    public static void BlockCompilation()
    {
        BlockResolving();
        compiling = Task.Run(() => Work.Inliner(1));
        resolving.Wait();
    }

    public static int FinishCompilation()
    {
        mayResolve.Set();
        return compiling!.Result;
    }

    public static int Inliner(int number) => Work.Inliner(number);

    static int TakeToken() => typeof(Work).GetMethods().First(method => method.Name == "Take").MetadataToken;

    public static void UnblockTypeLoad() => mayResolve.Set();

    [DllImport("libc")]
    static extern int prctl(int option, long a, long b, long c, long d);

    [DllImport("libc")]
    static extern long syscall(long number, long a, long b, void* c);

    [DllImport("libc")]
    static extern int dup2(int from, int to);

    /// <summary>Has every thread killed for system calls that the runtime does not make.</summary>
    public static long InstallFilter()
    {
        const int noNewPrivileges = 38, setFilter = 1, allThreads = 1;
        const ulong loadNumber = 0x20, jumpIfEqual = 0x15, answer = 0x06, allow = 0x7fff0000, killProcess = 0x80000000;
        (long seccomp, ulong readlinkat, ulong eventfd2, ulong processVmReadv, ulong processVmWritev) =
            RuntimeInformation.ProcessArchitecture == Architecture.Arm64 ? (277, 78u, 19u, 270u, 271u) : (317, 267u, 290u, 310u, 311u);
        List<ulong> filter = [loadNumber];
        foreach (ulong number in new[] { readlinkat, eventfd2, processVmReadv, processVmWritev })
            filter.AddRange([jumpIfEqual | 1UL << 24 | number << 32, answer | killProcess << 32]);
        filter.Add(answer | allow << 32);
        fixed (ulong* steps = filter.ToArray())
        {
            long* program = stackalloc long[] { filter.Count, (long)steps };
            prctl(noNewPrivileges, 1, 0, 0, 0);
            return syscall(seccomp, setFilter, allThreads, program);
        }
    }

    static int[] Pipes() => Directory.GetFiles("/proc/self/fd")
        .Where(path => new FileInfo(path).LinkTarget?.StartsWith("pipe:") == true)
        .Select(path => int.Parse(Path.GetFileName(path))).ToArray();

    static int[] ownPipes = [], replaced = [];
    static FileStream? file;

    public static void NotePipes() => ownPipes = Pipes();

    /// <summary>Puts a file of its own in the place of each pipe that is not its own.</summary>
    public static int ReplacePipes()
    {
        file = new FileStream(Path.GetTempFileName(), FileMode.Open);
        replaced = Pipes().Except(ownPipes).ToArray();
        foreach (int fd in replaced)
            dup2((int)file.SafeFileHandle.DangerousGetHandle(), fd);
        return replaced.Length;
    }

    public static bool FileIsUntouched() =>
        file!.Length == 0 && replaced.All(fd => new FileInfo($"/proc/self/fd/{fd}").LinkTarget == file.Name);

    /// <summary>An assembly with one enum, whose definition takes about 250 kB.</summary>
    static MemoryStream Plugin(int number)
    {
        var metadata = new MetadataBuilder();
        metadata.AddModule(0, metadata.GetOrAddString("Plugin"), metadata.GetOrAddGuid(Guid.NewGuid()), default, default);
        metadata.AddAssembly(metadata.GetOrAddString("Plugin"), new Version(1, 0), default, default, 0, 0);
        var core = metadata.AddAssemblyReference(metadata.GetOrAddString("System.Private.CoreLib"), new Version(), default, default, 0, default);
        var parent = metadata.AddTypeReference(core, metadata.GetOrAddString("System"), metadata.GetOrAddString("Enum"));
        var (fields, methods) = (MetadataTokens.FieldDefinitionHandle(1), MetadataTokens.MethodDefinitionHandle(1));
        metadata.AddTypeDefinition(0, default, metadata.GetOrAddString("<Module>"), default, fields, methods);
        var type = metadata.AddTypeDefinition(TypeAttributes.Public | TypeAttributes.Sealed, default, metadata.GetOrAddString("Wide"), parent, fields, methods);
        BlobBuilder ofInt = new(), ofType = new();
        new BlobEncoder(ofInt).FieldSignature().Int32();
        new BlobEncoder(ofType).FieldSignature().Type(type, true);
        metadata.AddFieldDefinition(FieldAttributes.Public | FieldAttributes.SpecialName | FieldAttributes.RTSpecialName,
            metadata.GetOrAddString("value__"), metadata.GetOrAddBlob(ofInt));
        for (int i = 0; i < 1000; i++)
            metadata.AddConstant(metadata.AddFieldDefinition(
                FieldAttributes.Public | FieldAttributes.Static | FieldAttributes.Literal | FieldAttributes.HasDefault,
                metadata.GetOrAddString($"P{number}_{i}".PadRight(i == 0 ? 0 : 240, 'x')), metadata.GetOrAddBlob(ofType)), i);
        var image = new BlobBuilder();
        new ManagedPEBuilder(PEHeaderBuilder.CreateLibraryHeader(), new MetadataRootBuilder(metadata), new BlobBuilder()).Serialize(image);
        return new MemoryStream(image.ToArray());
    }

    static AssemblyLoadContext? context;
    static object? pluginValue;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void LoadPlugin(int number)
    {
        context = new AssemblyLoadContext(null, isCollectible: true);
        pluginValue = Activator.CreateInstance(context.LoadFromStream(Plugin(number)).GetType("Wide")!);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void ShowPlugin() => Work.Show(pluginValue!, Lasting.Second);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static WeakReference Drop()
    {
        var weak = new WeakReference(context, trackResurrection: true);
        context!.Unload();
        (context, pluginValue) = (null, null);
        return weak;
    }

    public static void UnloadPlugin()
    {
        for (WeakReference weak = Drop(); weak.IsAlive; GC.WaitForPendingFinalizers())
            GC.Collect();
    }
}
