using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;
using System.Threading.Tasks.Sources;
using Harness;
using static System.Runtime.CompilerServices.MethodImplOptions;

class Derived : ExtraBase { }
class Implementer : IExtra { }
class Holder { public ExtraValue Value = default; }
class Referrer { public ExtraBase Value = null; public static int Rate(int x) => x; }
class Grown : IGrown { public int First() => 1; }
class GrownWithDefault : IGrownWithDefault { public int First() => 1; }
class Shrunk : IShrunk { int IShrunk.Gone() => 1; }
class GrownChild : GrownBase { }
class SealedChild : NowSealed { }

// Each method returns x + 1, and names something in a branch that is never taken.
public static class Lazy
{
    public static bool Taken;
    static readonly bool Switch = Environment.GetEnvironmentVariable("USE_EXTRA") != null;

    [MethodImpl(NoInlining)] static int Use(object value) => 0;

    [MethodImpl(NoInlining)] public static int Assembly(int x) => Taken ? Extra.Rate(x) : x + 1;
    [MethodImpl(NoInlining)] public static int Version(int x) => Taken ? Newer.Rate(x) : x + 1;
    [MethodImpl(NoInlining)] public static int NotListed(int x) => Taken ? Unlisted.Rate(x) : x + 1;
    [MethodImpl(NoInlining)] public static int Type(int x) => Taken ? Use(new RemovedType()) : x + 1;
    [MethodImpl(NoInlining)] public static int Method(int x) => Taken ? Package.Removed(x) : x + 1;
    [MethodImpl(NoInlining)] public static int Signature(int x) => Taken ? Package.Changed(x) : x + 1;
    [MethodImpl(NoInlining)] public static int Field(int x) => Taken ? Package.Count : x + 1;
    [MethodImpl(NoInlining)] public static int Forwarder(int x) => Taken ? Orphan.Rate(x) : x + 1;
    [MethodImpl(NoInlining)] public static int Base(int x) => Taken ? Use(new Derived()) : x + 1;
    [MethodImpl(NoInlining)] public static int Interface(int x) => Taken ? Use(new Implementer()) : x + 1;
    [MethodImpl(NoInlining)] public static int ValueField(int x) => Taken ? Use(new Holder()) : x + 1;
    [MethodImpl(NoInlining)] public static int Argument(int x) => Taken ? Use(new List<ExtraBase>()) : x + 1;
    [MethodImpl(NoInlining)] public static int Unimplemented(int x) => Taken ? Use(new Grown()) : x + 1;
    [MethodImpl(NoInlining)] public static int Abstract(int x) => Taken ? Use(new GrownChild()) : x + 1;
    [MethodImpl(NoInlining)] public static int Explicit(int x) => Taken ? Use(new Shrunk()) : x + 1;
    [MethodImpl(NoInlining)] public static int Sealed(int x) => Taken ? Use(new SealedChild()) : x + 1;
    [MethodImpl(NoInlining)] public static int Struct(int x) => Taken ? Use(new List<NowStruct>()) : x + 1;
    [MethodImpl(NoInlining)] public static int Switched(int x) => Switch ? Extra.Rate(x) : x + 1;

    [MethodImpl(NoInlining)]
    public static int Catch(int x)
    {
        try { return Use(null) + x + 1; }
        catch (ExtraException) { return 0; }
    }

    public static async Task<int> Async(int x)
    {
        await Task.Yield();
        return Taken ? Extra.Rate(x) : x + 1;
    }

    // The JIT can compile these.
    [MethodImpl(NoInlining)] public static int FineKept(int x) => Taken ? Package.Kept(x) : x + 1;
    [MethodImpl(NoInlining)] public static int FineMoved(int x) => Taken ? Moved.Rate(x) : x + 1;
    [MethodImpl(NoInlining)] public static int FineInherited(int x) => Taken ? new Rack().Put("") : x + 1;
    [MethodImpl(NoInlining)] public static int FineHidden(int x) => Taken ? Package.Hidden(x) : x + 1;
    [MethodImpl(NoInlining)] public static int FineReferrer(int x) => Taken ? Referrer.Rate(x) : x + 1;
    [MethodImpl(NoInlining)] public static int FineDefault(int x) => Taken ? Use(new GrownWithDefault()) : x + 1;
    [MethodImpl(NoInlining)] public static int FineFramework(int x) => Taken ? Use(new System.Xml.XmlDocument()) : x + 1;

