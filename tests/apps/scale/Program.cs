// Grows to the sizes that tests/bench/scale/ asks for. Its libraries come from build-library there.
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;
using System.Text;

public static class Program
{
    const string PartName = "Part0000";

    static readonly List<Type> services = [];
    static string libraries = "";
    static int partCount;

    static void Main() => Harness.Commands.Serve(typeof(Program));

    public static void LoadLibrary(string folder, string name)
    {
        libraries = folder;
        AddServices(Assembly.LoadFrom($"{folder}/{name}.dll"));
    }

    /// <summary>Loads copies of the library Part0000, each under a name of its own.</summary>
    public static void LoadParts(int count)
    {
        for (int i = 0; i < count; i++)
            AddServices(Assembly.LoadFrom(CopyPart()));
    }

    /// <summary>Calls a method of each service, with an order of its own type.</summary>
    public static int CallAll(string name)
    {
        foreach (Type service in services)
            Call(service, name);
        return services.Count;
    }

    /// <summary>Loads, calls and unloads a plug-in, again and again.</summary>
    public static void CyclePlugins(int count)
    {
        for (int i = 0; i < count; i++)
            for (WeakReference plugin = RunPlugin(); plugin.IsAlive; GC.WaitForPendingFinalizers())
                GC.Collect();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Tick(int number) => number + 1;

    public static void Ticks(int count)
    {
        for (int i = 0; i < count; i++)
            Tick(i);
    }

    /// <summary>Starts threads that call Tick once and then sleep.</summary>
    public static void Park(int count)
    {
        using var parked = new CountdownEvent(count);
        for (int i = 0; i < count; i++)
            new Thread(() =>
            {
                Tick(0);
                parked.Signal();
                Thread.Sleep(Timeout.Infinite);
            }, 256 << 10) { IsBackground = true, Name = $"parked {i}" }.Start();
        parked.Wait();
    }

    /// <summary>
    /// Runs threads that call Tick once and end, <paramref name="together"/> at a time. Returns the
    /// mean CPU time of that call, in nanoseconds.
    /// </summary>
    public static long Churn(int count, int together)
    {
        long total = 0;
        for (int started = 0; started < count; started += together)
        {
            using var called = new Barrier(together);
            var threads = Enumerable.Range(0, together).Select(_ => new Thread(() =>
            {
                Harness.Clock.ThreadCpuNs();
                long start = Harness.Clock.ThreadCpuNs();
                Tick(0);
                Interlocked.Add(ref total, Harness.Clock.ThreadCpuNs() - start);
                called.SignalAndWait();
            }, 256 << 10)).ToList();
            threads.ForEach(thread => thread.Start());
            threads.ForEach(thread => thread.Join());
        }
        return total / count;
    }

    static IEnumerable<Type> ServicesOf(Assembly library) =>
        library.GetExportedTypes().Where(type => type.Name.StartsWith("Service"));

    static void AddServices(Assembly library) => services.AddRange(ServicesOf(library));

    static void Call(Type service, string name)
    {
        MethodInfo method = service.GetMethod(name)!;
        object?[] arguments = method.GetParameters().Select(p => Activator.CreateInstance(p.ParameterType)).ToArray();
        try
        {
            method.Invoke(Activator.CreateInstance(service), BindingFlags.DoNotWrapExceptions, null, arguments, null);
        }
        catch (InvalidOperationException) when (name == "Refuse")
        {
        }
    }

    static string CopyPart()
    {
        string name = $"Part{++partCount:D4}", stem = Path.Join(Path.GetTempPath(), name);
        string image = Encoding.Latin1.GetString(File.ReadAllBytes($"{libraries}/{PartName}.dll"));
        File.WriteAllBytes($"{stem}.dll", Encoding.Latin1.GetBytes(image.Replace(PartName, name)));
        File.Copy($"{libraries}/{PartName}.pdb", $"{stem}.pdb");
        return $"{stem}.dll";
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static WeakReference RunPlugin()
    {
        var context = new AssemblyLoadContext("plug-in", isCollectible: true);
        Call(ServicesOf(context.LoadFromAssemblyPath($"{libraries}/{PartName}.dll")).First(), "Refuse");
        context.Unload();
        return new WeakReference(context, trackResurrection: true);
    }
}
