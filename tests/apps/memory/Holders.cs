using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;

namespace Memory;

public record Line(string Product, int Quantity);

public class Order(int id)
{
    public int Id { get; } = id;
    public string Tenant { get; } = id % 10 == 0 ? "acme" : "other";
    public string Password { get; } = "hunter" + 2;
    public List<Line> Lines { get; } = [new("bread", id)];
}

public class RushOrder(int id) : Order(id);

public static class Cache
{
    public static readonly Dictionary<string, Order> Entries = [];

    public static void Grow(int count)
    {
        for (int end = Entries.Count + count, id = Entries.Count; id < end; id++)
            Entries[$"order-{id}"] = id % 100 == 99 ? new RushOrder(id) : new Order(id);
    }
}

public class PerThread;
public class Attached;
public class Orphan;
public class Garbage;
public class InGeneric;
public class OnStack;
public class Link(Link? next) { public readonly Link? Next = next; }
public class Login(string text) { public readonly string Text = text; }
public record Vault(Pair Credentials, Login Hint)
{
    readonly Login current = new("hunter" + 3);
    public Login Password => current;
}
public record struct Member(Login Secret);
public record Pair(Login First);
public class Cached(string text) : Lazy<string>(text);
public static class Keys { public static class Secrets { public static Login? Database; } }
public class Ticker { public void Tick(object? state) { } }
public class Subscriber { public void OnChanged() { } }
public static class Pool<T> { public static object? Spare; }

public static class Holders
{
    [ThreadStatic] static PerThread? perThread;
    static readonly ConditionalWeakTable<object, object> Notes = [];
    static readonly object Key = new();
    static readonly List<string> Passwords = [];
    static readonly LinkedList<Subscriber> Waiting = [];
    static Link? chain;
    static Login? secret;
    static object[]? wrappers;
    static Vault? vault;
    static readonly List<Member> Members = [];
    static object? plugin;

    static event Action? Changed;

    public static void Fill()
    {
        using var isSet = new ManualResetEventSlim();
        new Thread(() =>
        {
            SetPerThread();
            var local = new OnStack();
            isSet.Set();
            Thread.Sleep(Timeout.Infinite);
            GC.KeepAlive(local);
        }) { IsBackground = true }.Start();
        isSet.Wait();

        Notes.Add(Key, new Attached());
        Notes.Add(new object(), new Orphan());
        var ticker = new Ticker();
        Timer? timer = null;
        timer = new Timer(state => ticker.Tick(timer), null, 3600_000, 3600_000);
        Changed += new Subscriber().OnChanged;
        Pool<int>.Spare = new InGeneric();
        Passwords.Add("hunter" + Passwords.Count);
        secret = new Login("hunter" + Passwords.Count);
        vault = new Vault(new Pair(new Login("hunter" + 4)), new Login("the usual"));
        wrappers =
        [
            new Lazy<string>("hunter" + 7), new Cached("hunter" + 8), new Lazy<object>("hunter" + 9),
            new Lazy<ReadOnlyMemory<char>>("hunter10".AsMemory()), new Lazy<List<string>>(["hunter" + 11]),
            new Lazy<Dictionary<string, int>>(new Dictionary<string, int> { ["rolls"] = 12 }),
        ];
        Members.Add(new Member(new Login("hunter" + 6)));
        Keys.Secrets.Database = new Login("hunter" + 5);
        for (int i = 0; i < 1000; i++)
        {
            chain = new Link(chain);
            Waiting.AddLast(new Subscriber());
            GC.KeepAlive(new Garbage());
        }
        plugin = LoadPlugin();
        Changed();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void SetPerThread() => perThread = new PerThread();

    /// <summary>It is unloaded once nothing holds its entry.</summary>
    public static object LoadPlugin()
    {
        var context = new AssemblyLoadContext(null, isCollectible: true);
        string path = Path.Combine(AppContext.BaseDirectory, "memory_plugin.dll");
        object entry = Activator.CreateInstance(context.LoadFromAssemblyPath(path).GetType("Plugin.Entry")!)!;
        context.Unload();
        return entry;
    }
}

/// <summary>A million of these are 50 MB.</summary>
public static class Forest
{
    class Leaf(Leaf? left, byte[] data)
    {
        public readonly Leaf? Left = left;
        public readonly byte[] Data = data;
        public long Height = (left?.Height ?? 0) + 1;
    }

    static readonly List<Leaf[]> Groves = [];
    static long longestStall;

    public static void Build(int millions)
    {
        for (int grove = 0; grove < 50 * millions; grove++)
        {
            var leaves = new Leaf[10_000];
            for (int i = 0; i < leaves.Length; i++)
                leaves[i] = new Leaf(i > 0 ? leaves[i - 1] : null, new byte[40]);
            Groves.Add(leaves);
        }
        GC.Collect();
    }

    /// <summary>In nanoseconds, of a thread that sleeps for 1 ms. The first call starts that.</summary>
    public static long TakeLongestStall()
    {
        if (Interlocked.CompareExchange(ref longestStall, 1, 0) == 0)
            new Thread(() =>
            {
                for (long last = Stopwatch.GetTimestamp(), now; ; last = now)
                {
                    Thread.Sleep(1);
                    now = Stopwatch.GetTimestamp();
                    longestStall = Math.Max(longestStall, now - last);
                }
            }) { IsBackground = true }.Start();
        return Interlocked.Exchange(ref longestStall, 1);
    }
}
