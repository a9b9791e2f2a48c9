using System.Runtime;
using Depot;
using Microsoft.EntityFrameworkCore;
using Npgsql;
using Serilog;
using Serilog.Events;

namespace Harness;

/// <summary>
/// An ordinary web service, for tests/support/service.h. The namespace Depot is the service itself,
/// and Harness is what the tests steer it with.
/// </summary>
public static class Program
{
    const string AnyPort = "http://127.0.0.1:0";
    const int LogFileBytes = 1 << 20;

    static WebApplication service = null!;
    static Thread? collector;
    static volatile bool collecting;
    static object[]? ballast;
    static Pauses? pauses;
    static readonly List<NpgsqlConnection> Leaked = [];

    static void Main()
    {
        using WebApplication rates = StartRates();
        service = StartService(new Uri(rates.Urls.Single()));
        Commands.Serve(typeof(Program));
        StopCollecting();
        Gate.Open();
        service.StopAsync().Wait();
    }

    /// <summary>The second endpoint, which stands for another team's service.</summary>
    static WebApplication StartRates()
    {
        WebApplicationBuilder builder = WebApplication.CreateSlimBuilder();
        builder.Logging.ClearProviders();
        builder.WebHost.UseUrls(AnyPort);
        WebApplication rates = builder.Build();
        rates.MapGet("/rates/{currency}", async (HttpContext context, string currency, int delayMs) =>
        {
            // A timer counts in ticks of several milliseconds, and so may fire early.
            var waited = System.Diagnostics.Stopwatch.StartNew();
            while (waited.ElapsedMilliseconds < delayMs)
                await Task.Delay(Math.Max(1, delayMs - (int)waited.ElapsedMilliseconds));
            if (currency != "EUR")
                context.Abort();
            return "0.5";
        });
        rates.Start();
        return rates;
    }

    static WebApplication StartService(Uri rates)
    {
        WebApplicationBuilder builder = WebApplication.CreateBuilder();
        builder.WebHost.UseUrls(AnyPort);
        builder.Host.UseSerilog((host, log) => log
            .MinimumLevel.Override("Microsoft", LogEventLevel.Warning)
            .Enrich.FromLogContext()
            .WriteTo.File(host.Configuration["LogFile"]!, fileSizeLimitBytes: LogFileBytes,
                rollOnFileSizeLimit: true, retainedFileCountLimit: 2));

        var database = NpgsqlDataSource.Create(builder.Configuration["Database"]!);
        builder.Services
            .AddSingleton(database)
            .AddDbContext<DepotContext>(options => options.UseNpgsql(database))
            .AddScoped<IProducts, ProductRepository>()
            .AddScoped<Stock>()
            .AddTransient<Quotes>()
            .AddSingleton<Pricing>()
            .AddSingleton<AuditQueue>()
            .AddHostedService<AuditWorker>()
            .AddControllers();
        builder.Services.AddHttpClient<RatesClient>(client => client.BaseAddress = rates)
            .ConfigurePrimaryHttpMessageHandler(() => new SocketsHttpHandler { UseProxy = false });

        WebApplication app = builder.Build();
        app.Use(Gate.PassAsync).Use(Timing.PassAsync);
        app.UseSerilogRequestLogging().UseMiddleware<RequestIds>().UseMiddleware<ErrorReplies>();
        app.MapControllers();
        Endpoints.Map(app.MapGroup("/minimal"));
        app.Start();
        return app;
    }

    public static string Url() => service.Urls.Single();
    public static string Counts() => Calls.ToJson();
    public static long Requests() => Interlocked.Read(ref Calls.RequestIds_InvokeAsync);
    public static long CompiledMethods() => JitInfo.GetCompiledMethodCount();
    public static bool IsServerGc() => GCSettings.IsServerGC;
    public static int FullCollections() => GC.CollectionCount(2);
    public static void Hold() => Gate.Close();
    public static void Release() => Gate.Open();
    public static void LeakConnection() => Leaked.Add(service.Services.GetRequiredService<NpgsqlDataSource>().OpenConnection());
    public static void WatchPauses() => pauses = new Pauses();
    public static string TakePauses() => pauses!.Take();
    public static long HeapMegabytes() => GC.GetTotalMemory(forceFullCollection: false) >> 20;
    public static string CallPlugin(string path, string type, string method) =>
        System.Reflection.Assembly.LoadFrom(path).GetType(type)!.GetMethod(method)!.Invoke(null, null)?.ToString() ?? "ok";
    public static string TakeTiming() => Interlocked.Exchange(ref Timing.Last, null)?.ToJson() ?? "null";

    /// <summary>
    /// Compacts the whole heap again and again, every other second. A search of the heap must fit between two full
    /// collections, which on a busy machine the short gaps do not allow.
    /// </summary>
    public static void StartCollecting()
    {
        collecting = true;
        collector = new Thread(() =>
        {
            var burst = System.Diagnostics.Stopwatch.StartNew();
            while (collecting)
            {
                if (burst.ElapsedMilliseconds > 1000)
                {
                    Thread.Sleep(1000);
                    burst.Restart();
                }
                var pause = System.Diagnostics.Stopwatch.StartNew();
                GCSettings.LargeObjectHeapCompactionMode = GCLargeObjectHeapCompactionMode.CompactOnce;
                GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: true);
                Thread.Sleep(Math.Min(2 * (int)pause.ElapsedMilliseconds, 500));
            }
        });
        collector.Start();
    }

    public static void Settle()
    {
        for (int i = 0; i < 4; i++)
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
    }

    public static void StopCollecting()
    {
        collecting = false;
        collector?.Join();
    }

    /// <summary>Keeps small objects alive, as a cache does, until the heap has this size.</summary>
    public static void FillHeap(int megabytes)
    {
        const int BytesPerEntry = 88, EntriesPerShelf = 10_000;
        long missing = ((long)megabytes << 20) - GC.GetTotalMemory(forceFullCollection: true);
        for (; missing > 0; missing -= BytesPerEntry * EntriesPerShelf)
        {
            var shelf = new object[EntriesPerShelf];
            shelf[0] = ballast!;
            for (int i = 1; i < shelf.Length; i++)
                shelf[i] = Tuple.Create(new string('x', 12), (long)i);
            ballast = shelf;
        }
        GC.Collect();
    }
}
