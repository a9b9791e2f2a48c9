namespace Harness;

/// <summary>
/// The bakery's world, for tests/support/bakery.h: its client, and the service that it calls. It is a
/// process of its own, so that a capture of the bakery sees none of this.
/// </summary>
public static class Program
{
    static WebApplication server = null!;

    static void Main()
    {
        server = Server.Start();
        Commands.Serve(typeof(Program));
        Server.Release();
        server.StopAsync().Wait();
    }

    public static string Url() => server.Urls.Single();
    public static int Holding() => Server.Holding;
    public static void Release() => Server.Release();
    public static void Load(string path) => System.Reflection.Assembly.LoadFrom(path);

    public static Task<string> Send(int version, string verb, string url, string body) => Client.SendAsync(version, verb, url, body);
    public static Task<string> Call(string url, string message) => Client.CallGrpcAsync(url, message);
    public static Task<string> Together(int version, string url, int count) => Client.SendTogetherAsync(version, url, count);
    public static Task<string> Many(int version, string url, int count) => Client.SendManyAsync(version, url, count);
    public static void Begin(int version, string url) => Client.Begin(version, url);
    public static Task<string> Finish() => Client.FinishAsync();
    public static Task<string> GiveUp() => Client.GiveUpAsync();
}
