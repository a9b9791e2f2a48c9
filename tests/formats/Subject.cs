// Gives every kind of capture something to record, and every kind of value. Each line of input
// names a job, and is answered when that is done.
using System.Diagnostics;
using System.Runtime.CompilerServices;

Console.WriteLine("ready");
while (Console.ReadLine() is { } job)
{
    typeof(Jobs).GetMethod(job)!.Invoke(null, null);
    Console.WriteLine("done");
}

public enum Status : sbyte { Lost = -1, Paid = 1 }
public enum Size : byte { Small, Large }
[Flags] public enum Access { Read = 1, Write = 2 }
[Flags] public enum Days : uint { Monday = 1, Friday = 16 }

public record Line(string Sku, int Quantity, Line? Replaces = null);

public unsafe class Order
{
    public string Tenant = "acme \"é\" 🙂", Note = new('n', 300), Password = "";
    public (bool, long, ulong, float, double, char) Numbers = (true, -7, ulong.MaxValue, 0.1f, double.NaN, 'x');
    public (Status, Size, Access, Days) Enums = (Status.Lost, Size.Large, Access.Read | Access.Write, Days.Friday);
    public decimal Total = -19.90m;
    public Guid Id = new("00112233-4455-6677-8899-aabbccddeeff");
    public DateTime[] Placed = [new(2024, 2, 29, 12, 30, 0, DateTimeKind.Utc), new(2024, 2, 29, 12, 30, 0, DateTimeKind.Local)];
    public DateTimeOffset Due = new(2024, 3, 1, 8, 0, 0, TimeSpan.FromHours(5.5));
    public (DateOnly, TimeOnly, TimeSpan) Slot = (new(2024, 3, 2), new(9, 15), TimeSpan.FromMinutes(-90));
    public byte[] Seal = [1, 2, 3];
    public int[] Many = new int[50];
    public List<Line> Lines = [new("ANV-100", 3, new("ANV-99", 1, new("ANV-98", 1)))];
    public Dictionary<string, int?> ByName = new() { ["a"] = 1, ["$b"] = null };
    public Dictionary<(int, int), string> ByPlace = new() { [(1, 2)] = "shelf" };
    public Type Kind = typeof(List<Line>);
    public int* Address = (int*)0x1230;
    public Task<int> Lookup = Task.FromResult(4);
    public Exception Fault = new TimeoutException("late");
    public Order Self;

    public Order() => Self = this;
}

public class Till
{
    readonly string name = "front";

    [MethodImpl(MethodImplOptions.NoInlining)]
    public int Ring(Order order, ref int count, out string receipt)
    {
        receipt = $"{name} {++count}";
        return order.Lines.Count;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public void Refuse(int code) => throw new InvalidOperationException($"refused {code}", new FormatException("bad code"));

    public async Task<string> SettleAsync(int parts)
    {
        for (int part = 0; part < parts; part++)
            await SendAsync(part);
        return "settled";
    }

    static async Task SendAsync(int part) => await Task.Delay(2 + part);

    [MethodImpl(MethodImplOptions.NoInlining)]
    public void Hang(SemaphoreSlim entered)
    {
        entered.Release();
        Thread.Sleep(Timeout.Infinite);
    }
}

public static class Jobs
{
    static readonly Till till = new();
    static object? kept;

    public static void Call()
    {
        using Activity activity = new Activity("sale").Start();
        int count = 0;
        till.Ring(new Order(), ref count, out _);
        Throw();
        till.SettleAsync(3).Wait();
    }

    public static void Hang()
    {
        var entered = new SemaphoreSlim(0);
        new Thread(() => till.Hang(entered)) { IsBackground = true, Name = "stuck" }.Start();
        entered.Wait();
    }

    public static void Throw()
    {
        for (int code = 1; code <= 2; code++)
        {
            try
            {
                till.Refuse(code);
            }
            catch (InvalidOperationException)
            {
            }
        }
    }

    public static void Spin()
    {
        for (var clock = Stopwatch.StartNew(); clock.ElapsedMilliseconds < 500;)
            kept = Enumerable.Range(0, 1000).Sum();
    }

    public static void Allocate()
    {
        for (int i = 0; i < 1000; i++)
            kept = i % 2 == 0 ? new byte[2000] : new string('s', 1000);
    }

    public static void Contend()
    {
        var waiter = new Thread(() => { lock (till) { } });
        lock (till)
        {
            waiter.Start();
            Thread.Sleep(200);
        }
        waiter.Join();
    }

    public static void Collect()
    {
        GC.Collect(0);
        GC.Collect(1);
        GC.Collect();
    }
}
