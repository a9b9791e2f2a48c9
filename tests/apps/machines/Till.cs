// Till.vb and Till.fs have the same methods. Tests find a line by the word after an @.
using System.Runtime.CompilerServices;

public static class Till
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Parse(int id)
    {
        Thread.Sleep(5); // @Parse
        return id;
    }

    public static async Task<int> Price(int id)
    {
        await Task.Delay(30); // @Price
        if (Parse(id) < 0)
            throw new InvalidOperationException("no price"); // @throw
        return id * 2;
    }

    public static async Task<int> Total(int id)
    {
        int first = await Price(id); // @Total
        int second = await Price(id + 1);
        return Parse(first + second);
    }

    public static async Task<T> Echo<T>(T value)
    {
        await Task.Yield(); // @Echo
        return value;
    }

    public static async Task<int> Held(int id)
    {
        await using var stream = new MemoryStream();
        return await Price(id);
    }

    public static async Task<int> Guarded(int id)
    {
        try
        {
            return await Held(id); // @Guarded
        }
        catch (InvalidOperationException) // @inner
        {
            return 0;
        }
    }

    public static IEnumerable<int> Count(int limit)
    {
        for (int i = 0; i < limit; i++) // @Count
            yield return Parse(i);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Sum(int limit)
    {
        int sum = 0; // @Sum
        foreach (int number in Count(limit))
            sum += number;
        return sum;
    }

    public static int Wait(int id)
    {
        try
        {
            return Held(id).GetAwaiter().GetResult(); // @Wait
        }
        catch (InvalidOperationException) // @outer
        {
            return 0;
        }
    }

    // Every other step awaits, and the one at `failing` throws.
    public static async IAsyncEnumerable<int> Rows(int failing)
    {
        try
        {
            for (int i = 0; i < 4; i++) // @Rows
            {
                if (i % 2 == 0)
                    await Task.Delay(20);
                yield return i == failing ? throw new FormatException() : Parse(i);
            }
        }
        finally
        {
            await Task.Yield();
            Close();
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Close() => Thread.Sleep(10); // @Close

    public static async Task<int> Read(int failing, int last)
    {
        int sum = 0; // @Read
        try
        {
            await foreach (int row in Rows(failing))
            {
                sum += await Echo(row);
                if (row == last)
                    break;
            }
        }
        catch (FormatException)
        {
            sum = -1;
        }
        return sum;
    }
}

// It has all the interfaces of an iterator's class, and a constructor like that one's.
public static class Written
{
    public static IEnumerator<int> First(int count) => new Countdown(count);

    sealed class Countdown(int left) : IEnumerator<int>
    {
        public int Current => left;
        object System.Collections.IEnumerator.Current => left;
        bool System.Collections.IEnumerator.MoveNext() => left-- > 0;
        public void Reset() { }
        public void Dispose() { }
    }
}

public static class Program
{
    public static int Wait(int id) => Till.Wait(id);
    public static int Total(int id) => Till.Total(id).Result;
    public static int Guarded(int id) => Till.Guarded(id).Result;
    public static string Echo() => $"{Till.Echo("text").Result} {Till.Echo(2.5).Result}";
    public static int Sum(int limit) => Till.Sum(limit);
    public static int Read(int failing, int last) => Till.Read(failing, last).Result;

    public static int ReadTogether(int count) =>
        Task.WhenAll(Enumerable.Range(0, count).Select(_ => Till.Read(-1, -1))).Result.Sum();

    static void Main() => Harness.Commands.Serve(typeof(Program));
}
