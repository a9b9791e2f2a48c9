using System.Runtime.CompilerServices;
using System.Text.Json;

namespace Bench;

public record Order(int Number, string Tenant, string Sku, int Quantity, decimal Price, bool Express);

/// <summary>What gets probed.</summary>
public static class Targets
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Add(int a, int b) => a + b;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int AddFour(int a, int b, int c, string text) => a + b + c + text.Length;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static int AddInline(int a, int b) => a + b;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Place(Order order) => order.Quantity;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Measure(int[] numbers) => numbers.Length;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Read(string text) => text.Length;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Square(int a)
    {
        int half = a >> 1;
        int square = half * half; // mark:square
        return square + half;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static long Sum(int[] numbers)
    {
        long sum = 0;
        for (int i = 0; i < numbers.Length; i++)
            sum += numbers[i] ^ i;
        return sum; // mark:sum
    }

    public static Task<int> Forward(Task<int> task) => task;

    /// <summary>Has each thing that a trace follows: an await, work sent elsewhere, and a task handed on.</summary>
    public static async Task<int> RelayAsync(Task<int> task) => await Task.Run(() => Forward(task));
}

/// <summary>Each makes one call, so many times.</summary>
public static class Workloads
{
    static readonly Order order = new(1042, "globex", "ANV-100", 3, 19.90m, true);
    static readonly int[] keptArray = new int[100], longArray = new int[1000], hugeArray = new int[1_000_000];
    static readonly string keptText = new('x', 1000);
    static readonly string mixedText = string.Concat(Enumerable.Repeat(
        """{"id":10234,"url":"https://example.com/orders?page=2&sort=date","note":"Leave the parcel by the back door."} """, 10))[..1000];
    static string? hugeText;

    /// <summary>Keeps the JIT from dropping a loop.</summary>
    public static int Sink;

    public static void Add(int count)
    {
        int sum = 0;
        for (int i = 0; i < count; i++)
            sum ^= Targets.Add(i, sum);
        Sink = sum;
    }

    public static void AddInline(int count)
    {
        int sum = 0;
        for (int i = 0; i < count; i++)
            sum ^= Targets.AddInline(i, sum);
        Sink = sum;
    }

    public static void Square(int count)
    {
        int sum = 0;
        for (int i = 0; i < count; i++)
            sum ^= Targets.Square(i);
        Sink = sum;
    }

    public static void Sum(int count)
    {
        for (int i = 0; i < count; i++)
            Sink = (int)Targets.Sum(longArray);
    }

    public static void AddFour(int count)
    {
        for (int i = 0; i < count; i++)
            Sink = Targets.AddFour(i, 0xbb, 0xcc, "bar");
    }

    /// <summary>Some objects survive each collection.</summary>
    public static void Allocate(int count)
    {
        var kept = new object[1024];
        for (int i = 0; i < count; i++)
            kept[i % kept.Length] = new byte[200];
    }

    /// <summary>A task is made, waited for and completed.</summary>
    public static void CompleteTask(int count)
    {
        for (int i = 0; i < count; i++)
        {
            var source = new TaskCompletionSource<int>();
            source.Task.GetAwaiter().UnsafeOnCompleted(static () => Sink++);
            source.SetResult(i);
        }
    }

    public static void Place(int count)
    {
        for (int i = 0; i < count; i++)
            Targets.Place(order);
    }

    public static void Serialize(int count)
    {
        for (int i = 0; i < count; i++)
            JsonSerializer.Serialize(order);
    }

    public static void KeptArray(int count) => Measure(keptArray, count);
    public static void HugeArray(int count) => Measure(hugeArray, count);
    public static void NoText(int count) => Read("", count);
    public static void MixedText(int count) => Read(mixedText, count);
    public static void KeptText(int count) => Read(keptText, count);
    public static void HugeText(int count) => Read(hugeText ??= new('x', 50_000_000), count);

    static void Measure(int[] numbers, int count)
    {
        for (int i = 0; i < count; i++)
            Targets.Measure(numbers);
    }

    static void Read(string text, int count)
    {
        for (int i = 0; i < count; i++)
            Targets.Read(text);
    }
}
