using System.Runtime;
using Bakery;

namespace Harness;

/// <summary>
/// A web service on every library that `requests` probes, for tests/support/bakery.h. The namespace
/// Bakery is the service itself, and Harness is what the tests steer it with.
/// </summary>
public static class Program
{
    static readonly List<WebApplication> hosts = [];

    static void Main()
    {
        Commands.Serve(typeof(Program));
        foreach (WebApplication host in hosts)
            host.StopAsync().Wait();
    }

    /// <summary>Starts one more host, and returns its addresses for HTTP/1.1 and for HTTP/2.</summary>
    public static string Open(string logging)
    {
        WebApplication host = Hosts.Start(Enum.Parse<Logging>(logging));
        hosts.Add(host);
        return string.Join(' ', host.Urls);
    }

    public static long CompiledMethods() => JitInfo.GetCompiledMethodCount();
    public static void StartWorker() => Worker.Start();
    public static Task<int> StopWorker() => Worker.StopAsync();
}
