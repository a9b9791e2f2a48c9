using System.Runtime.CompilerServices;

namespace Till;

public record Customer(string Name, Address? Address);
public record Address(string City);
public record Order(int Number, Customer? Customer);

/// <summary>Methods for points at lines. `Keep` makes an optimizing compiler store a local.</summary>
public static class Lines
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Keep<T>(in T value) { }

    public static int Total(int price)
    {
        const int Fee = 5;
        int total = price * 2; // mark:total-first
        var order = new Order(price, new Customer("Ada", null));
        // mark:total-blank
        total += Fee; // mark:total
        Keep(order); // mark:total-last
        Keep(total);
        return total + order.Number - price;
    }

    public static async Task<int> TotalAsync(int price)
    {
        int total = price * 2;
        await Task.Yield(); // mark:async-first
        total += 5;
        await Task.Yield(); // mark:async-last
        return total + price - price;
    }

    public static int Shapes(int count)
    {
        int sum = 0;
        if (count > 0) sum++; // mark:if
        for (int i = 0; i < count; i++) // mark:head
            sum += i;
        for (int i = 0; i < count; i++) sum += i; // mark:whole-loop
        sum += Enumerable.Range(0, count).Sum(item => item + 1); // mark:lambda
        return sum + new Basket().Size + new Basket(1).Size;
    }

    class Basket
    {
        public readonly int Size = Math.Abs(-1); // mark:field
        public Basket() { }
        public Basket(int _) { }
    }

    public static int AsyncLambda(int seed)
    {
        Func<int, Task<int>> later = async amount =>
        {
            await Task.Yield();
            return amount; // mark:async-lambda
        };
        return later(seed).Result;
    }

    /// <summary>An optimizing compiler keeps this closure on the stack, where no probe can read it.</summary>
    public static int Outdated(int changed, int kept)
    {
        Func<int> add = () => changed += kept;
        int sum = add();
        return sum; // mark:outdated
    }

    public static int Match(int number)
    {
        object value = number;
        if (value is string text)
            Keep(text);
        Keep(value); // mark:unmatched
        switch (value)
        {
            case int whole:
                Keep(whole); // mark:matched
                break;
            case long large:
                Keep(large);
                break;
        }
        return number;
    }

    static readonly ManualResetEventSlim isSpinning = new();
    static volatile bool maySpin;
    static Thread? spinner;

    public static void StartSpinning()
    {
        maySpin = true;
        spinner = new Thread(Spin) { IsBackground = true };
        spinner.Start();
        isSpinning.Wait();
    }

    public static void StopSpinning()
    {
        maySpin = false;
        spinner!.Join();
    }

    /// <summary>Generic, so that its code is that of an instance.</summary>
    public static async Task<int> Serve<T>(Task<T> order)
    {
        T served = await order;
        return served!.GetHashCode(); // mark:serve
    }

    public static async Task Poll()
    {
        while (maySpin)
            await Task.Yield(); // mark:poll
    }

    public static Task StartPolling()
    {
        maySpin = true;
        return Poll();
    }

    public static void StopPolling() => maySpin = false;

    static void Spin()
    {
        isSpinning.Set();
        while (maySpin)
            Pause(); // mark:spin
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Pause() => Thread.Sleep(1); // mark:pause

    /// <summary>The offset of the call in this method's machine code, which a probe before it moves.</summary>
    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    public static int CodeOffset(int fails)
    {
        int twice = fails * 2;
        Keep(twice); // mark:offset
        return Offset(twice) + 1;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Offset(int fails)
    {
        int offset = new System.Diagnostics.StackFrame(1).GetNativeOffset();
        return fails > 0 ? throw new TimeoutException() : offset;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Deep(int levels)
    {
        if (levels < 0)
        {
            long wrong = levels * 2L;
            Keep(wrong); // mark:deep
        }
        return levels <= 0 ? 0 : 1 + Deep(levels - 1);
    }
}
