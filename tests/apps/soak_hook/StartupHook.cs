// The soak's guest in the shop, by DOTNET_STARTUP_HOOKS. It loads and unloads plug-ins, which are
// copies of this assembly, and for each line of input it tidies memory up so that it can be measured.
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;

static class StartupHook
{
    static readonly string Path = typeof(StartupHook).Assembly.Location;
    static readonly object pause = new();
    static readonly List<WeakReference> unloading = [];
    static int loaded;

    public static void Initialize()
    {
        new Thread(CyclePlugins) { IsBackground = true, Name = "plug-ins" }.Start();
        new Thread(Serve) { IsBackground = true, Name = "soak" }.Start();
    }

    static void CyclePlugins()
    {
        for (var random = new Random(1); ; Thread.Sleep(5))
        {
            lock (pause)
            {
                RunPlugin(fromBytes: random.Next(3) == 0, calls: random.Next(1, 100));
                GC.Collect(2, GCCollectionMode.Forced, blocking: random.Next(2) == 0);
                unloading.RemoveAll(context => !context.IsAlive);
            }
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void RunPlugin(bool fromBytes, int calls)
    {
        var context = new AssemblyLoadContext(null, isCollectible: true);
        Assembly plugin = fromBytes
            ? context.LoadFromStream(new MemoryStream(File.ReadAllBytes(Path)))
            : context.LoadFromAssemblyPath(Path);
        var run = plugin.GetType("Plugin.Tariff")!.GetMethod("Run")!.CreateDelegate<Func<int, int>>();
        for (int grams = 0; grams < calls; grams++, Thread.Sleep(5))
        {
            // An exception ends the shop, and so the soak.
            if (run(grams) != (grams % 7 == 0 ? -1 : 3 * grams))
                throw new InvalidDataException($"WRONG tariff for {grams}");
        }
        context.Unload();
        unloading.Add(new WeakReference(context, trackResurrection: true));
        loaded++;
    }

    static void Serve()
    {
        using var input = new StreamReader(Console.OpenStandardInput());
        while (input.ReadLine() is { } label)
        {
            lock (pause)
            {
                for (int tries = 0; tries < 20 && unloading.Any(context => context.IsAlive); tries++)
                {
                    GC.Collect();
                    GC.WaitForPendingFinalizers();
                }
                GC.Collect(2, GCCollectionMode.Aggressive, blocking: true, compacting: true);
                malloc_trim(0);
                MallocInfo heap = mallinfo2();
                int stuck = unloading.Count(context => context.IsAlive);
                Console.WriteLine($"{label} {loaded} {stuck} {(heap.InUse + heap.Mapped) / 1024} " +
                    $"{Census("census_heap_bytes") / 1024} {Census("census_mappings")}");
                input.ReadLine(); // The soak has looked.
            }
        }
    }

    /// <summary>A counter of tests/soak/census.c.</summary>
    static long Census(string name) =>
        Marshal.ReadInt64(NativeLibrary.GetExport(NativeLibrary.GetMainProgramHandle(), name));

    /// <summary>glibc's struct mallinfo2.</summary>
    [StructLayout(LayoutKind.Explicit, Size = 80)]
    struct MallocInfo
    {
        [FieldOffset(32)] public long Mapped;
        [FieldOffset(56)] public long InUse;
    }

    [DllImport("libc")]
    static extern MallocInfo mallinfo2();

    [DllImport("libc")]
    static extern int malloc_trim(nint pad);
}
