using System.Reflection;
using System.Runtime.CompilerServices;

namespace Tasks;

/// <summary>Exceptions that are thrown while another one is on its way out.</summary>
public static class Unwinding
{
    public static string Caught(string name)
    {
        try
        {
            Leave(name);
            return "nothing";
        }
        catch (Exception error)
        {
            return error.Message;
        }
    }

    public static void Leave(string name)
    {
        try
        {
            try
            {
                if (name == "recovered")
                    Swallow(1);
                if (name == "callee")
                    FailAndSwallow();
                if (name == "reflection")
                    typeof(Unwinding).GetMethod(nameof(FailAndSwallow))!.Invoke(null, BindingFlags.DoNotWrapExceptions, null, null, null);
                Throw(name == "recovered" ? 200 : 0, "first");
            }
            finally
            {
                if (name.StartsWith("replaced"))
                    Throw(3, "second");
            }
        }
        finally
        {
            for (int i = 0; i < (name == "often" ? 10 : 1) && name != "replaced"; i++)
                Swallow(name == "nested" ? 2 : name == "deep" ? 6 : 1);
            if (name == "static")
                try { Read(); } catch (TypeInitializationException) { }
        }
    }

    public static void FailAndSwallow()
    {
        try { throw new TimeoutException("from the callee"); }
        finally { Swallow(1); }
    }

    /// <summary>No handler wants the first exception, so the search for one passes every caller.</summary>
    static void Swallow(int levels)
    {
        try
        {
            try { throw new InvalidOperationException("swallowed"); }
            finally
            {
                if (levels > 1)
                    Swallow(levels - 1);
                throw new IOException("swallowed too");
            }
        }
        catch (IOException) { }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Throw(int depth, string message) => depth == 0 ? throw new TimeoutException(message) : Throw(depth - 1, message) + 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Read() => Broken.Value;

    static class Broken
    {
        public static int Value = 1;
        static Broken() => throw new FormatException("in a static constructor");
    }
}
