using System.Net.Http;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using Harness;

/// <summary>Methods for clrprobe and for tests/e2e/mock_vendor.c, which this app can give orders.</summary>
public static unsafe class Chained
{
    static void Main() => Commands.Serve(typeof(Chained));

    [MethodImpl(MethodImplOptions.AggressiveInlining)] static int Small(int value) => value + 1;
    [MethodImpl(MethodImplOptions.NoInlining)] static int Outer(int value) => Small(value) * 2;
    [MethodImpl(MethodImplOptions.NoInlining)] static int Plain(int value) => value * 3;
    [MethodImpl(MethodImplOptions.NoInlining)] static T Generic<T>(T value) => value;

    public static int CallOuter(int times) => Repeat(times, &Outer);
    public static int CallPlain(int times) => Repeat(times, &Plain);
    public static int CallGeneric(int times) => Repeat(times, &Generic<int>);
    public static int CallBranches(int times) => Repeat(times, &Branches.Choose);
    public static int CallLate(int times) => Repeat(times, &Branches.Late);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Repeat(int times, delegate*<int, int> method)
    {
        int sum = 0;
        for (int i = 0; i < times; i++)
            sum += method(i);
        return sum;
    }

    static volatile bool isLoaded;
    static Task<int>? load;

    public static void StartLoad()
    {
        isLoaded = true;
        load = Task.Run(() =>
        {
            int calls = 0;
            for (; isLoaded; calls += 100)
            {
                if (CallOuter(100) != 10100)
                    Environment.FailFast("a wrong sum");
                GC.Collect(0);
                Thread.Yield();
            }
            return calls;
        });
    }

    /// <summary>Returns how often it has called Outer.</summary>
    public static int StopLoad()
    {
        isLoaded = false;
        return load!.Result;
    }

    /// <summary>Runs code of the framework, which a coverage tool leaves alone.</summary>
    public static string Host(string address) => new UriBuilder(address).Host;

    /// <summary>Calls a server of its own.</summary>
    public static int Fetch()
    {
        var server = new System.Net.Sockets.TcpListener(System.Net.IPAddress.Loopback, 0);
        server.Start();
        using var client = new HttpClient(new SocketsHttpHandler { UseProxy = false });
        Task<HttpResponseMessage> call = client.GetAsync($"http://{server.LocalEndpoint}/");
        using var peer = server.AcceptSocket();
        peer.Receive(new byte[1024]);
        peer.Send("HTTP/1.1 204 No Content\r\n\r\n"u8);
        server.Stop();
        return (int)call.Result.StatusCode;
    }

    public static string? Variable(string name) => Environment.GetEnvironmentVariable(name);

    [MethodImpl(MethodImplOptions.NoInlining)] static int Quotient(int value) => 1 / value;

    public static void Fail()
    {
        try { Quotient(0); } catch (DivideByZeroException) { }
    }

    public static void Stir()
    {
        try { throw new InvalidOperationException(); } catch (InvalidOperationException) { }
        var thread = new Thread(GC.Collect);
        thread.Start();
        thread.Join();
    }

    /// <summary>Calls mock_ORDER with the token of the method.</summary>
    public static int Vendor(string order, string method)
    {
        nint library = NativeLibrary.Load(Environment.GetEnvironmentVariable("CLRPROBE_CHAIN")!);
        var function = (delegate* unmanaged<int, int>)NativeLibrary.GetExport(library, "mock_" + order);
        Type owner = method.StartsWith("Send") ? Type.GetType("System.Net.Http.HttpConnectionPool, System.Net.Http")! : typeof(Chained);
        int token = owner.GetMethod(method, (System.Reflection.BindingFlags)~0)?.MetadataToken ?? 0;
        return function(token);
    }
}

static class Branches
{
    public static int Choose(int value) => (value % 3) switch { 0 => 1, 1 => Double(value), _ => -1 };
    static int Double(int value) => value > 100 ? 0 : value * 2;
    public static int Late(int value) => value % 2 == 0 ? Half(value) : value;
    static int Half(int value) => value / 2;
}
