// Values that JSON makes look alike, overloads, and a call that hangs, for the page's tests.
using System.Numerics;
using System.Text.Json;

Harness.Commands.Serve(typeof(Offers));

public enum Status { Open, Paid }

public class Sample
{
    public decimal Discount = 15;
    public string Digits = "15", Word = "NaN", Link = "/orders?page=2&access_token=abc123def456", Broken = "a\ud800b";
    public string? Nothing = null;
    public long Large = (1L << 53) + 1;
    public Int128 Wide = Int128.MaxValue;
    public BigInteger Huge = BigInteger.Pow(10, 30);
    public double Undefined = double.NaN, Endless = double.NegativeInfinity;
    public float Ratio = 0.1f, Vast = float.PositiveInfinity;
    public JsonElement Json = JsonDocument.Parse(
        "{\"Near\":0.10000000000000000001,\"Plain\":2.50,\"Tiny\":1e-999,\"Quoted\":\":0.10000000000000000001\"}").RootElement;
    public bool IsNew = true;
    public char Digit = '7';
    public Status Status = Status.Paid;
    public TimeSpan Wait = TimeSpan.FromSeconds(90);
    public DateTime Created = new(2024, 5, 1, 12, 0, 0, DateTimeKind.Utc);
    public byte[] Bytes = [0, 1, 254, 255];
    public Dictionary<int, decimal> ByNumber = new() { [30] = 1.50m, [4] = -2 };
    public Dictionary<string, decimal> ByText = new() { ["9"] = 1, ["odd\u007f"] = 2, ["2"] = 3 };
    public Dictionary<Status, int> ByStatus = new() { [Status.Paid] = 1 };
    public Dictionary<(int, int), int> ByPair = new() { [(1, 2)] = 3 };
}

public static class Offers
{
    static readonly SemaphoreSlim gate = new(0);

    public static void Take(Sample value) { }

    public static void Take(string value) { }

    public static void TakeBoth()
    {
        Take(new Sample());
        Take("text");
    }

    public static string Post(int count)
    {
        var ledger = new Ledger();
        int returnLine = ledger.Post(count, "rent");
        return $"[{ledger.Seen},{returnLine}]";
    }

    public static string Audit(int parents) => Ledger.Audit(parents);

    public static Task Hang(int order) => gate.WaitAsync();

    public static void StartHanging(int order) => _ = Hang(order);
}
