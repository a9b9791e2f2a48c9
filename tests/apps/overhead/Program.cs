// A cheap method whose arguments are costly to search, for tests/e2e/overhead_test.c.
using System.Runtime.CompilerServices;

public static class Prices
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Get(Dictionary<string, int> prices, string sku) => prices[sku]; // mark:get

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Parse(string text) => text.Length;
}

public static class Program
{
    static readonly Dictionary<string, int> prices = Enumerable.Range(0, 90_000).ToDictionary(i => "key" + i);
    static volatile bool isWorking;
    static long lastCallNs, wrongResults;
    static Thread? worker;

    static void Main() => Harness.Commands.Serve(typeof(Program));

    /// <summary>The work between calls is far more than a plain probe costs, and far less than a search.</summary>
    public static void StartWork()
    {
        isWorking = true;
        worker = new Thread(() =>
        {
            while (isWorking)
            {
                long start = Harness.Clock.ThreadCpuNs();
                wrongResults += Prices.Get(prices, "key7") == 7 ? 0 : 1;
                long end = Harness.Clock.ThreadCpuNs();
                Volatile.Write(ref lastCallNs, end - start);
                while (Harness.Clock.ThreadCpuNs() < end + 100_000)
                {
                }
            }
        }) { IsBackground = true };
        worker.Start();
    }

    public static long StopWork()
    {
        isWorking = false;
        worker!.Join();
        return wrongResults;
    }

    public static bool IsSlowed() => Volatile.Read(ref lastCallNs) > 200_000;

    public static int GetOnce() => Prices.Get(prices, "key7");

    public static int ParseOnce(int length) => Prices.Parse(new string('a', length));
}
