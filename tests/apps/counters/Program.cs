using System.Diagnostics;
using System.Diagnostics.Metrics;
using System.Runtime.CompilerServices;
using Harness;

namespace Incidents;

/// <summary>Things that go wrong in a service, and the app's own account of them.</summary>
public static class Program
{
    static readonly Meter Meter = new("Incidents.Shop");
    static readonly Counter<long> Orders = Meter.CreateCounter<long>("orders", "{order}");
    static readonly UpDownCounter<long> Baskets = Meter.CreateUpDownCounter<long>("baskets");
    static readonly Histogram<double> Latency = Meter.CreateHistogram<double>("latency", "ms");
    static readonly Meter Twin = new("Incidents.Shop");
    static readonly Meter OtherMeter = new("Incidents.Other");
    static readonly ManualResetEvent Gate = new(false);
    static readonly List<byte[]> Hoarded = [];
    static int gaugeCalls;
    static object? garbage;

    static void Main()
    {
        Meter.CreateObservableGauge("stock", () => { gaugeCalls++; return 1234.5; }, "By");
        Meter.CreateObservableGauge("twin", () => 100);
        Twin.CreateObservableGauge("twin", () => 20);
        OtherMeter.CreateObservableGauge("other", () => 7);
        Commands.Serve(typeof(Program));
    }

    public static int GaugeCalls() => gaugeCalls;

    public static long CpuNs() => Clock.ProcessCpuNs();

    public static long RssBytes() => Environment.WorkingSet;

    public static long PauseNs() => GC.GetTotalPauseDuration().Ticks * 100;

    public static void Sell(int count)
    {
        for (int i = 0; i < count; i++)
        {
            Orders.Add(1, new KeyValuePair<string, object?>("region", "eu"));
            Latency.Record(64);
        }
        Baskets.Add(5);
        Baskets.Add(-2);
        foreach (string key in new[] { "hunter2,hunter3", "hunter4" })
            Orders.Add(1, new KeyValuePair<string, object?>("api_key", key));
    }

    /// <summary>Makes each round of the Meters larger than a socket's buffer.</summary>
    public static void Flood()
    {
        for (int i = 0; i < 900; i++)
            Orders.Add(1, new KeyValuePair<string, object?>("sku", $"{i}{new string('x', 200)}"));
    }

    public static void Throw(int count)
    {
        for (int i = 0; i < count; i++)
        {
            try { Refuse(); }
            catch (InvalidOperationException) { }
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Refuse() => throw new InvalidOperationException("out of stock");

    public static void Allocate(int megabytes)
    {
        for (int i = 0; i < megabytes * 100; i++)
            garbage = new byte[10_000 - 24];
    }

    public static void Collect() => GC.Collect();

    /// <summary>Runs until the process has used that much more CPU time.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Spike(int ms)
    {
        for (long end = CpuNs() + ms * 1_000_000L; CpuNs() < end;)
            Reprice();
    }

    /// <summary>Runs, throws and collects for that long. Returns how often it threw.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Storm(int ms)
    {
        int rounds = 0;
        for (var watch = Stopwatch.StartNew(); watch.ElapsedMilliseconds < ms; rounds++)
        {
            Reprice();
            Throw(1);
            GC.Collect(0);
        }
        return rounds;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Rest(int ms) => Thread.Sleep(ms);

    /// <summary>In the form that the API takes.</summary>
    public static string Now() => DateTime.UtcNow.ToString("O");

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    static double Reprice()
    {
        double price = 1;
        for (int i = 0; i < 5_000_000; i++)
            price = price * 1.0000001 + 1;
        return price;
    }

    /// <summary>Blocks all of the pool's threads, with the rest of the work queued.</summary>
    public static void Starve(int threads, int items)
    {
        ThreadPool.SetMinThreads(threads, 1);
        ThreadPool.SetMaxThreads(threads, 1);
        for (int i = 0; i < items; i++)
            ThreadPool.QueueUserWorkItem(_ => WaitForSupplier());
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int WaitForSupplier() => Gate.WaitOne() ? 1 : 0;

    public static void Feed() => Gate.Set();

    public static void Hoard(int megabytes)
    {
        for (int i = 0; i < megabytes; i++)
        {
            Hoarded.Add(new byte[1_000_000]);
            Array.Fill(Hoarded[^1], (byte)1);
        }
    }
}
