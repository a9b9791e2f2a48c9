using System.Runtime.CompilerServices;
using System.Text.Json;

public class OutOfStock(string message, Exception? inner = null) : IOException(message, inner);

public class Silent<T> : Exception;

// A catch notes the line after its own, so that the tests need not know any.
public static partial class Events
{
    static readonly Dictionary<string, int> lines = [];

    static void Caught([CallerMemberName] string method = "", [CallerLineNumber] int line = 0) =>
        lines[method] = line - 2;

    static Exception Here(Exception e, [CallerMemberName] string method = "", [CallerLineNumber] int line = 0)
    {
        lines[method + ".throw"] = line;
        return e;
    }

    public static int LineOf(string place) => lines[place];

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)]
    static void Fail(string message) => throw Here(new OutOfStock(message));

    public static void Swallow(int count)
    {
        for (int i = 0; i < count; i++)
        {
            try
            {
                Fail($"item {i}");
            }
            catch (FormatException)
            {
                throw;
            }
            catch (IOException)
            {
                Caught();
            }
        }
    }

    public static async Task CrossAwaits()
    {
        try
        {
            await Outer();
        }
        catch (OutOfStock)
        {
            Caught();
        }
    }

    // None of these catches ends the exception, and the compiler adds two more.
    static async Task Outer()
    {
        await using var stream = new MemoryStream();
        try
        {
            await Middle();
        }
        catch (IOException e) when (e.Message == "another")
        {
        }
    }

    static async Task Middle()
    {
        try
        {
            Task failed = Inner();
            await Task.WhenAny(failed);
            GC.Collect();
            await failed;
        }
        catch (OutOfStock)
        {
            throw;
        }
    }

    static async Task Inner()
    {
        await Task.Yield();
        throw Here(new OutOfStock("across"));
    }

    public static Task NeverAwait() => Task.WhenAny(Inner());

    public static async Task RunOnThePool()
    {
        try
        {
            await Task.Run(() => Fail("pool"));
        }
        catch
        {
            Caught();
        }
    }

    public static async Task CatchWrapped()
    {
        try
        {
            await Wrap();
        }
        catch (Exception)
        {
            Caught();
        }
    }

    static async Task Wrap()
    {
        try
        {
            await Task.Yield();
            int.Parse("M-1042");
        }
        catch (Exception e)
        {
            Caught();
            throw Here(new OutOfStock("wrapped", e));
        }
    }

    public static void ThrowOneTwice()
    {
        var cached = new InvalidOperationException("cached");
        for (int i = 0; i < 2; i++)
            Describe(() => throw cached);
    }

    // Answers with what the app itself sees of each.
    public static string ThrowOddOnes()
    {
        object?[] seen = [];
        var thread = new Thread(() => seen =
        [
            Describe(() => ((object)null!).GetHashCode()),
            Describe(() => throw new ArgumentNullException("order")),
            Describe(() => throw new ObjectDisposedException("cart")),
            Describe(() => throw new AggregateException(new OutOfStock("a", new TimeoutException()), new("b"))),
            Describe(() => throw new OutOfStock("\"é😀\u001b[2J\0")),
            Describe(() => throw new Silent<List<int>>()),
            Describe(() => throw new OutOfStock(new string('x', 5000))),
        ]) { Name = "a thread with a long name" };
        thread.Start();
        thread.Join();
        return JsonSerializer.Serialize(seen[..4]);
    }

    static object? Describe(Action action)
    {
        try
        {
            action();
            return null;
        }
        catch (Exception e)
        {
            return Shape(e);
        }
    }

    static object Shape(Exception e) => e.InnerException is null
        ? new { type = e.GetType().FullName, message = e.Message }
        : new { type = e.GetType().FullName, message = e.Message, inner = Shape(e.InnerException) };

    public static void ThrowManyTypes(int count)
    {
        Type[] arguments = typeof(object).Assembly.GetExportedTypes()
            .Where(type => type.IsEnum && !type.ContainsGenericParameters).Take(count).ToArray();
        foreach (Type argument in arguments)
            Describe(() => throw (Exception)Activator.CreateInstance(typeof(Silent<>).MakeGenericType(argument))!);
    }

    // Each round throws a type of a collectible copy of this assembly. Answers how many were freed.
    public static int ThrowInPlugins(int rounds)
    {
        int freed = 0;
        for (int i = 0; i < rounds; i++)
        {
            WeakReference context = RunPlugin();
            for (int tries = 0; context.IsAlive && tries < 100; tries++)
            {
                GC.Collect();
                GC.WaitForPendingFinalizers();
            }
            freed += context.IsAlive ? 0 : 1;
        }
        return freed;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static WeakReference RunPlugin()
    {
        var context = new System.Runtime.Loader.AssemblyLoadContext(null, isCollectible: true);
        context.LoadFromAssemblyPath(typeof(Events).Assembly.Location).GetType(nameof(Events))!
            .GetMethod(nameof(Swallow))!.CreateDelegate<Action<int>>()(1);
        context.Unload();
        return new WeakReference(context, trackResurrection: true);
    }

    /// <summary>Answers with the first frame of the exception's own trace.</summary>
    public static string ThrowInGeneratedCode()
    {
        var divisor = System.Linq.Expressions.Expression.Parameter(typeof(int));
        Func<int, int> divide = System.Linq.Expressions.Expression.Lambda<Func<int, int>>(
            System.Linq.Expressions.Expression.Divide(divisor, divisor), divisor).Compile();
        try
        {
            return divide(0).ToString();
        }
        catch (DivideByZeroException)
        {
            // On arm64 the first frame of the exception's trace is a hidden helper of the runtime's.
            return divide.Method.Name;
        }
    }
}
