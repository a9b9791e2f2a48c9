using System.Runtime.CompilerServices;
using static Till.Lines;

namespace Till;

public static class Throws
{
    const MethodImplOptions Apart = MethodImplOptions.NoInlining;

    [MethodImpl(Apart)]
    public static void Descend(int level)
    {
        int square = level * level;
        Keep(square);
        try
        {
            if (level == 0)
                throw new FormatException();
            Descend(level - 1);
        }
        finally
        {
            square = -1;
        }
    }

    /// <summary>Each filter holds the search for a handler up, so that the agent gets the frames one by one.</summary>
    [MethodImpl(Apart)]
    public static void Burden(int level, string load)
    {
        try
        {
            if (level == 0)
                throw new OverflowException();
            Burden(level - 1, load);
        }
        catch when (Dawdle())
        {
        }
    }

    static bool Dawdle()
    {
        Thread.Sleep(5);
        return false;
    }

    public static int CatchHere(int number)
    {
        int stage = number;
        try
        {
            stage++;
            throw new ArithmeticException(); // mark:caught-here
        }
        catch (ArithmeticException)
        {
            stage = -1;
        }
        return stage;
    }

    public static async Task Outer(int number)
    {
        int outer = number + 1;
        await Inner(outer);
        Keep(outer);
    }

    static async Task Inner(int number)
    {
        int inner = number + 1;
        await Task.Yield();
        Keep(inner);
        throw new NotSupportedException();
    }
}

/// <summary>Each throws a NullReferenceException.</summary>
public static class Nulls
{
    const MethodImplOptions Apart = MethodImplOptions.NoInlining;

    [MethodImpl(Apart)] static Order? Find(int number) => number > 0 ? null : new(number, null);

    [MethodImpl(Apart)] static int Parameter(Order order) => order.Number;
    [MethodImpl(Apart)] static int Chain(Order order) => order.Customer!.Address!.City.Length;
    [MethodImpl(Apart)] static int Element(Order[] orders, int i) => orders[i].Number;
    [MethodImpl(Apart)] static int Result(int number) => Find(number)!.Number;
    [MethodImpl(Apart)] static int Second(Order first, Order second) => first.Number + second.Number;
    [MethodImpl(Apart)] static int Thrown(Order? order) => throw new NullReferenceException();

    class Link(Link? next)
    {
        public Link? Next = next;
        public int Value = 1;
    }

    [MethodImpl(Apart)] static int TooDeep(Link a) => a.Next!.Next!.Next!.Next!.Next!.Next!.Value;
    [MethodImpl(Apart)] static int Changed(Link a, Link b) => (a = a.Next!).Value + b.Value;
    [MethodImpl(Apart)] static int Cleared(Link a, Link b) => a.Next!.Value + (a.Next = null) switch { _ => b.Value };
    [MethodImpl(Apart)] static int Unseen(Link[] links) => links[200].Value + links[201].Value;

    public static void All()
    {
        Order order = new(1, new("Ada", null));
        Link chain = new(new(new(new(new(new(null))))));
        Action[] all =
        [
            () => Parameter(null!), () => Chain(order), () => Element([order, null!], 1), () => Result(1),
            () => Second(order, null!), () => Thrown(null), () => TooDeep(chain), () => Changed(new(new(null)), null!),
            () => Cleared(new(new(null)), null!), () => Unseen(new Link[300]),
        ];
        foreach (Action action in all)
            Script.Attempt(action);
    }
}