    public static int Fee(int x) => x + 1;
    [MethodImpl(NoInlining)] public static int BadInliner(int x) => Taken ? Extra.Rate(x) : Fee(x);
    [MethodImpl(NoInlining)] public static int GoodInliner(int x) => Fee(x);

    [MethodImpl(NoInlining)] public static int OtherInliner(int x) => Taken ? Extra.Rate(x) : Package.Kept(x) + 1;

    // Only the JIT inlines Kept, once it has optimized the caller without its dead branch.
    [MethodImpl(NoInlining)] public static int SwitchedInliner(int x) => Switch ? Extra.Rate(x) : Tax(x);
    public static int Tax(int x) => Package.Kept(x) + 1;

    // An optimized caller has only the branch that its constant chooses.
    [MethodImpl(AggressiveInlining)] public static int Choose(bool extra, int x) => extra ? Use(new ExtraBase()) : x + 1;
    [MethodImpl(NoInlining)] public static int Chooser(int x) => Choose(false, x);

    [MethodImpl(NoInlining)] public static int Root(int x) => Assembly(x);

    [MethodImpl(NoInlining)] public static ValueTask<int> FromSource(int x) => new(new Source(x), 0);
}

class Source(int x) : IValueTaskSource<int>
{
    public int GetResult(short token) => Lazy.Taken ? Extra.Rate(x) : x + 1;
    public ValueTaskSourceStatus GetStatus(short token) => ValueTaskSourceStatus.Pending;

    public void OnCompleted(Action<object> next, object state, short token, ValueTaskSourceOnCompletedFlags flags) =>
        ThreadPool.QueueUserWorkItem(_ => next(state));
}

public static class Program
{
    static Type plugin;

    static void Main() => Commands.Serve(typeof(Program));

    static object Invoke(Type type, string name, int x)
    {
        try
        {
            object result = type.GetMethod(name).Invoke(null, [x]);
            return result is Task<int> task ? task.GetAwaiter().GetResult()
                : result is ValueTask<int> pending ? pending.AsTask().GetAwaiter().GetResult() : result;
        }
        catch (Exception e)
        {
            return e.GetBaseException().GetType().Name;
        }
    }

    public static object Call(string name, int x) => Invoke(typeof(Lazy), name, x);
    public static object CallPlugin(string name, int x) => Invoke(plugin, name, x);

    public static void LoadPackage() => Assembly.Load("Package");

    public static void LoadPlugin(bool withOptional)
    {
        var context = new AssemblyLoadContext("plugin");
        string folder = Path.Combine(AppContext.BaseDirectory, "plugin");
        plugin = context.LoadFromAssemblyPath(Path.Combine(folder, "Plugin.dll")).GetType("Plugin");
        if (withOptional)
            context.LoadFromAssemblyPath(Path.Combine(folder, "Optional.dll"));
    }

    // Returns once the JIT has inlined Tax in SwitchedInliner.
    public static void Optimize()
    {
        using var listener = new InliningListener();
        while (!listener.HasInlined)
            for (int i = 0; i < 100; i++, Thread.Sleep(1))
                Lazy.SwitchedInliner(i);
    }
}

class InliningListener : System.Diagnostics.Tracing.EventListener
{
    public volatile bool HasInlined;

    protected override void OnEventSourceCreated(System.Diagnostics.Tracing.EventSource source)
    {
        const long JitTracing = 0x1000;
        if (source.Name == "Microsoft-Windows-DotNETRuntime")
            EnableEvents(source, System.Diagnostics.Tracing.EventLevel.Verbose, (System.Diagnostics.Tracing.EventKeywords)JitTracing);
    }

    protected override void OnEventWritten(System.Diagnostics.Tracing.EventWrittenEventArgs e)
    {
        if (e.EventName == "MethodJitInliningSucceeded" && e.Payload.Contains("SwitchedInliner") && e.Payload.Contains("Tax"))
            HasInlined = true;
    }
}
