// What goes wrong with nobody present, for rules and pending captures.
using System.Diagnostics.Metrics;
using System.Runtime.CompilerServices;
using Incidents.Library;

namespace Incidents;

public static class Program
{
    static readonly Meter meter = new("Incidents.Orders");
    static volatile int backlog;
    static volatile bool isSpinning;

    static void Main(string[] args)
    {
        int port = args.Length > 0 ? Settings.ReadPort(args[0], 1024) : 0;
        if (port > 0)
            Parcel(port);
        meter.CreateObservableGauge("backlog", () => backlog);
        Harness.Commands.Serve(typeof(Program));
    }

    public static int Twice(int value) => 2 * value;

    public static int Repeat(int count) => Enumerable.Range(0, count).Sum(Twice);

    /// <summary>The first call loads the library.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Parcel(int grams) => Postage.Price(grams);

    public static int Price(int grams) => grams;

    public static int Mishap(string text)
    {
        try
        {
            return int.Parse(text);
        }
        catch (Exception e) when (e is FormatException or OverflowException)
        {
            return -1;
        }
    }

    public static void Crash() => throw new TimeoutException("the database is gone");

    public static void Backlog(int size) => backlog = size;

    public static void Spin(bool isOn)
    {
        isSpinning = isOn;
        if (isOn)
            new Thread(Burn) { IsBackground = true }.Start();
    }

    static void Burn()
    {
        while (isSpinning) { }
    }

    public static long Compiled() => System.Runtime.JitInfo.GetCompiledMethodCount(currentThread: true);
}

public static class Settings
{
    public static int ReadPort(string text, int least)
    {
        int port = int.Parse(text);
        return port >= least ? port : throw new ArgumentOutOfRangeException(nameof(text), "the port is reserved");
    }
}
